"""A proper learner decides whether any concept fits a sample, and so solves set cover (HARD-1)."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Generic, TypeVar

import numpy as np

from paclearn._base.checks import check_count, check_delta, settle_count
from paclearn._base.errors import InputError
from paclearn.boosting.filters import MeteredOracle
from paclearn.boosting.weak import OracleLearner
from paclearn.bounds import sauer
from paclearn.concepts import Disjunction, EnumerableClass, Hypothesis, count_errors
from paclearn.concepts.learned import unwrapped
from paclearn.concepts.protocols import Labels, Points
from paclearn.oracles import TableOracle
from paclearn.oracles.examples import Seed

Witness = TypeVar("Witness")

MAX_DRAWS = 10**7


@dataclass(frozen=True)
class Decision(Generic[Witness]):
    """A reduction's answer, which is true if it found a witness.

    Attributes:
        witness: What proves a yes. It has been checked, so a yes is never false.
        reason: For a no, what the learner did. If the learner works, a no is false with probability at most delta.
    """

    witness: Witness | None
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.witness is not None


def decide_consistency(
    learner: OracleLearner,
    points: Points,
    labels: Labels,
    is_member: Callable[[Hypothesis], bool],
    delta: float = 0.05,
    *,
    max_draws: int = MAX_DRAWS,
    seed: Seed = 0,
) -> Decision[Any]:
    """Find a concept that fits a sample, by learning the uniform distribution on it to less than one error (HARD-1).

    So where that problem is NP-hard, there is no efficient proper learner unless NP = RP.

    Args:
        learner: A proper PAC learner: a function of (oracle, epsilon, delta). Raising `InputError` counts as a no.
        points: The sample.
        labels: Its labels, as 0 and 1.
        is_member: Whether a hypothesis belongs to the class.
        delta: The chance of missing a concept that exists.
        max_draws: The learner's limit, for it has promised nothing about a sample that no concept fits.
        seed: Fixes the draws.
    """
    sample, delta = TableOracle(points, labels, seed), check_delta(delta)
    max_draws = check_count("max_draws", max_draws, 1)
    try:
        hypothesis = unwrapped(learner(MeteredOracle(sample, max_draws), 1 / (2 * len(sample.labels)), delta))
    except InputError as error:
        return Decision(None, f"the learner gave up: {error}")
    if hypothesis is None or not is_member(hypothesis):
        return Decision(None, "the learner returned no member of the class")
    if errors := count_errors(hypothesis, sample.points, sample.labels):
        return Decision(None, f"the learner's hypothesis is wrong on {errors} of the examples")
    return Decision(hypothesis)


@dataclass(frozen=True)
class SparseDisjunctions(EnumerableClass):
    """ORs of at most `k` of `n` plain variables. It finds a consistent one by trying them all (HARD-1)."""

    n: int
    k: int

    def __post_init__(self) -> None:
        settle_count(self, "n", 1)
        settle_count(self, "k")

    @property
    def size(self) -> int:
        return sauer(self.k, self.n)

    def members(self) -> Iterator[Disjunction]:
        sizes = range(min(self.k, self.n) + 1)
        return (Disjunction(chosen) for size in sizes for chosen in combinations(range(self.n), size))

    def __contains__(self, hypothesis: object) -> bool:
        if not isinstance(hypothesis, Disjunction) or hypothesis.negative:
            return False
        return len(hypothesis.positive) <= self.k and all(j < self.n for j in hypothesis.positive)


def set_cover_sample(
    sets: Sequence[Collection[Hashable]], elements: Collection[Hashable] | None = None
) -> tuple[Points, Labels]:
    """A positive example for each element, with a 1 for each set that holds it (HARD-1).

    Args:
        sets: The sets to choose from, one variable each.
        elements: What must be covered; by default, everything that is in some set.
    """
    wanted = dict.fromkeys((element for members in sets for element in members) if elements is None else elements)
    lookups = [set(members) for members in sets]
    points = np.array([[element in members for members in lookups] for element in wanted], dtype=np.int8)
    return points.reshape(len(wanted), len(sets)), np.ones(len(wanted), dtype=np.int64)


def cover_by_learning(
    learner: OracleLearner,
    sets: Sequence[Collection[Hashable]],
    k: int,
    delta: float = 0.05,
    *,
    elements: Collection[Hashable] | None = None,
    seed: Seed = 0,
) -> Decision[tuple[int, ...]]:
    """The positions of at most k sets that make a cover, from a proper learner of `SparseDisjunctions` (HARD-1)."""
    k = check_count("k", k)
    points, labels = set_cover_sample(sets, elements)
    if not len(labels):
        return Decision(())
    if not points.any(axis=1).all():
        return Decision(None, "some element is in no set")
    found = decide_consistency(learner, points, labels, SparseDisjunctions(len(sets), k).__contains__, delta, seed=seed)
    return found if found.witness is None else Decision(tuple(found.witness.positive))
