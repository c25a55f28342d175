"""How many held-out rows it takes for the binomial certificate to reach a goal (CERT-16)."""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

from paclearn._base.checks import MAX_ROWS, check_count, check_fraction, check_range
from paclearn._base.errors import InputError
from paclearn.bounds._checks import log_of_delta
from paclearn.bounds.kl import divergence
from paclearn.bounds.numerics import MARGIN, as_rows, least_float, least_integer, log_cdf

# The exact search slows as the expected error nears the goal, and as the errors to be counted grow.
_CLOSEST_SHARE_OF_GOAL = 0.99
_MOST_ERRORS = 1_000_000


class HoldoutRows(NamedTuple):
    """Sample sizes at which the certificate reaches its goal with the wanted chance.

    Attributes:
        first: The least such size. Some larger ones fall short again, as errors come in whole numbers.
        stable: The least size from which every larger one does it too.
    """

    first: int
    stable: int


def holdout_power(
    m: int, epsilon: float, expected_error: float, delta: float | None = None, *, log_delta: float | None = None
) -> float:
    """The chance that m held-out rows certify epsilon for a classifier whose true error is as expected (CERT-16)."""
    m, p = check_count("m (the number of rows)", m), check_range("expected_error", expected_error, 0, 1)
    goal, log_delta = _before_rounding(check_fraction("epsilon", epsilon)), log_of_delta(delta, log_delta)
    too_many = least_integer(lambda k: log_cdf(k, m, goal, 1 - goal) > log_delta, -1, m)
    return math.exp(log_cdf(too_many - 1, m, p, 1 - p))


def holdout_rows(
    epsilon: float,
    delta: float | None = None,
    *,
    expected_error: float = 0.0,
    power: float = 0.8,
    log_delta: float | None = None,
) -> HoldoutRows:
    """The held-out rows at which `binomial_upper` is at most epsilon with probability `power` (CERT-16).

    A wrong guess of the classifier's true error, `expected_error`, spoils the plan but never the certificate.

    Raises:
        InputError: If the expected error is above 99% of epsilon, or the search would pass a million errors or
            10^15 rows.
    """
    epsilon, log_delta = check_fraction("epsilon", epsilon), log_of_delta(delta, log_delta)
    p, power = check_range("the expected error", expected_error, 0, 1), check_fraction("power", power)
    if p >= epsilon:
        raise InputError(f"no number of rows can certify {epsilon} if the true error is {p}; the goal must be higher")
    goal = _before_rounding(epsilon)
    if p == 0:
        rows = max(1, math.ceil(_within_row_limit(log_delta / math.log1p(-goal))))
        return HoldoutRows(rows, rows)
    enough = _chernoff_rows(goal, p, log_delta, power)
    if p > _CLOSEST_SHARE_OF_GOAL * epsilon * (1 + MARGIN) or enough * p > _MOST_ERRORS:
        raise InputError(
            f"an exact plan is limited to an expected error of {_CLOSEST_SHARE_OF_GOAL:.0%} of the goal and to "
            f"{_MOST_ERRORS:,} errors; {enough:,} rows are certainly enough, or raise the goal"
        )
    z_power, log_power = NormalDist().inv_cdf(power), math.log(power)
    z_delta = -NormalDist().inv_cdf(min(max(math.exp(log_delta), 1e-300), 0.999))

    @cache
    def rows_to_forgive(k: int) -> int:
        mean = k + 0.5 + z_delta * math.sqrt((k + 0.5) * (1 - goal)) + z_delta**2 * (1 - goal) / 3
        return _search_from(int(mean / goal), lambda m: log_cdf(k, m, goal, 1 - goal) <= log_delta)

    def demand(m: int) -> int:
        """The rows needed to forgive as many errors as m rows may bring. So m has the power if demand(m) <= m."""
        guess = int(m * p + z_power * math.sqrt(m * p * (1 - p)))
        return rows_to_forgive(_search_from(guess, lambda k: log_cdf(k, m, p, 1 - p) >= log_power))

    # Power is not monotone in m, but demand is. So all sizes between m and demand(m) share m's verdict.
    first, stable = 0, enough
    while (rows := demand(first)) > first:
        first = rows
    while (rows := demand(stable - 1)) < stable:
        stable = rows
    return HoldoutRows(first, stable)


def _before_rounding(epsilon: float) -> float:
    """The exact limit that is still at most epsilon once `binomial_upper` has rounded it up."""
    return epsilon / (1 + 1.01 * MARGIN)


def _within_row_limit(rows: float) -> float:
    if rows > MAX_ROWS:
        raise InputError(f"a plan is limited to {MAX_ROWS:,} rows, and this one needs more; raise the goal")
    return rows


def _chernoff_rows(goal: float, p: float, log_delta: float, power: float) -> int:
    """A size from which the power certainly holds: a pass mark between p and the goal then keeps both tails small."""
    log_miss = math.log1p(-power)
    mark = least_float(lambda q: log_delta * divergence(q, p) <= log_miss * divergence(q, goal), min(p, goal), goal)
    rates = (divergence(mark, goal) / -log_delta, divergence(mark, p) / -log_miss)
    return as_rows(_within_row_limit(1 / min(rates) if min(rates) else math.inf))


def _search_from(guess: int, holds: Callable[[int], bool]) -> int:
    """The least n >= 0 at which a condition that is false and then true holds, by doubling steps from a guess."""
    edge, step = max(guess, 0), 1
    if holds(edge):
        while edge - step >= 0 and holds(edge - step):
            edge, step = edge - step, 2 * step
        return least_integer(holds, max(edge - step, -1), edge)
    while not holds(edge + step):
        edge, step = edge + step, 2 * step
    return least_integer(holds, edge, edge + step)
