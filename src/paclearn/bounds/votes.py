"""PAC-Bayes bounds for a weighted set of voters (CERT-7).

Each holds with probability 1 - delta for all weightings at once. The voters and their prior weights must not
depend on the m rows; the weights are nonnegative and sum to 1. `kl` is the relative entropy of the weights from the
prior, in nats. Below 8 rows every bound is 1.
"""

import math

from paclearn._base.checks import check_count, check_range
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.kl import kl_upper
from paclearn.bounds.numerics import LN2

_LEAST_ROWS = 8


def _pac_bayes(loss: float, kl: float, m: int, log_delta: float) -> float:
    m = check_count("m (the number of rows)", m)
    return kl_upper(loss, (kl + math.log(2 * math.sqrt(m)) - log_delta) / m) if m >= _LEAST_ROWS else 1.0


def gibbs_upper(
    mean_error: float, kl: float, m: int, delta: float | None = None, *, log_delta: float | None = None
) -> float:
    """A bound for the classifier that draws a new voter for each prediction; not for the vote (CERT-7; Seeger).

    `mean_error` is the weighted mean of the voters' training errors.
    """
    loss = check_range("mean_error", mean_error, 0, 1)
    return _pac_bayes(loss, check_range("kl", kl, 0), m, log_of_delta(delta, log_delta))


def tandem_upper(
    tandem_loss: float, kl: float, m: int, delta: float | None = None, *, log_delta: float | None = None
) -> float:
    """A bound for the weighted majority vote, for any number of classes and any tie rule (CERT-7; Masegosa et al.).

    `tandem_loss` is the mean over the rows of the squared weight of the voters that are wrong.
    """
    loss = check_range("tandem_loss", tandem_loss, 0, 1)
    return min(1.0, 4 * _pac_bayes(loss, 2 * check_range("kl", kl, 0), m, log_of_delta(delta, log_delta)))


def vote_upper(
    mean_error: float,
    tandem_loss: float,
    kl: float,
    m: int,
    delta: float | None = None,
    *,
    log_delta: float | None = None,
) -> float:
    """The better of twice `gibbs_upper` and `tandem_upper`, at delta / 2 each: a bound for the vote (CERT-7)."""
    half = log_of_delta(delta, log_delta) - LN2
    return min(2 * gibbs_upper(mean_error, kl, m, log_delta=half), tandem_upper(tandem_loss, kl, m, log_delta=half))
