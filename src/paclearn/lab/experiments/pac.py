"""Experiments on PAC learning."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from paclearn.concepts import (
    CNF,
    DNF,
    Box,
    Boxes,
    CNFs,
    Conjunction,
    Conjunctions,
    Disjunction,
    FiniteClass,
    Labelling,
    boolean_cube,
)
from paclearn.concepts.protocols import Labels, Points
from paclearn.hardness.lower_bounds import BisectionAdversary
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.lab.experiments.pac_trials import frequency_test
from paclearn.online import ConjunctionLearner, Halving, play, worst_case
from paclearn.oracles import ExampleOracle, FiniteDistribution, ProductDistribution, UniformBox
from paclearn.pac import (
    ConsistentLearner,
    SparseDisjunctionLearner,
    SurvivorLearner,
    ValidatedLearner,
    greedy_set_cover,
    halving_bound,
    tightest_fit_rows,
)


def _rare_zeros(n: int, epsilon: float, rng: np.random.Generator) -> ExampleOracle:
    """Positive points that each refute one literal. To miss any one of them is to fail."""
    rare = min(n, int(0.98 / epsilon))
    points = 1 - np.eye(rare + 1, n, k=-1, dtype=np.int8)
    weights = np.append(1 - 1.01 * epsilon * rare, np.full(rare, 1.01 * epsilon))
    return ExampleOracle(FiniteDistribution(points, weights), Conjunction(), rng)


@experiment("pac-conjunctions", "PAC-1", "PAC-2")
def conjunctions(
    run: Run,
    *,
    learner: Factory = ConsistentLearner,
    n: int = 10,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05, 0.02),
    delta: float = 0.05,
    runs: int = 200,
) -> list[Comparison]:
    """Learn a conjunction where each wrong literal is refuted by a single point of mass just over epsilon."""
    learn = learner(Conjunctions(n))
    draws = [learn(_rare_zeros(n, epsilon, run.rng), epsilon, delta).draws for epsilon in epsilons]
    by_literals = [tightest_fit_rows(n, epsilon, delta) for epsilon in epsilons]
    return [
        frequency_test(run, "The error is rarely above epsilon", learn, partial(_rare_zeros, n), epsilons, delta, runs),
        Comparison(
            "Counting conjunctions asks for fewer examples than counting literals",
            "epsilon",
            "examples",
            epsilons,
            draws,
            by_literals,
            log_x=True,
            log_y=True,
        ),
    ]


@experiment("pac-boxes", "PAC-3")
def boxes(
    run: Run,
    *,
    learner: Factory = ConsistentLearner,
    n: int = 2,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05, 0.02),
    delta: float = 0.05,
    runs: int = 200,
) -> list[Comparison]:
    """Fit the smallest box to points of the unit cube, and measure the volume that it gets wrong."""

    def problem(_epsilon: float, rng: np.random.Generator) -> ExampleOracle:
        target = Box(rng.uniform(0, 0.2, n).tolist(), rng.uniform(0.8, 1, n).tolist())
        return ExampleOracle(UniformBox([0] * n, [1] * n), target, rng)

    title = "The smallest box rarely errs on more than epsilon"
    return [frequency_test(run, title, learner(Boxes(n)), problem, epsilons, delta, runs)]


@experiment("online-to-pac", "PAC-4")
def online_to_pac(
    run: Run,
    *,
    survivor: Factory = SurvivorLearner,
    validated: Factory = ValidatedLearner,
    n: int = 4,
    epsilons: Sequence[float] = (0.4, 0.3, 0.2),
    delta: float = 0.05,
    runs: int = 20,
) -> list[Comparison]:
    """Turn online elimination into a PAC learner in both ways, and run each where mistakes come slowly."""
    make, problem = partial(ConjunctionLearner, n), partial(_rare_zeros, n)
    return [
        frequency_test(run, "A long survivor is good", survivor(make), problem, epsilons, delta, 5 * runs),
        frequency_test(run, "The best on fresh examples is good", validated(make), problem, epsilons, delta, runs),
    ]


class _ThresholdLearner:
    """Puts the threshold at the least positive point so far."""

    threshold = Fraction(1)

    def predict_one(self, point: Fraction, /) -> int:
        return int(point >= self.threshold)

    def learn_one(self, point: Fraction, label: int, /) -> None:
        if label:
            self.threshold = min(self.threshold, point)


@experiment("pac-to-online", "PAC-5")
def pac_to_online(
    run: Run, *, bound: Factory = halving_bound, adversary: Factory = BisectionAdversary, size: int = 6
) -> list[Comparison]:
    """Find Halving's exact worst case on the subsets of at most d points; then bisect thresholds of the rationals."""
    subsets, dimensions, rounds = boolean_cube(size), range(1, size + 1), [1, 10, 100, 1000]
    classes = [FiniteClass(subsets[subsets.sum(axis=1) <= d]) for d in dimensions]
    worst = [worst_case(Halving(concepts), concepts) for concepts in classes]
    forced = [play(_ThresholdLearner(), adversary(count)).mistakes for count in rounds]
    return [
        Comparison(
            f"On {size} points, VC dimension bounds the mistakes",
            "VC dimension",
            "most mistakes",
            dimensions,
            worst,
            [bound(d, size) for d in dimensions],
        ),
        Comparison(
            "On the rationals, every round is a mistake",
            "rounds",
            "mistakes",
            rounds,
            forced,
            rounds,
            "equal",
            log_x=True,
            log_y=True,
        ),
    ]


