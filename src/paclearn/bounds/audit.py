"""The frequency test: whether a bound was seen to fail more often than its delta allows."""

import math

from paclearn._base.checks import check_count, check_delta, check_fraction
from paclearn.bounds.numerics import least_integer, log_cdf


def allowed_violations(runs: int, delta: float, level: float = 1e-6) -> int:
    """The most failures, in that many independent runs, that are compatible with a failure chance of delta.

    A valid bound exceeds this count with probability below `level`. It is the largest count with
    `binomial_lower(count, runs, level) <= delta`.
    """
    runs, delta = check_count("runs", runs), check_delta(delta)
    log_level = math.log(check_fraction("level", level))
    return least_integer(lambda count: log_cdf(runs - count, runs, 1 - delta, delta) < log_level, 0, runs + 1) - 1
