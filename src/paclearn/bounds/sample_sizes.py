"""How many rows suffice to learn a class, and how many no learner can do without.

In each, the aim is an error of at most epsilon (for the agnostic ones, at most epsilon more than the best member's)
with probability 1 - delta. `log_size` is ln |H|; a description of b bits counts as b ln 2.
"""

import math
from fractions import Fraction

from paclearn._base.checks import check_count, check_fraction, check_range
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.numerics import LN2, MARGIN, as_rows, as_upper, least_integer
from paclearn.bounds.tails import hoeffding_radius
from paclearn.bounds.vc import log_sauer, vc_radius


def _check_dimension(d: int) -> int:
    return check_count("d (the VC dimension)", d)


def consistent_rows(
    log_size: float, epsilon: float, delta: float | None = None, *, log_delta: float | None = None
) -> int:
    """Rows after which any member of a finite class that fits them all is good (PAC-6, MDL-3)."""
    cost = check_range("log_size", log_size, 0) - log_of_delta(delta, log_delta)
    return as_rows(cost / check_fraction("epsilon", epsilon))


def consistent_error(log_size: float, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """(log_size + ln(1 / delta)) / m: the error bound for a member that fits all m rows (PAC-6, MDL-3)."""
    cost = check_range("log_size", log_size, 0) - log_of_delta(delta, log_delta)
    m = check_count("m (the number of rows)", m)
    return as_upper(cost / m) if m else 1.0


def finite_radius(log_size: float, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """How far apart true and training error can be, anywhere in a finite class (VC-11)."""
    share = log_of_delta(delta, log_delta) - check_range("log_size", log_size, 0)
    return hoeffding_radius(m, log_delta=share) if share > -math.inf else math.inf


def mdl_penalty(bits: float, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """How far apart true and training error can be for a model of that many bits, for all models at once (MDL-2)."""
    return finite_radius(check_range("bits", bits, 0) * LN2, m, delta, log_delta=log_delta)


def agnostic_rows(
    log_size: float, epsilon: float, delta: float | None = None, *, log_delta: float | None = None
) -> int:
    """Rows after which the member with the fewest errors is within epsilon of a finite class's best (VC-11)."""
    cost = check_range("log_size", log_size, 0) + LN2 - log_of_delta(delta, log_delta)
    epsilon = check_fraction("epsilon", epsilon)
    return as_rows(2 * cost / epsilon / epsilon)


def vc_rows_closed_form(d: int, epsilon: float, delta: float | None = None, *, log_delta: float | None = None) -> int:
    """max((4 / epsilon) lg(2 / delta), (8d / epsilon) lg(13 / epsilon)): the textbook form of `vc_rows` (VC-4)."""
    epsilon = check_fraction("epsilon", epsilon)
    for_confidence = 4 * (1 - log_of_delta(delta, log_delta) / LN2)
    for_dimension = 8 * max(1, _check_dimension(d)) * math.log2(13 / epsilon)
    return as_rows(max(for_confidence, for_dimension) / epsilon)


def vc_rows(d: int, epsilon: float, delta: float | None = None, *, log_delta: float | None = None) -> int:
    """Rows after which any member of a class of VC dimension d that fits them all is good (VC-4).

    This is the least m >= 8 / epsilon with 2 sauer(d, 2m) 2^(-epsilon m / 2) <= delta.
    """
    epsilon, level = check_fraction("epsilon", epsilon), log_of_delta(delta, log_delta)

    def enough(m: int) -> bool:
        return (LN2 + log_sauer(d, 2 * m) - level) * (1 + MARGIN) <= epsilon * m / 2 * LN2

    most = vc_rows_closed_form(d, epsilon, log_delta=level)
    return least_integer(enough, math.ceil(8 / Fraction(epsilon)) - 1, most)


def vc_excess(d: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """How much worse than the best of its class the member with the fewest errors on m rows can be (VC-11)."""
    level = log_of_delta(delta, log_delta)
    return vc_radius(d, m, log_delta=level - LN2) + hoeffding_radius(m, log_delta=level)


def vc_agnostic_rows(d: int, epsilon: float, delta: float | None = None, *, log_delta: float | None = None) -> int:
    """The least number of rows at which `vc_excess` is at most epsilon (VC-11)."""
    epsilon, level = check_fraction("epsilon", epsilon), log_of_delta(delta, log_delta)
    most = 1
    while vc_excess(d, most, log_delta=level) > epsilon:
        most = as_rows(2.0 * most)
    return least_integer(lambda m: vc_excess(d, m, log_delta=level) <= epsilon, 0, most)


def vc_rows_lower(d: int, epsilon: float, delta: float | None = None, *, log_delta: float | None = None) -> int:
    """With fewer rows than this, every learner of a class of VC dimension d fails on some problem (VC-10).

    It is 0 where the theorem says nothing, as for d < 2.
    """
    d, epsilon, level = _check_dimension(d), check_fraction("epsilon", epsilon), log_of_delta(delta, log_delta)
    if d < 2:
        return 0
    two_points = Fraction((-level - LN2) * (1 - MARGIN) - MARGIN) / Fraction(-math.log1p(-epsilon))
    rows = max(0, math.ceil(two_points))
    if epsilon <= 1 / 8 and level < -2 * LN2:
        # Read 0.01 as 1/100. The hard distribution forces twice the error, which covers the difference.
        rows = max(rows, (d - 1) // (32 * Fraction(repr(epsilon))) + 1)
    return rows


def vc_agnostic_rows_lower(
    d: int, epsilon: float, delta: float | None = None, *, log_delta: float | None = None
) -> int:
    """The counterpart of `vc_rows_lower` where no member need be perfect (VC-12).

    For epsilon and delta below 1/64 it is at least d / (320 epsilon^2).
    """
    rows = vc_rows_lower(d, epsilon, delta, log_delta=log_delta)
    if epsilon < 1 / 64 and log_of_delta(delta, log_delta) < -6 * LN2:
        rows = max(rows, math.ceil(int(d) / (320 * Fraction(float(epsilon)) ** 2)))
    return rows
