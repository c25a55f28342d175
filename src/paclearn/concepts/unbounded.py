"""Two classes of infinite VC dimension: signs of sines (VC-7) and finite sets of integers (MDL-4)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from paclearn._base.checks import check_count
from paclearn._base.deadline import Deadline
from paclearn._base.errors import InputError
from paclearn.concepts.inequalities import Number
from paclearn.concepts.linear import as_number
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import as_indices, as_labels
from paclearn.concepts.search import check_time


@dataclass(frozen=True)
class Sine:
    """Label 1 where sin(π `frequency` x) >= 0. Points may be fractions, and nothing is rounded."""

    frequency: Number

    def predict(self, points: Points, /) -> Labels:
        frequency = Fraction(as_number(self.frequency))
        return np.array([frequency * x % 2 <= 1 for x in _fractions(points)], dtype=np.int64)

    def __str__(self) -> str:
        return f"sin({self.frequency} π x) >= 0"


@dataclass(frozen=True)
class Sines:
    """Signs of sines: one parameter, and infinite VC dimension (VC-7)."""

    vc_dimension = math.inf

    def shattered_points(self, m: int) -> Points:
        """The fractions 1/10, 1/100, ..., 1/10^m."""
        m = check_count("m", m)
        return np.array([Fraction(1, 10**i) for i in range(1, m + 1)], dtype=object)

    def witness(self, labels: Labels) -> Sine:
        """The member that gives these labels to the `shattered_points`."""
        return Sine(1 + sum(10**i for i, label in enumerate(as_labels(labels, len(labels)), 1) if not label))

    def consistent(self, points: Points, labels: Labels, /, time_limit: float | None = 60) -> Sine | None:
        """A member that fits every example, or None if there is none.

        Raises:
            SearchExhausted: After `time_limit` seconds. On most points the search takes exponential time.
        """
        values, deadline = _fractions(points), Deadline(time_limit)
        examples = list(zip(values, as_labels(labels, len(values)), strict=True))
        if (0, False) in examples:
            return None
        # Labels change only at multiples of 2 step, and all repeat after the period.
        step = Fraction(1, 2 * math.lcm(*(x.numerator for x in values if x)))
        period = 2 * math.lcm(*(x.denominator for x in values))
        frequency = Fraction(0)
        while frequency < period:
            wrong = [abs(x) for x, label in examples if (frequency * x % 2 <= 1) != label]
            if not wrong:
                return Sine(frequency)
            check_time(deadline)
            frequency = max(frequency + step, *(math.ceil(frequency * x) / x for x in wrong))
        return None


@dataclass(frozen=True)
class FiniteSet:
    """Label 1 on some integers, its `members`."""

    members: Sequence[int]

    def __post_init__(self) -> None:
        object.__setattr__(self, "members", tuple(np.unique(as_indices(list(self.members))).tolist()))

    def predict(self, points: Points, /) -> Labels:
        return np.isin(as_indices(points), self.members).astype(np.int64)

    def __str__(self) -> str:
        return f"x in {{{', '.join(map(str, self.members))}}}"


@dataclass(frozen=True)
class FiniteSets:
    """All finite sets of integers. No sample size suits them all, yet each can be learned (MDL-4)."""

    vc_dimension = math.inf

    def shattered_points(self, m: int) -> Points:
        """The integers 0 to m - 1."""
        return np.arange(m)

    def erm(self, points: Points, labels: Labels, /) -> FiniteSet:
        """The memoriser: the points that were seen more often with label 1 than with label 0."""
        values, places = np.unique(as_indices(points), return_inverse=True)
        votes = np.bincount(places, np.where(as_labels(labels, len(places)), 1, -1), len(values))
        return FiniteSet(values[votes > 0].tolist())

    def consistent(self, points: Points, labels: Labels, /) -> FiniteSet | None:
        """The set of the positive examples, or None if one of them is also negative."""
        memory = self.erm(points, labels)
        return memory if np.array_equal(memory.predict(points), as_labels(labels, len(points))) else None


def _fractions(points: Points) -> list[Fraction]:
    cells = np.asarray(points, dtype=object)
    if cells.ndim == 0 or cells.size != len(cells):
        raise InputError(f"need one number for each point, not an array of shape {cells.shape}")
    return [Fraction(as_number(cell)) for cell in cells.ravel()]
