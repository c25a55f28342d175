"""Experiments on how many examples a VC dimension asks for."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from paclearn import bounds
from paclearn.concepts import Constant, FiniteSets, Intervals, IntervalUnion
from paclearn.concepts.protocols import Labels, Points
from paclearn.hardness.lower_bounds import hard_problem, no_free_lunch
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.lab.experiments.pac_trials import frequency_test
from paclearn.lab.frequency import failure_shares
from paclearn.oracles import ExampleOracle, NoisyOracle, UniformBox
from paclearn.pac import AgnosticLearner, ConsistentLearner


def interval_problem(k: int, rng: np.random.Generator) -> ExampleOracle:
    """A random union of k intervals under the uniform distribution on [0, 1]."""
    ends = (np.arange(1, 2 * k + 1) + rng.uniform(-0.3, 0.3, 2 * k)) / (2 * k + 1)
    return ExampleOracle(UniformBox(0, 1), IntervalUnion(ends.reshape(k, 2).tolist()), rng)


@experiment("double-sampling", "VC-4")
def double_sampling(
    run: Run,
    *,
    learner: Factory = ConsistentLearner,
    k: int = 2,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05),
    delta: float = 0.05,
    runs: int = 150,
) -> list[Comparison]:
    """Learn unions of intervals from the double-sampling bound; then split a double sample, as its proof does."""
    splits, errors = 100 * runs, range(1, 8)
    in_second_half = run.rng.permuted(np.tile(np.arange(60) >= 30, (splits, 1)), axis=1)
    hidden = [int(in_second_half[:, :count].all(axis=1).sum()) for count in errors]
    return [
        frequency_test(
            run,
            "A consistent union rarely errs above epsilon",
            learner(Intervals(k)),
            lambda _, rng: interval_problem(k, rng),
            epsilons,
            delta,
            runs,
        ),
        failure_shares(
            "k errors all hide in the second half with chance at most 2^-k",
            "k",
            errors,
            hidden,
            splits,
            [2.0**-count for count in errors],
        ),
    ]


@experiment("no-free-lunch", "VC-9")
def free_lunch(
    run: Run, *, enumerate_errors: Factory = no_free_lunch, size: int = 6, most: int = 3
) -> list[Comparison]:
    """Average a learner's error exactly, over every target on a few points and every sample."""
    sizes = range(most + 1)
    unseen = [(1 - 1 / size) ** m for m in sizes]

    def mean_error(learner: Factory, m: int) -> float:
        laws = enumerate_errors(learner, size, m).values()
        return float(sum(error * chance for law in laws for error, chance in law.items()) / Fraction(len(laws)))

    def majority(_points: Points, labels: Labels) -> Constant:
        return Constant(int(2 * labels.sum() > len(labels)))

    return [
        Comparison(
            "The memoriser errs on half of what it has not seen",
            "examples",
            "mean error",
            sizes,
            [mean_error(FiniteSets().erm, m) for m in sizes],
            [u / 2 for u in unseen],
            "equal",
        ),
        Comparison(
            "Guessing the commoner label does no better",
            "examples",
            "mean error",
            sizes,
            [mean_error(majority, m) for m in sizes],
            [u / 2 for u in unseen],
            "at least",
        ),
    ]


@experiment("sample-lower-bound", "VC-10")
def sample_lower_bound(
    run: Run,
    *,
    problem: Factory = hard_problem,
    dimensions: Sequence[int] = (5, 9, 17, 33, 65),
    epsilon: float = 0.01,
    runs: int = 200,
) -> list[Comparison]:
    """Give the memoriser (d - 1) / (32 epsilon) examples of the hard distribution, and count how often it succeeds."""

    def succeeds(d: int, rng: np.random.Generator) -> bool:
        oracle = problem(d, epsilon, rng)
        return bool(oracle.error(FiniteSets().erm(*oracle.draw(math.floor((d - 1) / 32 / epsilon)))) <= epsilon)

    successes = [sum(run.repeat(partial(succeeds, d), runs)) for d in dimensions]
    allowed = bounds.allowed_violations(runs, 3 / 4, 1e-6 / len(dimensions)) / runs
    return [
        Comparison(
            "At least a quarter of the runs fail, up to chance",
            "VC dimension",
            "share of runs that failed",
            dimensions,
            [1 - count / runs for count in successes],
            [1 - allowed] * len(dimensions),
            "at least",
            log_x=True,
        )
    ]


@experiment("agnostic-erm", "VC-11")
def agnostic_erm(
    run: Run,
    *,
    learner: Factory = AgnosticLearner,
    noise: float = 0.2,
    epsilons: Sequence[float] = (0.3, 0.2, 0.15),
    sizes: Sequence[int] = (30, 100, 300, 1000),
    delta: float = 0.05,
    runs: int = 60,
) -> list[Comparison]:
    """Minimise the errors of an interval on noisy labels. The best error is the noise rate, so the excess is known."""
    learn = learner(Intervals())

    def excess_too_large(epsilon: float, rng: np.random.Generator) -> bool:
        oracle = NoisyOracle(interval_problem(1, rng), noise, rng)
        return bool((1 - 2 * noise) * oracle.error(learn(oracle, epsilon, delta).hypothesis) > epsilon)

    def bound_broken(m: int, rng: np.random.Generator) -> bool:
        oracle = NoisyOracle(interval_problem(1, rng), noise, rng)
        learned = learn.fit(*oracle.draw(m), delta)
        return bool(noise + (1 - 2 * noise) * oracle.error(learned.hypothesis) > learned.guarantee.bound)

    excessive = [sum(run.repeat(partial(excess_too_large, epsilon), runs)) for epsilon in epsilons]
    broken = [sum(run.repeat(partial(bound_broken, m), runs)) for m in sizes]
    return [
        failure_shares("The excess error is rarely above epsilon", "epsilon", epsilons, excessive, runs, delta),
        failure_shares(
            "The bound from a fixed sample rarely fails", "examples", sizes, broken, runs, delta, log_x=True
        ),
    ]


@experiment("fundamental-theorem", "VC-12")
def fundamental_theorem(
    run: Run,
    *,
    upper: Factory = bounds.vc_rows,
    lower: Factory = bounds.vc_rows_lower,
    dimensions: Sequence[int] = (16, 32, 64, 128),
    epsilon: float = 0.05,
    delta: float = 0.1,
    runs: int = 60,
) -> list[Comparison]:
    """Measure how many examples the memoriser needs on the hard distribution, as the VC dimension grows."""

    def examples_needed(d: int, rng: np.random.Generator) -> int:
        """The first sample size at which the positive points still unseen weigh at most epsilon."""
        oracle = hard_problem(d, epsilon, rng)
        points, labels = oracle.draw(math.ceil(20 * d / epsilon))
        low, high = -1, len(points)
        while high - low > 1:
            middle = (low + high) // 2
            good = oracle.error(FiniteSets().erm(points[:middle], labels[:middle])) <= epsilon
            low, high = (low, middle) if good else (middle, high)
        return high

    slowest = [max(run.repeat(partial(examples_needed, d), runs)) for d in dimensions]
    plot = partial(
        Comparison, x_label="VC dimension", y_label="examples", x=dimensions, observed=slowest, log_x=True, log_y=True
    )
    return [
        plot(
            "The slowest run needs no more than the upper bound", allowed=[upper(d, epsilon, delta) for d in dimensions]
        ),
        plot(
            "It needs at least the lower bound",
            allowed=[lower(d, epsilon, delta) for d in dimensions],
            relation="at least",
        ),
    ]