class _WorstFinder(FiniteClass):
    """Of the consistent members, returns the one that differs most from the empty set."""

    def consistent(self, points: Points, labels: Labels, /) -> Labelling:
        return self[int(np.argmax((self.errors(points, labels) == 0) * (1 + self.matrix.sum(axis=1))))]


@experiment("occam-razor", "PAC-6")
def occam_razor(
    run: Run,
    *,
    learner: Factory = ConsistentLearner,
    size: int = 1000,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05),
    deltas: Sequence[float] = (0.3, 0.05),
    runs: int = 200,
) -> list[Comparison]:
    """Give a learner the worst consistent member of a class in which all but the target err just over epsilon."""
    domain = FiniteDistribution(range(200))
    places = run.rng.permuted(np.tile(np.arange(200), (size - 1, 1)), axis=1)
    learners = {
        epsilon: learner(_WorstFinder(np.vstack([np.zeros(200, dtype=bool), places <= 200 * epsilon])))
        for epsilon in epsilons
    }

    def learn(oracle: Any, epsilon: float, delta: float) -> Any:
        return learners[epsilon](oracle, epsilon, delta)

    def problem(_epsilon: float, rng: np.random.Generator) -> ExampleOracle:
        return ExampleOracle(domain, Labelling((0,) * 200), rng)

    return [
        frequency_test(run, f"Even the worst fit is good, at delta = {delta}", learn, problem, epsilons, delta, runs)
        for delta in deltas
    ]


@experiment("greedy-set-cover", "PAC-7")
def greedy_cover(run: Run, *, solver: Factory = greedy_set_cover, k: int = 5, size: int = 1000) -> list[Comparison]:
    """Hide a cover of k sets among decoys and follow the greedy steps; then meet the family that misleads them most."""
    planted = run.rng.integers(k, size=size) == np.arange(k)[:, None]
    decoys = run.rng.random((60, size)) < run.rng.uniform(0.2 / k, 1.2 / k, (60, 1))
    sets = np.vstack([decoys, planted])
    left = (size - np.logical_or.accumulate(sets[solver(sets)]).sum(axis=1)).tolist()
    steps, depths, taken = range(1, len(left) + 1), range(2, 11), []
    for depth in depths:
        blocks = np.repeat(np.arange(depth), 2 ** np.arange(depth))
        rows = np.eye(2, dtype=bool).repeat(len(blocks), axis=1)
        taken.append(len(solver(np.vstack([rows, np.tile(blocks, 2) == np.arange(depth)[:, None]]))))
    return [
        Comparison(
            "Each step covers at least 1/k of the rest",
            "step",
            "elements left",
            steps,
            left,
            [size * (1 - 1 / k) ** step for step in steps],
        ),
        Comparison("Greedy takes j sets where 2 would do", "j", "sets taken", depths, taken, depths, "equal"),
    ]


@experiment("sparse-disjunctions", "PAC-8")
def sparse_disjunctions(
    run: Run,
    *,
    learner: Factory = SparseDisjunctionLearner,
    n: int = 300,
    k: int = 3,
    epsilons: Sequence[float] = (0.3, 0.2, 0.1),
    delta: float = 0.05,
    runs: int = 60,
) -> list[Comparison]:
    """Learn an OR of k variables hidden among many, most of them so rare that no negative example rules them out."""

    def problem(_epsilon: float, rng: np.random.Generator) -> ExampleOracle:
        variables, chances = rng.choice(n, k, replace=False), np.full(n, 1 / n)
        chances[variables] = 1 / (k + 1)
        return ExampleOracle(ProductDistribution(n, chances), Disjunction(variables.tolist()), rng)

    learn = learner(n, k)
    results = [learn(problem(epsilon, run.rng), epsilon, delta) for epsilon in epsilons]
    return [
        frequency_test(run, "The error is rarely above epsilon", learn, problem, epsilons, delta, runs),
        Comparison(
            "The hypothesis is short",
            "epsilon",
            "variables",
            epsilons,
            [len(result.hypothesis.positive) for result in results],
            [max(1, math.ceil(k * math.log(result.draws))) for result in results],
        ),
    ]


@experiment("dnf-through-cnf", "PAC-9")
def dnf_through_cnf(
    run: Run,
    *,
    convert: Callable[[DNF], CNF] = DNF.to_cnf,
    learner: Factory = ConsistentLearner,
    n: int = 6,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05),
    delta: float = 0.05,
    runs: int = 50,
) -> list[Comparison]:
    """Rewrite random 3-term DNFs as 3-CNFs, and learn them by eliminating clauses."""

    def random_dnf(variables: int, rng: np.random.Generator) -> DNF:
        roles = rng.integers(4, size=(3, variables))
        return DNF([Conjunction(*(np.flatnonzero(row == role).tolist() for role in (0, 1))) for row in roles])

    def problem(_epsilon: float, rng: np.random.Generator) -> ExampleOracle:
        return ExampleOracle(ProductDistribution(n), random_dnf(n, rng), rng)

    sizes, differing = range(1, n + 1), []
    for variables in sizes:
        cube, formulas = boolean_cube(variables), [random_dnf(variables, run.rng) for _ in range(runs)]
        differing.append(sum(not np.array_equal(f.predict(cube), convert(f).predict(cube)) for f in formulas))
    return [
        Comparison(
            "Both forms have one truth table", "variables", "formulas that differ", sizes, differing, [0] * n, "equal"
        ),
        frequency_test(run, "The 3-CNF rarely errs above epsilon", learner(CNFs(n, 3)), problem, epsilons, delta, runs),
    ]
