"""Certificates that may be looked at after every row (CERT-8 and CERT-9)."""

import math
from collections.abc import Callable

import numpy as np

from paclearn import bounds
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.formulas import no_smaller, root
from paclearn.lab.frequency import failure_chances

Limit = Callable[[int, int, float], float]


@experiment("anytime", "CERT-8")
def anytime(
    run: Run,
    *,
    rows: int = 1000,
    delta: float = 0.05,
    upper: Limit = bounds.anytime_upper,
    lower: Limit = bounds.anytime_lower,
) -> list[Comparison]:
    """Follow the distribution of the number of errors row by row, and work out the exact probability that the interval
    has ever missed the true error.
    """

    def ever_missed(p: float) -> list[float]:
        alive, least, most, chances = np.ones(1), 0, 0, []
        for m in range(1, rows + 1):
            alive = np.convolve(alive, [1 - p, p])
            # The counts whose interval holds p form a range, and each end moves up by at most one with each row.
            least += upper(least, m, delta) < p
            most += lower(most + 1, m, delta) <= p
            alive[:least] = alive[most + 1 :] = 0
            chances.append(max(0.0, 1 - alive.sum()))
        return chances

    every = max(1, rows // 50)
    shown = list(range(rows, 0, -every))[::-1]

    def proved(k: int, m: int) -> float:
        """Where a mixture of all coins, by Jeffreys's prior, explains the errors 1/δ times as well as one coin."""
        mixture = math.lgamma(k + 0.5) + math.lgamma(m - k + 0.5) - math.lgamma(m + 1) - math.log(math.pi)
        return root(lambda p: mixture - k * math.log(p) - (m - k) * math.log1p(-p) > -math.log(delta), k / m)

    stated = {
        "upper": (upper(30, 200, delta), proved(30, 200)),
        "1 − lower": (1 - lower(30, 200, delta), proved(170, 200)),
    }
    return [
        *[
            failure_chances(
                f"The interval never loses a true error of {p}", "rows", shown, ever_missed(p)[::-every][::-1], delta
            )
            for p in (0.05, 0.3)
        ],
        no_smaller("bound, at 30 errors in 200 rows", stated),
    ]


@experiment("online-to-batch-certificate", "CERT-9")
def online_to_batch_certificate(
    run: Run, *, rows: int = 36, delta: float = 0.05, bound: Limit = bounds.online_to_batch_upper
) -> list[Comparison]:
    """Find, by backward induction, the online learner that most often breaks the bound at some row.

    After each row it may move to a model of any true error among 0, 0.1, ..., 1, knowing its mistakes so far. A small δ
    leaves much slack on so few rows, so this is done at δ = 0.4 too.
    """
    return [_best_learner(bound, rows, delta), _best_learner(bound, 10, 0.4)]


def _best_learner(bound: Limit, rows: int, delta: float) -> Comparison:
    steps = 10
    limits = {m: np.array([bound(k, m, delta) for k in range(m + 1)]) for m in range(1, rows + 1)}

    def best_chance(horizon: int) -> float:
        # chance[k, s]: of a failure from here on, after k mistakes by models whose errors add up to s / steps.
        chance = np.zeros((horizon + 1, steps * horizon + 1))
        for m in range(horizon, 0, -1):
            chance[limits[m][:, None] < np.arange(steps * m + 1) / (steps * m)] = 1
            width = steps * (m - 1) + 1
            moves = [
                s / steps * chance[1:, s : s + width] + (1 - s / steps) * chance[:-1, s : s + width]
                for s in range(steps + 1)
            ]
            chance = np.max(moves, axis=0)
        return float(chance[0, 0])

    horizons = sorted({max(1, rows * i // 8) for i in range(1, 9)})
    chances = [*map(best_chance, horizons)]
    return failure_chances(f"No learner breaks the bound, at δ = {delta:g}", "rows", horizons, chances, delta)
