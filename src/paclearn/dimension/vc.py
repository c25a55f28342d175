"""The VC dimension of a finite set system (VC-1)."""

from dataclasses import dataclass
from typing import Any

from paclearn.dimension.systems import Deadline, as_system, column_masks, first_of_equal_rows


@dataclass(frozen=True)
class VCDimension:
    """Proved bounds on a VC dimension.

    Attributes:
        lower: The dimension is at least this.
        upper: The dimension is at most this.
        witness: The positions, in order, of `lower` columns that are shattered.
    """

    lower: int
    upper: int
    witness: tuple[int, ...]

    @property
    def exact(self) -> bool:
        """Whether the bounds meet."""
        return self.lower == self.upper


def vc_dimension(boolean_matrix: Any, time_limit: float | None = None) -> VCDimension:
    """The size of the largest set of columns on which the rows show every pattern of 0 and 1 (VC-1)."""
    deadline = Deadline(time_limit)
    system = as_system(boolean_matrix)
    system = system[first_of_equal_rows(system)]
    masks = column_masks(system)
    upper = min(int(system.shape[0]).bit_length() - 1, len(masks))
    best: tuple[int, ...] = ()
    stack = [([(1 << system.shape[0]) - 1], best, 0)]
    while stack and len(best) < upper:
        if deadline.passed():
            return VCDimension(len(best), upper, best)
        cells, chosen, column = stack.pop()
        best = max(best, chosen, key=len)
        if column < len(masks) and min(map(int.bit_count, cells)) >= 2 << (len(best) - len(chosen)):
            stack.append((cells, chosen, column + 1))
            finer = [part for cell in cells for part in (cell & masks[column], cell & ~masks[column])]
            if all(finer):
                stack.append((finer, (*chosen, column), column + 1))
    return VCDimension(min(len(best), upper), min(len(best), upper), best)
