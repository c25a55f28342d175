"""From a small training error to a small true error, for weighted votes such as AdaBoost's (BOOST-5)."""

import math
from collections.abc import Callable

from paclearn._base.checks import MAX_ROWS, check_count, check_delta, check_errors, check_fraction, check_range
from paclearn._base.errors import InputError
from paclearn.bounds import log_sauer
from paclearn.bounds.numerics import LN2, as_upper, least_integer, round_up

LogGrowth = Callable[[int], float]
"""From m to the logarithm of the most ways in which the base class labels m points."""


def stump_growth(columns: int) -> LogGrowth:
    """The growth of stumps on that many columns: two constants, and two stumps for each gap in each column."""
    columns = check_count("columns", columns, 1)
    return lambda m: round_up(math.log(2 + 2 * columns * max(m - 1, 0)))


def rounds_to_fit(m: int, gamma: float) -> int:
    """Rounds of edge at least gamma after which AdaBoost makes no mistake on m equally weighted rows (BOOST-5)."""
    gamma = check_range("gamma", gamma, 1e-12, 0.5)
    return math.floor(round_up(math.log(check_count("m (the number of rows)", m, 1)) / (2 * gamma**2))) + 1


def vote_log_growth(base: LogGrowth, rounds: int, m: int) -> float:
    """ln of the most ways in which weighted votes of `rounds` base hypotheses label m points (BOOST-5)."""
    rounds, m = check_count("rounds", rounds, 1), check_count("m (the number of rows)", m, most=math.inf)
    return round_up(min(rounds * base(m) + log_sauer(rounds, m), m * LN2))


def vote_error_bound(k: int, m: int, rounds: int, base: LogGrowth, delta: float = 0.05) -> float:
    """A bound on the true error of any weighted vote that errs on k of its m training rows (BOOST-5).

    It holds with probability 1 - delta. Half of delta goes to VC-4, which covers k = 0, and half to VC-11.

    Args:
        k: The vote's errors on the rows.
        m: The number of rows.
        rounds: The most voters. Fix it before seeing the rows; to choose it after, pass `delta_share(delta, rounds)`.
        base: The growth of the class of voters: `stump_growth(columns)`, or `lambda m: log_sauer(d, m)`.
        delta: The chance that the bound fails.
    """
    (k, m), cost = check_errors(k, m), LN2 - math.log(check_delta(delta))
    if m == 0:
        return 1.0
    bound = k / m + math.sqrt(2 * vote_log_growth(base, rounds, m) / m) + math.sqrt(cost / (2 * m))
    return as_upper(bound if k else min(bound, _consistent_error(m, rounds, base, cost)))


def adaboost_rows(base: LogGrowth, gamma: float, epsilon: float, delta: float = 0.05) -> int:
    """Rows on which `rounds_to_fit` rounds of AdaBoost are a PAC learner, if every edge is at least gamma (BOOST-5)."""
    epsilon, cost = check_fraction("epsilon", epsilon), -math.log(check_delta(delta))

    def enough(m: int) -> bool:
        rounds = rounds_to_fit(m, gamma)
        return rounds < m and round_up(_consistent_error(m, rounds, base, cost)) <= epsilon

    if not enough(MAX_ROWS):
        raise InputError(f"that needs more than {MAX_ROWS:,} rows; allow a larger gamma or epsilon")
    return least_integer(enough, 0, MAX_ROWS)


def _consistent_error(m: int, rounds: int, base: LogGrowth, cost: float) -> float:
    """VC-4 solved for the error, where cost is ln(1 / delta)."""
    return max(8.0, 2 * (LN2 + vote_log_growth(base, rounds, 2 * m) + cost) / LN2) / m
