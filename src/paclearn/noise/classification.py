"""Random classification noise: what it does to errors, and what it costs in examples (NOISE-1 to NOISE-3)."""

import math

from paclearn._base.errors import InputError
from paclearn.bounds import Guarantee, agnostic_rows
from paclearn.bounds._checks import check_delta, check_fraction, check_range
from paclearn.bounds._numerics import MARGIN
from paclearn.concepts import EnumerableClass, Hypothesis, Oracle
from paclearn.concepts.samples import check_enumerable
from paclearn.oracles.noisy import check_noise_rate
from paclearn.pac.learned import Learned, draw_sample, sampling_condition

TARGET_IN_CLASS = "the target belongs to the learner's class"


def flip_condition(max_rate: float) -> str:
    return f"each label is flipped independently, at one rate of at most {max_rate:g}; the error is on clean labels"


def noisy_disagreement(error: float, rate: float) -> float:
    """How often a hypothesis with this error disagrees with labels flipped at this rate (NOISE-1)."""
    return check_noise_rate(rate) + (1 - 2 * rate) * check_range("error", error, 0, 1)


def clean_error(disagreement: float, rate: float) -> float:
    """The inverse of `noisy_disagreement`, kept within [0, 1] (NOISE-1).

    It turns an estimate into an estimate. To turn a bound into a bound, use `paclearn.bounds.clean_error_upper`.
    """
    excess = check_range("disagreement", disagreement, 0, 1) - check_noise_rate(rate)
    return min(1.0, max(0.0, excess / (1 - 2 * rate)))


def noisy_rows(log_size: float, epsilon: float, delta: float, max_rate: float) -> int:
    """Noisy examples after which the member with the fewest disagreements is good, for ln |H| = log_size (NOISE-2)."""
    return agnostic_rows(log_size, check_fraction("epsilon", epsilon) * (1 - 2 * check_noise_rate(max_rate)), delta)


def noisy_rows_lower(mass: float, delta: float, rate: float) -> int:
    """With fewer noisy examples, no learner tells apart two concepts that differ on this mass (NOISE-3).

    So none reaches an error below mass / 2 with probability 1 - delta.
    """
    if not check_range("mass", mass, 0, 1) > 0:
        raise InputError("concepts that differ on no mass cannot be told apart; give a mass above 0")
    informative = mass * (1 - 2 * check_noise_rate(rate))
    rows = (1 - 2 * check_delta(delta)) / informative
    if rate > 0:
        rows = max(rows, -math.log(4 * delta) / (informative * math.log1p((1 - 2 * rate) / rate)))
    return max(0, math.ceil(rows * (1 - MARGIN)))


def minimise_disagreement(
    concepts: EnumerableClass, oracle: Oracle, epsilon: float, delta: float = 0.05, *, max_rate: float
) -> Learned:
    """The member of a finite class that disagrees least with noisy examples (NOISE-2).

    Guarantee: if the class holds the target and the noise rate is at most `max_rate`, then with probability 1 - delta
    the error on clean labels is at most epsilon. The search tries every member.
    """
    size = noisy_rows(concepts.log_size, epsilon, delta, max_rate)
    conditions = (sampling_condition(oracle), TARGET_IN_CLASS, flip_condition(max_rate))
    guarantee = Guarantee("NOISE-2", "error", epsilon, conditions, delta=delta)
    return Learned(least_wrong(concepts, oracle, size), guarantee, size)


def least_wrong(concepts: EnumerableClass, oracle: Oracle, size: int) -> Hypothesis:
    """Empirical risk minimisation on fresh examples, refused before any is drawn if it is out of reach."""
    check_enumerable(2 ** min(64, math.floor(concepts.log_size / math.log(2))))
    return concepts.erm(*draw_sample(oracle, size))
