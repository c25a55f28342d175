"""Bounds from the training rows, paid for by the length of the model's description (CERT-2, 3, 4 and 13)."""

import math

from paclearn._base.checks import check_count, check_errors, check_range
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.binomial import upper_limit
from paclearn.bounds.numerics import (
    LN2,
    LOG_SLACK,
    as_upper,
    least_float,
    log_cdf,
    log_choose,
    log_mass,
    tail_over_mass,
)


def occam(k: int, m: int, bits: float, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """The Occam bound for a model of `bits` bits that errs on k of its m training rows (CERT-2).

    With probability 1 - delta it holds for all models at once, however one was searched for. The lengths must be
    those of a prefix code that was fixed before the rows were seen, and the bits alone must rebuild the model.

    It is also the hybrid bound (CERT-13): build the code from a first part of the rows, choose the model with all
    of them, and count k and m on the second part only. A prior weight P is -log2(P) bits; infinite bits give 1.
    """
    k, m = check_errors(k, m)
    return upper_limit(k, m, log_of_delta(delta, log_delta) - check_range("bits", bits, 0) * LN2)


def compression(
    k: int, m: int, d: int, bits: float, delta: float | None = None, *, log_delta: float | None = None
) -> float:
    """The bound for a model that is rebuilt from d of the m rows and a message of `bits` bits (CERT-3).

    k counts the errors on the other m - d rows. With probability 1 - delta the bound holds for all choices of
    rows and message at once, if the rebuilding function and the message's prefix code were fixed in advance.
    """
    k, m = check_errors(k, m)
    d = check_count("d (the rows kept, which are not among the k errors)", d, most=m - k)
    return upper_limit(k, m - d, log_of_delta(delta, log_delta) - compression_cost(m, d, check_range("bits", bits, 0)))


def compression_cost(m: int, d: int, bits: float) -> float:
    """What it costs, in nats, to name d of m rows and send a message."""
    return bits * LN2 + log_choose(m, d) + math.log((d + 1) * (d + 2))


def preferent_compression(d: int, m: int, delta: float | None = None, *, log_delta: float | None = None) -> float:
    """The bound for a preferent compression scheme (CERT-4; Campi and Garatti), which pays no ln C(m, d).

    d counts the rows kept plus the errors on the other rows. The scheme must ignore row order, keep the same rows
    when any others are deleted, and build the model from the kept rows alone, as `paclearn.pac.pick_to_learn` does.
    The true error is then at most this with probability 1 - delta.
    """
    m = check_count("m (the number of rows)", m)
    d = check_count("d (the rows kept plus the other errors)", d, most=m)
    log_delta = log_of_delta(delta, log_delta) - LOG_SLACK
    if d == m:
        return 1.0

    def past_root(p: float) -> bool:
        """Whether delta P(X > d) > m p P(X = d), for X ~ Binomial(m, p)."""
        q = 1 - p
        if m * p < d + 1:  # P(X > d) is a small tail here, and its first term cancels against P(X = d).
            return log_delta + math.log((m - d) / (m * (d + 1) * q) * tail_over_mass(m - d - 1, m, q, p)) > 0
        return log_delta + log_cdf(m - d - 1, m, q, p) > math.log(m * p) + log_mass(d, m, p, q)

    return as_upper(least_float(past_root, d / m, 1.0))
