"""Runs any statistical-query learner on examples that are clean, or noisy at a known rate (SQ-1, SQ-2)."""

from collections.abc import Callable

from paclearn._base.checks import check_fraction
from paclearn._base.errors import InputError
from paclearn.bounds import Guarantee, hoeffding_rows
from paclearn.concepts import Hypothesis, Oracle, count_errors
from paclearn.concepts.learned import Learned
from paclearn.noise.classification import TARGET_IN_CLASS, noisy_disagreement, unless_refuted
from paclearn.oracles.queries import (
    QueryBudget,
    QueryOracle,
    SampledQueries,
)
from paclearn.pac.learned import draw_sample, sampling_condition

SQLearner = Callable[[QueryOracle, float], Hypothesis]
"""From a query oracle and epsilon to a hypothesis. Its method `budget(epsilon)`, if any, gives a `QueryBudget`."""


SOUND_LEARNER = "the learner reaches its epsilon, within its budget, whenever its answers are valid"


def learn_by_queries(
    learner: SQLearner,
    oracle: Oracle,
    epsilon: float,
    delta: float = 0.05,
    *,
    noise_rate: float = 0.0,
    malicious_rate: float = 0.0,
) -> Learned:
    """Make a PAC learner of a statistical-query learner, by answering its queries from fresh examples.

    Guarantee: with probability 1 - delta every answer is valid, and the error on clean labels is at most epsilon. The
    result is tried on a few more examples; if they refute the conditions, there is no bound.

    Args:
        learner: A function of (query oracle, epsilon).
        oracle: The source of examples.
        epsilon: The error to reach.
        delta: The chance of failure allowed.
        noise_rate: The exact rate at which the oracle flips labels (SQ-2), or 0 for clean ones (SQ-1).
        malicious_rate: The most that an adversary's share of the examples can be (NOISE-5).
    """
    budget = declared_budget(learner, check_fraction("epsilon", epsilon))
    queries = SampledQueries(oracle, delta, noise_rate=noise_rate, malicious_rate=malicious_rate, budget=budget)
    hypothesis = learner(queries, epsilon)
    theorem, conditions = "SQ-1", [sampling_condition(oracle), TARGET_IN_CLASS, SOUND_LEARNER]
    if noise_rate:
        theorem = "SQ-2"
        conditions.append(f"each label is flipped independently at the rate {noise_rate:g}; the error is on clean ones")
    if malicious_rate:
        theorem = "NOISE-5"
        conditions.append(f"an adversary supplies each example with probability at most {malicious_rate:g}")
    size = hoeffding_rows(epsilon * (1 - 2 * noise_rate), delta)
    errors, allowed = count_errors(hypothesis, *draw_sample(oracle, size)), noisy_disagreement(epsilon, noise_rate)
    guarantee = Guarantee(theorem, "error", epsilon, tuple(conditions), delta=delta)
    return Learned(hypothesis, unless_refuted(guarantee, errors, size, allowed + malicious_rate), queries.draws + size)


def declared_budget(learner: SQLearner, epsilon: float) -> QueryBudget | None:
    if isinstance(learner, type) or not callable(learner):
        raise InputError(f"the learner must be a function of (query oracle, epsilon), not {learner!r}")
    return learner.budget(epsilon) if hasattr(learner, "budget") else None
