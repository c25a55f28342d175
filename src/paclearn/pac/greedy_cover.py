"""Greedy set cover (PAC-7)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paclearn._base.errors import InputError
from paclearn.concepts.covering import cover


def greedy_set_cover(sets: ArrayLike) -> list[int]:
    """Take the set that covers the most uncovered elements, until none is left (PAC-7).

    Guarantee: if k sets cover all m elements, at most m(1 - 1/k)^i are left after i steps. So it takes at most
    max(1, ⌈k ln m⌉) sets, and at most k(1 + 1/2 + ... + 1/s) when the largest set has s elements.

    Args:
        sets: A 0/1 matrix with a row for each set and a column for each element.

    Returns:
        The rows taken, in order. A tie goes to the first row.

    Raises:
        InputError: If some element is in no set.
    """
    members = _checked(sets)
    gains = members.sum(axis=1)

    def largest(remaining: NDArray[np.bool_]) -> tuple[int, NDArray[np.bool_]]:
        best = int(gains.argmax())
        gains[:] -= members[:, members[best] & remaining].sum(axis=1)
        return best, members[best]

    return cover(np.ones(members.shape[1], dtype=bool), largest)[0]


def _checked(sets: ArrayLike) -> NDArray[np.bool_]:
    wrong_form = "the sets must be a 0/1 matrix, with a row for each set and a column for each element"
    try:
        matrix = np.asarray(sets)
    except ValueError:
        raise InputError(wrong_form) from None
    if matrix.ndim != 2 or not ((matrix == 0) | (matrix == 1)).all():
        raise InputError(wrong_form)
    members = matrix.astype(bool, copy=False)
    if len(stray := np.flatnonzero(~members.any(axis=0))):
        raise InputError(f"no cover exists: element {stray[0]} is in no set")
    return members
