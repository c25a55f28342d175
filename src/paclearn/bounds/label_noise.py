"""From a bound against noisy labels to a bound against the true ones (NOISE-1)."""

from fractions import Fraction

from paclearn._base.checks import check_noise_rate, check_range
from paclearn.bounds.numerics import float_above


def clean_error_upper(noisy_bound: float, min_flip_rate: float) -> float | None:
    """A bound on the error against the true labels, which holds whenever the noisy bound does (NOISE-1).

    There must be two classes, and each label must have been flipped independently, at one rate that is at least
    `min_flip_rate` and below 1/2.

    Returns:
        (noisy_bound - rate) / (1 - 2 rate), rounded up; 1 once the noisy bound reaches 1/2. None if the noisy bound
        is below the rate: no classifier could do so well against such labels, so the assumption is refuted.
    """
    noisy, rate = check_range("noisy_bound", noisy_bound, 0, 1), check_noise_rate(min_flip_rate, "the least flip rate")
    if noisy >= 0.5:
        return 1.0
    return None if noisy < rate else float_above((Fraction(noisy) - Fraction(rate)) / (1 - 2 * Fraction(rate)))
