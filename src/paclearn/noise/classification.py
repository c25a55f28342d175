"""Random classification noise: what it does to errors, and what it costs in examples (NOISE-1 to NOISE-3)."""

import math
from dataclasses import replace

from paclearn._base.checks import check_delta, check_fraction, check_noise_rate, check_range
from paclearn._base.errors import InputError
from paclearn.bounds import Guarantee, agnostic_rows, binomial_lower
from paclearn.bounds.numerics import MARGIN
from paclearn.concepts import EnumerableClass, Oracle, count_errors
from paclearn.concepts.learned import Learned
from paclearn.concepts.samples import check_enumerable
from paclearn.pac.learned import draw_sample, sampling_condition

TARGET_IN_CLASS = "the target belongs to the learner's class"
_FALSE_ALARM = 1e-6


def flip_condition(max_rate: float) -> str:
    return f"each label is flipped independently, at one rate of at most {max_rate:g}; the error is on clean labels"


def unless_refuted(guarantee: Guarantee, errors: int, size: int, allowed: float) -> Guarantee:
    """The guarantee; or none, if the result disagrees with far more examples than its conditions allow."""
    if binomial_lower(errors, size, _FALSE_ALARM) <= allowed:
        return guarantee
    reason = (
        f"the result disagrees with {errors / size:.3f} of the labels where the conditions allow {allowed:.3f}; "
        "there is more noise than was stated, or the learner cannot express the target"
    )
    return replace(guarantee, bound=None, conditions=(reason,))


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
    the error on clean labels is at most epsilon. The search tries every member. If the examples refute the
    conditions, there is no bound.
    """
    size = noisy_rows(concepts.log_size, epsilon, delta, max_rate)
    conditions = (sampling_condition(oracle), TARGET_IN_CLASS, flip_condition(max_rate))
    guarantee = Guarantee("NOISE-2", "error", epsilon, conditions, delta=delta)
    return least_wrong(concepts, oracle, size, guarantee, max_rate)


def least_wrong(concepts: EnumerableClass, oracle: Oracle, size: int, guarantee: Guarantee, rate: float) -> Learned:
    """Empirical risk minimisation on fresh examples, refused before any is drawn if it is out of reach."""
    check_enumerable(2 ** min(64, math.floor(concepts.log_size / math.log(2))))
    points, labels = draw_sample(oracle, size)
    best = concepts.erm(points, labels)
    return Learned(best, unless_refuted(guarantee, count_errors(best, points, labels), size, rate), size)
