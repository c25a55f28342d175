"""Learners that use nothing but statistical queries, and so tolerate noise (SQ-4)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from paclearn._base.checks import check_fraction, settle_count
from paclearn.concepts import Conjunction, DecisionList, Disjunction
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import Bits, as_bits
from paclearn.oracles.queries import QueryBudget, QueryOracle


@dataclass(frozen=True)
class _OnCube:
    n: int

    def __post_init__(self) -> None:
        settle_count(self, "n", 1)


@dataclass(frozen=True)
class SQDisjunctionLearner(_OnCube):
    """Learns a monotone disjunction of `n` variables from one batch of queries (SQ-4).

    Guarantee: the error is at most epsilon, however the answers are rounded. A variable stays if it is seldom set in
    a negative example, which keeps all of the target's and lets each other one cost at most epsilon / n.
    """

    def budget(self, epsilon: float) -> QueryBudget:
        return QueryBudget(self.n, check_fraction("epsilon", epsilon) / (2 * self.n))

    def __call__(self, oracle: QueryOracle, epsilon: float, /) -> Disjunction:
        tolerance = self.budget(epsilon).tolerance
        costs = oracle.ask(lambda points, labels: as_bits(points, self.n) & (labels == 0)[:, None], tolerance)
        return Disjunction(np.flatnonzero(costs <= tolerance).tolist())


@dataclass(frozen=True)
class SQConjunctionLearner(_OnCube):
    """Learns a conjunction of literals over `n` variables from one batch of queries (SQ-4).

    Guarantee: the error is at most epsilon, however the answers are rounded. A literal stays if it is seldom false in
    a positive example, which keeps all of the target's and lets each other one cost at most epsilon / (2n).
    """

    def budget(self, epsilon: float) -> QueryBudget:
        return QueryBudget(2 * self.n, check_fraction("epsilon", epsilon) / (4 * self.n))

    def __call__(self, oracle: QueryOracle, epsilon: float, /) -> Conjunction:
        def false_in_a_positive(points: Points, labels: Labels) -> Bits:
            bits = as_bits(points, self.n)
            return np.hstack([~bits, bits]) & (labels == 1)[:, None]

        tolerance = self.budget(epsilon).tolerance
        plain, negated = (oracle.ask(false_in_a_positive, tolerance) <= tolerance).reshape(2, self.n)
        return Conjunction(np.flatnonzero(plain).tolist(), np.flatnonzero(negated).tolist())


@dataclass(frozen=True)
class SQDecisionListLearner(_OnCube):
    """Learns a decision list whose tests are single literals over `n` variables (SQ-4, after Kearns 1998).

    Each round asks, of every rule on an unused variable and of both defaults, how much of the distribution would
    reach it, satisfy it and get the wrong label. It appends the rules whose answer is at most the tolerance tau, one
    for each variable, or stops at such a default.

    Guarantee: with tau = epsilon / (2 (n + 1)), the error is at most epsilon, however the answers are rounded.

    Some candidate always passes. Take the target's first rule whose literal is not yet a test of the list. No point
    that gets past the list satisfies an earlier rule of the target, so this one makes no mistake there; if its
    variable is used, its literal is true of all those points, and it is a default. Whatever passes costs at most
    2 tau, and the list has at most n rules and a default. If nothing passes, the answers were invalid or the
    target is no such list, and the list ends with the better default.
    """

    def budget(self, epsilon: float) -> QueryBudget:
        return QueryBudget(2 * (self.n + 1) ** 2, check_fraction("epsilon", epsilon) / (2 * (self.n + 1)))

    def __call__(self, oracle: QueryOracle, epsilon: float, /) -> DecisionList:
        tolerance = self.budget(epsilon).tolerance
        rules: list[tuple[Conjunction, int]] = []
        values: dict[int, int] = {}
        unused = np.arange(self.n)
        while True:
            past_the_list = Conjunction(*([j for j in values if values[j] == value] for value in (0, 1)))
            answers = oracle.ask(partial(self._mistakes, past_the_list, unused), tolerance).reshape(2, -1)
            defaults, costs = answers[:, 0], answers[:, 1:].reshape(4, len(unused))
            passing = np.flatnonzero(costs.min(axis=0) <= tolerance)
            if defaults.min() <= tolerance or not len(passing):
                return DecisionList(rules, int(defaults.argmin()))
            for column in passing[np.argsort(costs.min(axis=0)[passing], kind="stable")]:
                label, value = divmod(int(costs[:, column].argmin()), 2)
                variable = int(unused[column])
                values[variable] = value
                rules.append((Conjunction([variable]) if value else Conjunction([], [variable]), label))
            unused = np.delete(unused, passing)

    def _mistakes(self, past_the_list: Conjunction, unused: Labels, points: Points, labels: Labels) -> Bits:
        """For the label 0 and then 1: the default, each variable being 0, and each variable being 1."""
        bits = as_bits(points, self.n)
        reached = np.flatnonzero(past_the_list.holds(bits))
        tests = bits[reached].take(unused, axis=1)
        mistakes = np.zeros((len(bits), 2, 1 + 2 * len(unused)), dtype=bool)
        mistakes[reached, 1 - labels[reached]] = np.hstack([np.ones((len(reached), 1), dtype=bool), ~tests, tests])
        return mistakes.reshape(len(bits), -1)
