"""Why statistical queries cannot learn parities, or any large set of uncorrelated concepts (SQ-6)."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from paclearn._base.checks import check_count, check_positive
from paclearn._base.errors import InputError
from paclearn.concepts import FiniteClass, Hypothesis, Parities, boolean_cube
from paclearn.concepts.protocols import Points
from paclearn.concepts.samples import Reals, verdicts
from paclearn.noise.parities import walsh_hadamard
from paclearn.oracles.queries import CountedQueries, Query, evaluate


def queries_lower(n_concepts: int, tolerance: float, gamma: float) -> int:
    """The fewest queries with which a deterministic learner reaches error 1/2 - gamma on uncorrelated concepts (SQ-6).

    Args:
        n_concepts: How many concepts there are, every two of which agree on exactly half of the distribution.
        tolerance: The finest tolerance that the learner asks for.
        gamma: Its edge over guessing.
    """
    tau, edge = Fraction(check_positive("tolerance", tolerance)), Fraction(check_positive("gamma", gamma))
    count = check_count("the number of concepts", n_concepts, 1, math.inf)
    return max(0, math.ceil(4 * tau**2 * (count - 1 / (4 * edge**2))))


def are_uncorrelated(concepts: FiniteClass) -> bool:
    """Whether every two concepts agree on exactly half of the domain (SQ-6)."""
    count, points = concepts.matrix.shape
    if count > points:
        return count == 1
    signs = np.where(concepts.matrix, -1.0, 1.0)
    return np.array_equal(signs @ signs.T, points * np.eye(count))


class EvasiveQueries(CountedQueries):
    """A query oracle that answers as if labels were fair coins, and picks its target as late as it can (SQ-6).

    The points are uniform. An answer rules out the concepts for which it would be invalid: fewer than
    1 / (4 tolerance^2) of them. If one would rule out all that are left, the oracle settles on a target and tells the
    truth, so every answer is valid for every survivor.

    Args:
        concepts: `Parities(n)`, or a `FiniteClass` that passes `are_uncorrelated`.

    Attributes:
        survivors: For each concept, whether it can still be the target.
        excluded: For each query so far, how many concepts it ruled out.
    """

    def __init__(self, concepts: Parities | FiniteClass) -> None:
        super().__init__()
        self._points: Points
        self._signed_sums: Callable[[Reals], Reals]
        if isinstance(concepts, Parities):
            self._points, self._signed_sums = boolean_cube(concepts.n), walsh_hadamard
        elif isinstance(concepts, FiniteClass) and are_uncorrelated(concepts):
            self._points, self._signed_sums = concepts.domain, np.where(concepts.matrix, -1.0, 1.0).dot
        else:
            raise InputError("need Parities, or a FiniteClass in which every two concepts agree on half of the points")
        self.survivors = np.ones(concepts.size, dtype=bool)
        self.excluded: list[int] = []

    def answer(self, query: Query, tolerance: float) -> Reals:
        size = len(self._points)
        if_zero, if_one = (evaluate(query, self._points, np.full(size, label)).T for label in (0, 1))
        answers = (if_zero.mean(axis=1) + if_one.mean(axis=1)) / 2
        for index, (zero, one) in enumerate(zip(if_zero, if_one, strict=True)):
            shifts = self._signed_sums(zero.astype(float) - one) / (2 * size)
            left = self.survivors & (np.abs(shifts) <= tolerance)
            if not left.any():
                target = self.survivors.argmax()
                left[target] = True
                answers[index] += shifts[target]
            self.excluded.append(int(self.survivors.sum() - left.sum()))
            self.survivors = left
        return answers

    def worst_error(self, hypothesis: Hypothesis) -> float:
        """The error of a hypothesis against the surviving concept that suits it least."""
        agreement = self._signed_sums(np.where(verdicts(hypothesis, self._points), -1.0, 1.0)) / len(self._points)
        return float(1 - agreement[self.survivors].min()) / 2
