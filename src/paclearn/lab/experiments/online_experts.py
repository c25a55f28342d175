"""Regret bounds for learning from experts."""

import math
from typing import Any

import numpy as np

from paclearn.concepts.samples import Reals
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.online import (
    AdaHedge,
    ContradictingAdversary,
    FixedAdversary,
    Hedge,
    MLPoly,
    ScaleFreeMLPoly,
    WeightedMajority,
    play,
    weighted_majority_bound,
)


def _loss_tables(rng: np.random.Generator, rounds: int) -> dict[str, Reals]:
    """Losses that punish following the leader too eagerly, and losses that punish following it too slowly."""
    zigzag = np.eye(2)[np.arange(rounds) % 2]
    zigzag[0] /= 2
    return {"a zigzag": zigzag, "one good expert": (rng.random((rounds, 8)) < [0.1, *[0.7] * 7]).astype(float)}


def _losses_paid(rule: Any, table: Reals) -> Reals:
    paid = []
    for losses in table:
        paid.append(rule.weights() @ losses)
        rule.update(losses)
    return np.array(paid)


def _checkpoints(rounds: int) -> list[int]:
    return np.unique(np.geomspace(1, rounds, 20).round().astype(int)).tolist()


@experiment("weighted-majority", "ON-14")
def weighted_majority(run: Run, *, learner: Factory = WeightedMajority, rounds: int = 400) -> list[Comparison]:
    """Hide one good expert among 15 that guess; then contradict a learner whose two experts never change."""
    flips, mistakes, limits = [0, 5, 10, 20, 40], [], []
    for wrong in flips:
        votes = run.rng.integers(2, size=(rounds, 16))
        labels = votes[:, -1] ^ (run.rng.permutation(rounds) < wrong)
        mistakes.append(play(learner(16, 0.5), FixedAdversary(votes, labels)).mistakes)
        limits.append(weighted_majority_bound(16, wrong, 0.5))
    lengths = [10, 20, 40, 80]
    games = [play(learner(2, 0.5), ContradictingAdversary([[0, 1]] * length)) for length in lengths]
    twice = [2 * min(game.labels.count(0), game.labels.count(1)) for game in games]
    forced = [game.mistakes for game in games]
    return [
        Comparison(
            "At most 2.41 (L + lg N) mistakes", "the good expert's mistakes", "mistakes", flips, mistakes, limits
        ),
        Comparison("No deterministic learner beats 2L", "rounds", "mistakes", lengths, forced, twice, "at least"),
    ]


@experiment("hedge", "ON-15")
def hedge(run: Run, *, learner: Factory = Hedge, most: int = 1000) -> list[Comparison]:
    """Tune Hedge for the horizon and measure its regret; then fix beta at 1/2 and measure its expected loss."""
    horizons, comparisons = [most // 8, most // 4, most // 2, most], []
    for name, table in _loss_tables(run.rng, most).items():
        n, best = table.shape[1], [table[:t].sum(axis=0).min() for t in horizons]
        tuned = [_losses_paid(learner(n, horizon=t), table[:t]).sum() - b for t, b in zip(horizons, best, strict=True)]
        roots = [math.sqrt(t * math.log(n) / 2) for t in horizons]
        paid = _losses_paid(learner(n, beta=0.5), table).cumsum()[np.subtract(horizons, 1)].tolist()
        limits = [weighted_majority_bound(n, b, 0.5, randomized=True) for b in best]
        comparisons += [
            Comparison(f"Regret at most sqrt(T ln(N)/2), on {name}", "rounds", "regret", horizons, tuned, roots),
            Comparison(f"Loss at most 1.39 L + 2 ln N, on {name}", "rounds", "expected loss", horizons, paid, limits),
        ]
    return comparisons


@experiment("adahedge", "ON-19")
def adahedge(run: Run, *, learner: Factory = AdaHedge, rounds: int = 2000) -> list[Comparison]:
    """Run AdaHedge, untuned, and compare its regret along the way with its own certificate and with the theorem."""
    times, comparisons = _checkpoints(rounds), []
    for name, table in _loss_tables(run.rng, rounds).items():
        rule, log_n, paid = learner(table.shape[1]), math.log(table.shape[1]), 0.0
        regrets, certified, limits = [], [], []
        for start, t in zip([0, *times], times, strict=False):
            paid += _losses_paid(rule, table[start:t]).sum()
            best = table[:t].sum(axis=0).min()
            regrets.append(paid - best)
            certified.append(rule.guarantee().bound)
            limits.append(2 * math.sqrt(best * (t - best) * log_n / t) + 16 / 3 * log_n + 2)
        comparisons += [
            Comparison(f"Within twice the gaps, on {name}", "rounds", "regret", times, regrets, certified, log_x=True),
            Comparison(
                f"Within the theorem's bound, on {name}", "rounds", "regret", times, regrets, limits, log_x=True
            ),
        ]
    return comparisons


@experiment("ml-poly", "ON-20")
def ml_poly(
    run: Run, *, learner: Factory = MLPoly, scale_free: Factory = ScaleFreeMLPoly, rounds: int = 2000
) -> list[Comparison]:
    """Follow ML-Poly's regret against the best expert, and that of its scale-free form on losses that keep growing."""
    times, comparisons = _checkpoints(rounds), []
    tables = _loss_tables(run.rng, rounds)
    for name, table in tables.items():
        steps = _losses_paid(learner(table.shape[1]), table) - table[:, table.sum(axis=0).argmin()]
        regrets = [steps[:t].sum() for t in times]
        limits = [math.sqrt(table.shape[1] * (1 + math.log1p(t)) * (1 + steps[:t] @ steps[:t])) for t in times]
        comparisons.append(Comparison(f"Within its bound, on {name}", "rounds", "regret", times, regrets, limits))
    growing = tables["one good expert"] * np.geomspace(1, 1000, rounds)[:, None]
    rule, paid, regrets, limits = scale_free(growing.shape[1]), 0.0, [], []
    for start, t in zip([0, *times], times, strict=False):
        paid += _losses_paid(rule, growing[start:t]).sum()
        regrets.append(paid - growing[:t].sum(axis=0).min())
        limits.append(rule.guarantee().bound)
    return [*comparisons, Comparison("The scale-free form keeps its bound", "rounds", "regret", times, regrets, limits)]
