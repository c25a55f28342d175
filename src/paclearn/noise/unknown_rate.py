"""Runs any statistical-query learner on examples of an unknown noise rate, by guessing it (SQ-3)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paclearn._base import progress
from paclearn._base.checks import check_count, check_delta, check_fraction, check_noise_rate
from paclearn._base.errors import InputError
from paclearn.bounds import Guarantee, binomial_upper, clean_error_upper, hoeffding_rows
from paclearn.bounds.numerics import as_rows
from paclearn.concepts import DecisionList, Hypothesis, Oracle, count_errors
from paclearn.concepts.formulas import Formula
from paclearn.concepts.learned import Learned
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import as_labels
from paclearn.noise.classification import TARGET_IN_CLASS, flip_condition, noisy_disagreement, unless_refuted
from paclearn.noise.simulation import SOUND_LEARNER, SQLearner, declared_budget
from paclearn.oracles.examples import Seed
from paclearn.oracles.queries import (
    CountedQueries,
    Query,
    QueryBudget,
    corrected_sums,
    query_rows,
)
from paclearn.pac.learned import INDEPENDENT, sampling_condition

Sample = tuple[Points, Labels]
MAX_STORED_EXAMPLES = 2 * 10**7
_UNDECLARED_BUDGET = QueryBudget(10**6, 1e-300)  # Only so that a run on a wrong guess ends.
_LEAST_SIGNAL = 0.02  # Of 1 - 2 rate, in the guesses made on a fixed sample.


@dataclass(frozen=True)
class NoisePlan:
    """What `learn_through_noise` needs.

    Attributes:
        guesses: How many noise rates it tries, evenly spaced from 0 to the largest.
        query_rows: The examples behind each batch of queries. All guesses share them.
        selection_rows: The examples on which it compares the results.
    """

    guesses: int
    query_rows: int
    selection_rows: int


def noise_plan(budget: QueryBudget, epsilon: float, delta: float, max_rate: float) -> NoisePlan:
    """The sizes of SQ-3, for a learner that keeps to this budget when it is asked for epsilon / 2."""
    signal, delta = 1 - 2 * check_noise_rate(max_rate), check_delta(delta)
    guesses = as_rows(max_rate / (budget.tolerance * signal)) + 1
    return NoisePlan(
        guesses,
        query_rows(budget.queries, budget.tolerance / 2, delta / 2, max_rate),
        hoeffding_rows(check_fraction("epsilon", epsilon) * signal / 4, delta / (2 * guesses)),
    )


def learn_through_noise(
    learner: SQLearner,
    oracle: Oracle,
    epsilon: float,
    delta: float = 0.05,
    *,
    max_rate: float,
    budget: QueryBudget | None = None,
) -> Learned:
    """Run a statistical-query learner on examples whose noise rate is unknown (SQ-3).

    The learner runs once for each guess at the rate, and the result that disagrees least with fresh examples is
    kept. A wrong guess gives invalid answers, so a run that fails or overspends is dropped.

    Guarantee: with probability 1 - delta the error on clean labels is at most epsilon. The theorem asks for very many
    examples (see `noise_plan`); `learn_from_noisy_sample` makes do with what there is. If the fresh examples refute
    the conditions, there is no bound.

    Args:
        learner: A function of (query oracle, epsilon).
        oracle: The source of noisy examples.
        epsilon: The error to reach.
        delta: The chance of failure allowed.
        max_rate: The most that the noise rate can be.
        budget: What the learner keeps to when asked for epsilon / 2. Needed if it has no `budget` method.
    """
    budget = budget or declared_budget(learner, check_fraction("epsilon", epsilon) / 2)
    if budget is None:
        raise InputError("the guesses depend on the learner's tolerance; pass budget=QueryBudget(queries, tolerance)")
    plan = noise_plan(budget, epsilon, delta, max_rate)
    if (rows := max(plan.query_rows, plan.selection_rows)) > MAX_STORED_EXAMPLES:
        raise InputError(
            f"the theorem asks for {rows:,} examples at once and the limit is {MAX_STORED_EXAMPLES:,}; "
            "allow a larger epsilon, or use learn_from_noisy_sample"
        )
    # Only the run nearest the true rate needs valid answers, and to that run each batch's sample is fresh.
    samples: list[Sample] = []

    def sample(batch: int) -> Sample:
        if batch == len(samples):
            samples.append(oracle.draw(plan.query_rows))
        return samples[batch]

    candidates = _candidates(learner, epsilon / 2, budget, sample, np.linspace(0, max_rate, plan.guesses))
    best, errors = _least_disagreeing(candidates, *oracle.draw(plan.selection_rows))
    conditions = (sampling_condition(oracle), TARGET_IN_CLASS, SOUND_LEARNER, flip_condition(max_rate))
    draws = len(samples) * plan.query_rows + plan.selection_rows
    guarantee, allowed = (
        Guarantee("SQ-3", "error", epsilon, conditions, delta=delta),
        noisy_disagreement(epsilon, max_rate),
    )
    return Learned(best, unless_refuted(guarantee, errors, plan.selection_rows, allowed), draws)


def learn_from_noisy_sample(
    learner: SQLearner,
    points: Points,
    labels: ArrayLike,
    epsilon: float = 0.05,
    delta: float = 0.05,
    *,
    min_rate: float = 0.0,
    guesses: int = 64,
    holdout: float = 0.25,
    seed: Seed = 0,
) -> Learned:
    """Run a statistical-query learner on a fixed noisy sample, of any size, and certify the result on held-out rows.

    It guesses the rate as `learn_through_noise` does, but one part of the sample answers all queries, so nothing is
    promised in advance. The other part picks the result and bounds its error, paying for the choice.

    Guarantee: with probability 1 - delta the error on clean labels is at most the bound, whatever the target and the
    learner (NOISE-1). Held-out rows cannot tell noise from error, so the bound is only as sharp as `min_rate` is near
    the true rate. If they refute `min_rate`, there is no bound.

    Args:
        learner: A function of (query oracle, epsilon).
        points: The sample.
        labels: Its noisy labels, as 0 and 1.
        epsilon: The error to aim for. The learner is asked for half of it.
        delta: The chance that the bound fails.
        min_rate: The least that the noise rate can be.
        guesses: How many rates to try, from `min_rate` to 0.49, closer together toward the top.
        holdout: The share of the rows to hold out.
        seed: Fixes the split.
    """
    points = np.asarray(points)
    labels = as_labels(labels, len(points)).astype(np.int64)
    signal, delta = 1 - 2 * check_noise_rate(min_rate, "min_rate"), check_delta(delta)
    rates = (1 - np.geomspace(signal, min(_LEAST_SIGNAL, signal / 2), check_count("guesses", guesses, 1))) / 2
    order = np.random.default_rng(seed).spawn(1)[0].permutation(len(points))
    held, used = np.split(order, [math.ceil(check_fraction("holdout", holdout) * len(points))])
    if not len(used):
        raise InputError(f"{len(points)} rows leave none to learn from; give more rows, or hold out a smaller share")
    sample = points[used], labels[used]
    budget = declared_budget(learner, check_fraction("epsilon", epsilon) / 2) or _UNDECLARED_BUDGET
    candidates = _candidates(learner, epsilon / 2, budget, lambda _: sample, rates)
    best, errors = _least_disagreeing(candidates, points[held], labels[held])

    noisy_bound = binomial_upper(errors, len(held), delta / len(candidates))
    bound = clean_error_upper(noisy_bound, min_rate)
    flips = f"each label is flipped independently, at one rate from {min_rate:g} up to 1/2; the error is on clean ones"
    refuted = f"the result disagrees with at most {noisy_bound:.4f} of the labels, so min_rate {min_rate:g} is too high"
    conditions = (refuted,) if bound is None else (INDEPENDENT, flips)
    return Learned(best, Guarantee("NOISE-1", "error", bound, conditions, delta=delta), len(points))


class _SourceFailed(BaseException):
    """Carries a failure of the example oracle past the handlers of a learner's own failures."""


