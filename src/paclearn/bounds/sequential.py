"""Bounds that hold at every number of rows at once (CERT-8 and CERT-9)."""

import math

import numpy as np

from paclearn._base.checks import check_errors
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.kl import kl_lower, kl_upper
from paclearn.bounds.numerics import LN2, LOG_SLACK, as_upper, least_float, stirling_error

# The best bet against p after a mistake rate q has odds (p - q) / (q (1 - p)). These odds run from 2^-15, for a
# billion rows, to 2^8, for no mistakes, and the weights favour the sizes that are common.
_BET_EXPONENTS = np.arange(-15, 9)
_BETS = 1 / (1 + 2.0**-_BET_EXPONENTS)
_BET_WEIGHTS = 1 / (16 + (_BET_EXPONENTS + 1) ** 2)
_BET_WEIGHTS /= _BET_WEIGHTS.sum()


def anytime_upper(k: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """An upper limit on one fixed classifier's error that may be recomputed after every row (CERT-8).

    With probability 1 - delta the true error lies between `anytime_lower` and this at every m at once, so one may
    stop at any time, and keep the least value seen. The rows must be independent and identically distributed.
    """
    k, m = check_errors(k, m)
    log_delta = log_of_delta(delta, log_delta)
    return kl_upper(k / m, (_mixture_regret(k, m) - log_delta) / m) if m else 1.0


def anytime_lower(k: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """The lower end of the interval whose upper end is `anytime_upper` (CERT-8). The two share one delta."""
    k, m = check_errors(k, m)
    log_delta = log_of_delta(delta, log_delta)
    return kl_lower(k / m, (_mixture_regret(k, m) - log_delta) / m) if m else 0.0


def _mixture_regret(k: int, m: int) -> float:
    """ln of the best coin's likelihood over that of the Beta(1/2, 1/2) mixture of coins."""

    def half_step(n: int) -> float:
        return stirling_error(2 * n) - stirling_error(n) + LN2 / 2 if n else 0.0

    return stirling_error(m) + 0.5 * math.log(math.tau * m) - half_step(k) - half_step(m - k)


def online_to_batch_upper(k: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """A bound on the mean true error of the m models that an online learner went through (CERT-9).

    k counts the mistakes, each row being predicted before it is learned. With probability 1 - delta the bound holds
    at every m at once. It is about the classifier that draws one of those models at random for each prediction: not
    about the last model, and the least value seen may not be kept. The rows must be i.i.d.
    """
    k, m = check_errors(k, m)
    log_delta = log_of_delta(delta, log_delta)
    after_mistakes = np.log(_BET_WEIGHTS) + k * np.log1p(-_BETS)

    def refuted(p: float) -> bool:
        return bool(np.logaddexp.reduce(after_mistakes - m * np.log1p(-_BETS * p)) > LOG_SLACK - log_delta)

    return as_upper(least_float(refuted, k / m, 1.0)) if m else 1.0
