"""Exact empirical risk minimisation for any class that can point at examples which no member fits together.

Every member errs on some example of each such conflict, so the lightest set that meets all known conflicts bounds
the errors from below. HiGHS finds that set. If a member fits all other examples it is a minimiser; if not, the class
names more conflicts. Unlike a big-M program, this assumes no margin.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from paclearn._base.deadline import Deadline
from paclearn.concepts.protocols import Hypothesis, Labels, Points
from paclearn.concepts.samples import Bits, Indices, Reals, as_labels, as_reals
from paclearn.concepts.search import Minimum


class GeometricClass(ABC):
    """A class on R^n, searched through its conflicts."""

    n: int

    @abstractmethod
    def _attempt(self, points: Reals, positive: Bits) -> Hypothesis | Indices:
        """A member that fits the examples, or the positions of a few that no member fits."""

    def _hints(self, points: Reals, positive: Bits, counts: Indices) -> list[Bits]:
        """Guesses at which examples a good member gets right."""
        return []

    def _sample(self, points: Points, labels: Labels) -> tuple[Reals, Bits]:
        rows = as_reals(points, self.n)
        return rows, as_labels(labels, len(rows))

    def consistent(self, points: Points, labels: Labels, /) -> Any:
        """A member that fits every example, or None if there is none. Rounding plays no part in the answer."""
        answer = self._attempt(*self._sample(points, labels))
        return None if isinstance(answer, np.ndarray) else answer

    def erm(self, points: Points, labels: Labels, /) -> Any:
        """A member with the fewest errors (VC-11). It can take exponential time; `minimise` takes a limit."""
        return self.minimise(points, labels).hypothesis

    def minimise(self, points: Points, labels: Labels, /, time_limit: float | None = None) -> Minimum:
        """The member with the fewest errors found in about `time_limit` seconds, and a lower bound for all."""
        return _Search(self, *self._sample(points, labels), Deadline(time_limit)).run()


class _Search:
    def __init__(self, concepts: GeometricClass, points: Reals, positive: Bits, deadline: Deadline) -> None:
        examples, self.counts = np.unique(np.column_stack([points, positive]), axis=0, return_counts=True)
        self.points, self.positive = examples[:, :-1], examples[:, -1] == 1
        self.concepts, self.deadline = concepts, deadline
        self.conflicts: list[Indices] = []
        self.errors, self.lower = len(points) + 1, 0

    def run(self) -> Minimum:
        everything = np.ones(len(self.points), dtype=bool)
        self._try(~everything)
        self._try(everything)
        if self.errors:
            for hint in self.concepts._hints(self.points, self.positive, self.counts):
                self._try(hint)
        kept: Bits | None = everything
        while kept is not None and self.lower < self.errors:
            self._pack(kept)
            kept = self._avoid_conflicts()
        return Minimum(self.best, self.errors, self.lower)

    def _try(self, kept: Bits) -> Indices | None:
        """Record a conflict among the kept examples and return it, or else weigh the member that fits them."""
        answer = self.concepts._attempt(self.points[kept], self.positive[kept])
        if isinstance(answer, np.ndarray):
            self.conflicts.append(np.flatnonzero(kept)[answer])
            return self.conflicts[-1]
        wrong = answer.predict(self.points) != self.positive
        if (errors := int(self.counts[wrong].sum())) < self.errors:
            self.best, self.errors, self.wrong = answer, errors, wrong
        return None

    def _pack(self, kept: Bits) -> None:
        """Find disjoint conflicts among the kept examples until a member fits the rest."""
        kept, packed = kept.copy(), 0
        while not self.deadline.passed() and (conflict := self._try(kept)) is not None:
            kept[conflict] = False
            packed += int(self.counts[conflict].min())
            self.lower = max(self.lower, packed)

    def _avoid_conflicts(self) -> Bits | None:
        """The heaviest set of examples that holds no known conflict, or None when the time is up."""
        from scipy.optimize import LinearConstraint, milp
        from scipy.sparse import csr_array

        if self.deadline.passed():
            return None
        members, starts = np.concatenate(self.conflicts), np.cumsum([0, *map(len, self.conflicts)])
        matrix = csr_array((np.ones(len(members)), members, starts), shape=(len(self.conflicts), len(self.points)))
        result = milp(
            self.counts,
            integrality=1,
            bounds=(0, 1),
            constraints=LinearConstraint(matrix, lb=1),
            options={"time_limit": self.deadline.remaining(), "mip_rel_gap": 0},
        )
        if result.mip_dual_bound is not None and math.isfinite(result.mip_dual_bound):
            self.lower = max(self.lower, math.ceil(result.mip_dual_bound - 1e-4))
        return result.x < 0.5 if result.success else None
