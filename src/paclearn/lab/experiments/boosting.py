"""Boosting: of confidence, by majorities of three, and by AdaBoost (BOOST-1 to BOOST-5)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paclearn.boosting import (
    BoostedVote,
    MajorityTree,
    SyntheticLearner,
    adaboost,
    best_stump,
    boost_by_filtering,
    boost_by_reweighting,
    boost_confidence,
    boosting_depth,
    majority_error,
    rounds_to_fit,
    stump_growth,
    three_stage_by_filtering,
    three_stage_by_reweighting,
    vote_error_bound,
)
from paclearn.bounds import finite_radius
from paclearn.concepts import Halfspace, Hypothesis, Labelling, Oracle, count_errors
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.frequency import failure_shares
from paclearn.oracles import ExampleOracle, FiniteDistribution
from paclearn.pac import Learned

DELTA = 0.05


def _random_problem(size: int, rng: np.random.Generator) -> tuple[Labelling, ExampleOracle]:
    target = Labelling(tuple(rng.integers(2, size=size).tolist()))
    return target, ExampleOracle(FiniteDistribution(range(size)), target, rng)


def _filtered_error(booster: Callable[..., MajorityTree], gamma: float, rng: np.random.Generator) -> float:
    """The error left by a booster whose weak learner errs as much as its sample lets it do safely."""
    points, rows = 24, 2000
    target, oracle = _random_problem(points, rng)

    def weak(source: Oracle, epsilon: float, delta: float) -> Hypothesis:
        margin = finite_radius(points * np.log(2), rows, delta)
        return SyntheticLearner(target, epsilon - margin, seed=rng)(*source.draw(rows))

    return oracle.error(booster(weak, oracle, delta=DELTA, gamma=gamma, seed=rng))


@experiment("boosting-confidence", "BOOST-1")
def boosting_confidence(
    run: Run, *, booster: Callable[..., Learned] = boost_confidence, runs: int = 60
) -> list[Comparison]:
    """A learner errs 30% of the time when it succeeds, which is seldom, and always when it does not.

    The best of many runs, judged on fresh examples, errs at most 40% of the time.
    """
    chances = [0.1, 0.2, 0.4, 0.7]

    def fails(success: float, rng: np.random.Generator) -> bool:
        target, oracle = _random_problem(50, rng)
        weak = partial(SyntheticLearner(target, 0.3, success=success, seed=rng), np.arange(50), np.array(target.labels))
        return oracle.error(booster(lambda *_: weak(), oracle, gamma=0.2, success=success, slack=0.1)) > 0.4

    failures = [sum(run.repeat(partial(fails, success), runs)) for success in chances]
    title = "The best of many runs seldom fails"
    return [failure_shares(title, "chance that one run succeeds", chances, failures, runs, DELTA)]


@experiment("three-stage-boosting", "BOOST-2")
def three_stage_boosting(
    run: Run,
    *,
    exact: Callable[..., MajorityTree] = three_stage_by_reweighting,
    sampled: Callable[..., MajorityTree] = three_stage_by_filtering,
    formula: Callable[[float], float] = majority_error,
    runs: int = 30,
) -> list[Comparison]:
    """A weak learner errs by beta, as nearly as 2,000 points allow, under whatever weights it is given.

    The majority of three stages then errs by 3 beta^2 - 2 beta^3 and hardly less. Filtering examples does as well.
    """
    size, betas = 2000, [0.05, 0.1, 0.2, 0.3, 0.4, 0.45]
    target, oracle = _random_problem(size, run.rng)
    errors = [
        oracle.error(exact(SyntheticLearner(target, beta, seed=run.rng), np.arange(size), target.labels))
        for beta in betas
    ]
    promised = [formula(beta) for beta in betas]
    shortfall = [limit - 5 / size for limit in promised]  # Each stage misses beta by less than one point.
    coarse = [0.2, 0.3, 0.4]
    failures = [
        sum(error > formula(beta) for error in run.repeat(partial(_filtered_error, sampled, 0.5 - beta), runs))
        for beta in coarse
    ]
    weak = "error of the weak learner"
    return [
        Comparison("Three stages err at most g(beta)", weak, "error of the vote", betas, errors, promised),
        Comparison("And no better bound is true", weak, "error of the vote", betas, errors, shortfall, "at least"),
        failure_shares("Filtering seldom misses g(beta)", weak, coarse, failures, runs, DELTA),
    ]


@experiment("recursive-boosting", "BOOST-3")
def recursive_boosting(
    run: Run,
    *,
    exact: Callable[..., MajorityTree] = boost_by_reweighting,
    sampled: Callable[..., MajorityTree] = boost_by_filtering,
    epsilons: Sequence[float] = (0.3, 0.2, 0.1, 0.03, 0.01),
    runs: int = 10,
) -> list[Comparison]:
    """Nested majorities take a learner that errs 40% of the time down to any error, in at most 3^depth calls.

    With filters in place of exact weights, a learner that errs 30% of the time is boosted by up to three levels.
    """
    size = 1000
    target, oracle = _random_problem(size, run.rng)
    weak = SyntheticLearner(target, 0.4, seed=run.rng)
    trees = [exact(weak, np.arange(size), target.labels, epsilon=epsilon, gamma=0.1) for epsilon in epsilons]
    errors, calls = [oracle.error(tree) for tree in trees], [tree.weak_calls for tree in trees]
    most_calls = [3 ** boosting_depth(0.1, epsilon) for epsilon in epsilons]
    coarse = [0.22, 0.13, 0.05]
    failures = [
        sum(error > aim for error in run.repeat(partial(_filtered_error, partial(sampled, epsilon=aim), 0.2), runs))
        for aim in coarse
    ]
    return [
        Comparison("The tree reaches epsilon", "epsilon", "exact error", epsilons, errors, epsilons, log_x=True),
        Comparison("It is not too large", "epsilon", "weak calls", epsilons, calls, most_calls, log_x=True, log_y=True),
        failure_shares("Filtering seldom misses epsilon", "epsilon", coarse, failures, runs, DELTA),
    ]


def _slanted_boundary(rng: np.random.Generator) -> ExampleOracle:
    """A diagonal cut through a grid, which no few stumps can follow."""
    grid = np.indices((60, 60)).reshape(2, -1).T
    return ExampleOracle(FiniteDistribution(grid), Halfspace([1, 1], -59.5), rng)


@experiment("adaboost", "BOOST-4")
def adaboost_training_error(
    run: Run, *, booster: Callable[..., BoostedVote] = adaboost, rounds: int = 60
) -> list[Comparison]:
    """AdaBoost on stumps follows a slanted boundary. Its losses are recomputed here from the voters alone."""
    points, labels = _slanted_boundary(run.rng).draw(400)
    steps = booster(points, labels, best_stump, rounds).rounds
    margins = np.cumsum([np.where(s.hypothesis.predict(points) == labels, s.alpha, -s.alpha) for s in steps], axis=0)
    errors, losses = (margins <= 0).mean(axis=1).tolist(), np.exp(-margins).mean(axis=1).tolist()
    products = np.cumprod([2 * np.sqrt(step.error * (1 - step.error)) for step in steps]).tolist()
    by_edges = np.exp(-2 * np.cumsum([step.edge**2 for step in steps])).tolist()
    x = list(range(1, len(steps) + 1))
    return [
        Comparison("Training error is below the product of the Z", "round", "training error", x, errors, products),
        Comparison("That product is the exponential loss", "round", "mean loss", x, losses, products, "equal"),
        Comparison("It falls as the squared edges add up", "round", "product of the Z", x, products, by_edges),
    ]


@experiment("adaboost-to-pac", "BOOST-5")
def adaboost_to_pac(
    run: Run,
    *,
    weak_learner: Any = best_stump,
    bound: Callable[..., float] = vote_error_bound,
    sizes: Sequence[int] = (30, 100, 300, 1000, 3000, 10_000, 30_000),
) -> list[Comparison]:
    """On a majority of three variables some stump always has an edge of 1/6, so few rounds fit the sample.

    On a slanted boundary, the true error of ten stumps stays below the bound computed from their training error.
    """
    cube_sizes, edges, errors = [10, 30, 100, 300], [], []
    for size in cube_sizes:
        points = run.rng.choice([-1, 1], size=(size, 8))
        labels = (points[:, :3].sum(axis=1) > 0).astype(int)
        vote = adaboost(points, labels, weak_learner, rounds_to_fit(size, 1 / 6))
        edges.append(min((step.edge for step in vote.rounds), default=0.0))
        errors.append(count_errors(vote, points, labels))
    oracle, true_errors, limits = _slanted_boundary(run.rng), [], []
    for size in sizes:
        points, labels = oracle.draw(size)
        vote = adaboost(points, labels, weak_learner, 10)
        true_errors.append(oracle.error(vote))
        limits.append(bound(count_errors(vote, points, labels), size, 10, stump_growth(2), 1e-6 / len(sizes)))
    return [
        Comparison(
            "A margin of 1/3 gives an edge of 1/6", "rows", "least edge", cube_sizes, edges, [1 / 6] * 4, "at least"
        ),
        Comparison("ln m / (2 gamma^2) rounds fit the sample", "rows", "mistakes", cube_sizes, errors, [0] * 4),
        Comparison("The vote generalises", "rows", "true error", sizes, true_errors, limits, log_x=True),
    ]
