"""Classes whose members can be listed, and any finite class as a matrix."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paclearn._base.deadline import Deadline
from paclearn._base.errors import InputError
from paclearn.concepts.protocols import Hypothesis, Labels, Points
from paclearn.concepts.samples import Bits, as_bits, as_indices, as_labels, as_numbers, check_enumerable, verdicts
from paclearn.concepts.search import Minimum


class EnumerableClass(ABC):
    """A finite class. Give it `size` and `members`, and it can be iterated and searched.

    Listing more than 2^26 members is refused at once.
    """

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of members. Two of them may be the same function."""

    @abstractmethod
    def members(self) -> Iterator[Any]:
        """Every member, however many there are."""

    @property
    def log_size(self) -> float:
        """The natural logarithm of the size, or a bound on it, for Occam's razor (PAC-6)."""
        return math.log(self.size)

    def __iter__(self) -> Iterator[Any]:
        # A vast size can take long to work out exactly.
        check_enumerable(self.size if self.log_size < 100 else 2**64)
        return self.members()

    def consistent(self, points: Points, labels: Labels, /) -> Any:
        """A member that fits every example, or None if there is none."""
        positive = as_labels(labels, len(points))
        return next((member for member in self if np.array_equal(member.predict(points) == 1, positive)), None)

    def erm(self, points: Points, labels: Labels, /) -> Any:
        """A member with the fewest errors (VC-11). If none is consistent, every member may be tried."""
        return self.minimise(points, labels).hypothesis

    def minimise(self, points: Points, labels: Labels, /, time_limit: float | None = None) -> Minimum:
        """The member with the fewest errors among those tried in `time_limit` seconds, and a lower bound for all."""
        deadline, lower = Deadline(time_limit), 0
        if type(self).consistent is not EnumerableClass.consistent:  # A finder of its own is quicker than listing.
            if (fitting := self.consistent(points, labels)) is not None:
                return Minimum(fitting, 0, 0)
            lower = 1
        fewest = len(points) + 1
        for member in self:
            if (errors := count_errors(member, points, labels)) < fewest:
                best, fewest = member, errors
            if fewest == lower or deadline.passed():
                return Minimum(best, fewest, lower)
        return Minimum(best, fewest, fewest)


def count_errors(hypothesis: Hypothesis, points: Points, labels: Labels) -> int:
    """On how many of the examples the hypothesis is wrong."""
    count = len(points)
    if count == 0:
        return 0
    return int(np.count_nonzero(as_labels(hypothesis.predict(points), count) != as_labels(labels, count)))


@dataclass(frozen=True)
class Labelling:
    """A hypothesis on the points 0, 1, ..., N - 1, given by its `labels` on them."""

    labels: tuple[int, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(as_labels(self.labels, len(self.labels)).astype(int).tolist()))

    def predict(self, points: Points, /) -> Labels:
        return np.array(self.labels, dtype=np.int64)[as_indices(points, len(self.labels))]

    def __str__(self) -> str:
        return "".join(map(str, self.labels))


class FiniteClass(EnumerableClass):
    """Any finite class on a finite domain. Its points are the column numbers, and `self[i]` is row i.

    Args:
        matrix: 0s and 1s, with a row for each concept and a column for each point.

    Attributes:
        matrix: The same, as booleans; `paclearn.dimension` takes it as it is.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        cells = as_numbers(matrix, "the cells of a class")
        if cells.ndim != 2 or len(cells) == 0:
            raise InputError(f"need a matrix with a row for each concept, at least one, not the shape {cells.shape}")
        check_enumerable(len(cells))
        self.matrix: Bits = as_bits(cells).copy()
        self.matrix.flags.writeable = False

    @classmethod
    def tabulate(cls, hypotheses: Iterable[Hypothesis], domain: Points, *, distinct: bool = True) -> "FiniteClass":
        """What some hypotheses, such as an enumerable class, do on a domain. Column j stands for `domain[j]`.

        Args:
            hypotheses: The members, in the order of the rows.
            domain: The points.
            distinct: Whether to keep only the first of equal rows.
        """
        rows = (verdicts(hypothesis, domain).tobytes() for hypothesis in hypotheses)
        kept = dict.fromkeys(rows) if distinct else list(rows)
        return cls(np.frombuffer(b"".join(kept), dtype=bool).reshape(len(kept), len(domain)))

    @property
    def size(self) -> int:
        return len(self.matrix)

    @property
    def domain(self) -> NDArray[np.int64]:
        """The points."""
        return np.arange(self.matrix.shape[1])

    def members(self) -> Iterator[Labelling]:
        return (self[row] for row in range(self.size))

    def __getitem__(self, row: int) -> Labelling:
        return Labelling(self.matrix[row])

    def errors(self, points: Points, labels: Labels, /) -> NDArray[np.int64]:
        """The number of errors of every member on a sample."""
        width = self.matrix.shape[1]
        indices = as_indices(points, width)
        positive = as_labels(labels, len(indices))
        cost_of_one = np.bincount(indices[~positive], minlength=width) - np.bincount(indices[positive], minlength=width)
        # Unlike `@`, einsum does not first copy the whole matrix into integers.
        return np.einsum("ij,j->i", self.matrix, cost_of_one) + np.count_nonzero(positive)

    def consistent(self, points: Points, labels: Labels, /) -> Labelling | None:
        """The first member that fits every example, or None if there is none."""
        fitting = np.flatnonzero(self.errors(points, labels) == 0)
        return self[fitting[0]] if fitting.size else None

    def minimise(self, points: Points, labels: Labels, /, time_limit: float | None = None) -> Minimum:
        """The first member with the fewest errors (VC-11). It takes one pass over the matrix, whatever the limit."""
        errors = self.errors(points, labels)
        return Minimum(self[int(errors.argmin())], int(errors.min()), int(errors.min()))

    def __repr__(self) -> str:
        return f"FiniteClass({self.size} concepts on {self.matrix.shape[1]} points)"
