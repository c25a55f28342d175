"""Sauer's lemma, and the error bounds that rest on it (VC-3, CERT-5, VC-11)."""

import math
from fractions import Fraction

from paclearn._base.checks import check_count, check_errors
from paclearn._base.errors import InputError
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.numerics import (
    LN2,
    as_upper,
    falling_series,
    float_above,
    least_integer,
    log_cdf,
    log_choose,
    log_mass,
    round_up,
)

_MOST_ROWS_SETTLED_EXACTLY = 2000
_MOST_BITS = 1 << 18


def _check_sizes(d: int, m: int) -> tuple[int, int]:
    return check_count("d (the VC dimension)", d), check_count("m (the number of points)", m, most=math.inf)


def sauer(d: int, m: int) -> int:
    """The most ways in which a class of VC dimension d can label m points, as an exact integer (VC-3)."""
    d, m = _check_sizes(d, m)
    if log_sauer(d, m) > _MOST_BITS * LN2:
        raise InputError(f"the exact count is limited to {_MOST_BITS:,} bits; use log_sauer")
    if d >= m:
        return 1 << m
    total = term = 1
    for i in range(d):
        term = term * (m - i) // (i + 1)
        total += term
    return total


def log_sauer(d: int, m: int) -> float:
    """ln `sauer(d, m)`, rounded up, and quick at any size (VC-3)."""
    d, m = _check_sizes(d, m)
    if 2 * d >= m:
        return round_up(m * LN2 + log_cdf(d, m, 0.5, 0.5))
    series = falling_series(d, lambda j: j / (float(m + 1) - j), math.sqrt(d))
    return round_up(log_choose(m, d) + math.log(series))


def vc_upper(k: int, m: int, d: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """The hypergeometric VC bound, for k errors on m training rows (CERT-5; Leboeuf, LeBlanc and Marchand).

    With probability 1 - delta it holds for every member at once of a class of two-label classifiers that was fixed
    in advance and has VC dimension at most d. The ghost sample has 4m rows.
    """
    k, m = check_errors(k, m)
    ghost, total = 4 * m, 5 * m
    level = log_of_delta(delta, log_delta) - 2 * LN2 - log_sauer(d, total)
    if k == m:
        return 1.0

    def too_unlikely(errors: int) -> bool:
        """Whether so many errors in all would too seldom leave k or fewer among the m real rows."""
        log_tail = _log_hypergeometric_tail(k, m, errors, total)
        if abs(log_tail - level) > 1e-10 * -level:
            return log_tail < level
        if delta is None or m > _MOST_ROWS_SETTLED_EXACTLY:  # Too close for floats: take the safe side.
            return log_tail < round_up(level)
        ways = sum(math.comb(errors, j) * math.comb(total - errors, m - j) for j in range(k + 1))
        return Fraction(4 * sauer(d, total) * ways, math.comb(total, m)) <= float(delta)

    # At 5k errors the median of the real rows' share is k, and past ghost + k the tail is empty.
    errors = least_integer(too_unlikely, 5 * k, ghost + k + 1)
    return float_above(Fraction(max(1, errors - 1 - k), ghost))


def _log_hypergeometric_tail(k: int, m: int, errors: int, total: int) -> float:
    """ln P(at most k of the errors fall among m rows drawn from the total), for k below the mean."""
    p, q = m / total, 1 - m / total
    mass = log_mass(k, errors, p, q) + log_mass(m - k, total - errors, p, q) - log_mass(m, total, p, q)
    spare = total - errors - m
    series = falling_series(k, lambda j: j * (spare + j) / ((errors + 1 - j) * (m + 1 - j)), math.sqrt(k))
    return mass + math.log(series)


def vapnik_upper(k: int, m: int, d: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """Vapnik's relative-deviation bound (CERT-5): the classical, looser form of `vc_upper`, on the same terms."""
    k, m = check_errors(k, m)
    cost = 2 * LN2 + log_sauer(d, 2 * m) - log_of_delta(delta, log_delta)
    if k == m:
        return 1.0
    rate, eta = k / m, cost / m
    return as_upper(rate + 2 * eta + 2 * math.sqrt(eta * (eta + rate)))


def vc_radius(d: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """How far true error can exceed training error, anywhere in a class of VC dimension d (VC-11).

    This is sqrt(2 ln sauer(d, m) / m) + sqrt(ln(1 / delta) / 2m), and holds with probability 1 - delta. For both
    directions pass delta / 2; for a class of weight w among several (MDL-2), w * delta / 2.
    """
    m = check_count("m (the number of rows)", m, 1, math.inf)
    return round_up(math.sqrt(2 * log_sauer(d, m) / m) + math.sqrt(-log_of_delta(delta, log_delta) / 2 / m))