class _GuessedQueries(CountedQueries):
    def __init__(self, sample: Callable[[int], Sample], rate: float, budget: QueryBudget) -> None:
        super().__init__(budget)
        self._sample, self._rate = sample, rate

    def answer(self, query: Query, tolerance: float) -> NDArray[np.float64]:
        try:
            points, labels = self._sample(self.batches)
        except Exception as failure:
            raise _SourceFailed(failure) from None
        return corrected_sums(query, points, labels, self._rate) / len(labels)


def _candidates(
    learner: SQLearner, epsilon: float, budget: QueryBudget, sample: Callable[[int], Sample], rates: NDArray[np.float64]
) -> list[Hypothesis]:
    """The distinct results of the runs that did not fail."""
    found: list[Hypothesis] = []
    failure = None
    for rate in progress.track(rates.tolist(), "Guessing the noise rate", len(rates)):
        try:
            hypothesis = learner(_GuessedQueries(sample, rate, budget), epsilon)
        except _SourceFailed as carrier:
            raise carrier.args[0] from None
        except MemoryError:
            raise
        except Exception as error:  # Invalid answers can lead a sound learner anywhere.
            failure = error
        else:
            if hypothesis is not None and not (isinstance(hypothesis, Formula | DecisionList) and hypothesis in found):
                found.append(hypothesis)
    if not found:
        raise InputError(
            f"the learner failed at every guess of the noise rate: {failure or 'it returned None'}"
        ) from failure
    return found


def _least_disagreeing(candidates: Sequence[Hypothesis], points: Points, labels: Labels) -> tuple[Hypothesis, int]:
    errors = [count_errors(candidate, points, labels) for candidate in candidates]
    return candidates[int(np.argmin(errors))], min(errors)
