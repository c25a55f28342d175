"""The relative entropy of two coins, and its inverses (CERT-6)."""

from paclearn._base.checks import check_range
from paclearn.bounds.numerics import as_lower, as_upper, deviance, least_float


def divergence(q: float, p: float) -> float:
    """kl(q || p) in nats, for checked arguments, accurate also where p is near q."""
    return deviance(q, p, q - p) + deviance(1 - q, 1 - p, p - q)


def kl_upper(q: float, budget: float) -> float:
    """The largest p with kl(q || p) <= budget, rounded up (CERT-6).

    If q is the mean of m independent losses in [0, 1] and budget is ln(1 / delta) / m, then with probability
    1 - delta their expected mean is at most this.
    """
    q, budget = check_range("q", q, 0, 1), check_range("budget", budget, 0)
    if budget == 0:
        return q
    return as_upper(least_float(lambda p: divergence(q, p) > budget, q, 1.0))


def kl_lower(q: float, budget: float) -> float:
    """The least p with kl(q || p) <= budget, rounded down (CERT-6): the mirror of `kl_upper`."""
    q, budget = check_range("q", q, 0, 1), check_range("budget", budget, 0)
    if budget == 0:
        return q
    return as_lower(least_float(lambda p: divergence(q, p) <= budget, 0.0, q))
