"""Mistake bounds for Boolean and finite classes."""

import math
from functools import partial

import numpy as np

from paclearn.concepts import Conjunction, DecisionList, FiniteClass, OnlineLearner, boolean_cube
from paclearn.concepts.protocols import Labels, Points
from paclearn.dimension import littlestone_dimension, vc_dimension
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.online import (
    CoinAdversary,
    ConjunctionLearner,
    Conservative,
    ContradictingAdversary,
    DecisionListLearner,
    DisjunctionLearner,
    FixedAdversary,
    Halving,
    Memorizer,
    OptimalAdversary,
    RandomizedHalving,
    StandardOptimal,
    expected_halving_mistakes,
    list_to_halfspace,
    play,
    worst_case,
)

_LOG_RARITY = math.log(1e8)  # A sampled mean strays past its allowance with probability under 1e-8.


def hunt(learner: OnlineLearner, points: Points, labels: Labels, most: float) -> int:
    """Show the learner examples that it gets wrong, until there are none or it has made more than `most` mistakes."""
    mistakes = right_in_a_row = row = 0
    while right_in_a_row < len(points) and mistakes <= most:
        right_in_a_row += 1
        if learner.predict_one(points[row]) != labels[row]:
            learner.learn_one(points[row], int(labels[row]))
            mistakes, right_in_a_row = mistakes + 1, 0
        row = (row + 1) % len(points)
    return mistakes


def _allowance(width: float, trials: int) -> float:
    return width * math.sqrt(_LOG_RARITY / (2 * trials))


@experiment("mistake-bound-game", "ON-1")
def mistake_bound_game(run: Run, *, learner: Factory = Memorizer, most: int = 5) -> list[Comparison]:
    """Try every adversary against a learner that only memorises, where any labelling of N points may be the target."""
    sizes = list(range(1, most + 1))
    worst = [worst_case(learner(n), boolean_cube(n), most=n + 1) for n in sizes]
    return [Comparison("A memoriser errs once on each point", "points", "worst case", sizes, worst, sizes, "equal")]


@experiment("elimination", "ON-2")
def elimination(
    run: Run, *, conjunctions: Factory = ConjunctionLearner, disjunctions: Factory = DisjunctionLearner, most: int = 12
) -> list[Comparison]:
    """Show elimination the sequences that make it strike out as little as possible, and then random targets."""
    sizes = list(range(2, most + 1, 2))
    ors, ands, random = [], [], []
    for n in sizes:
        ors.append(hunt(disjunctions(n, monotone=True), np.eye(n, dtype=int), np.zeros(n), n))
        ands.append(hunt(conjunctions(n), np.eye(n + 1, n, -1, dtype=int), np.ones(n + 1), n + 1))
        points, (first, second) = run.rng.integers(2, size=(200, n)), run.rng.permutation(n)[:2]
        random.append(hunt(conjunctions(n), points, Conjunction([first], [second]).predict(points), n + 1))
    limits = [n + 1 for n in sizes]
    return [
        Comparison("A monotone OR can cost n mistakes", "variables", "mistakes", sizes, ors, sizes, "equal"),
        Comparison("An AND can cost n + 1", "variables", "mistakes", sizes, ands, limits, "equal"),
        Comparison("A random AND costs no more", "variables", "mistakes", sizes, random, limits),
    ]


@experiment("halving", "ON-3")
def halving(run: Run, *, learner: Factory = Halving, points: int = 5) -> list[Comparison]:
    """Find the exact worst case of a learner on singletons, and on random classes of growing size."""
    cube, sizes = boolean_cube(points), [2**power for power in range(1, points + 1)]
    classes = [FiniteClass(run.rng.permutation(cube)[:size]) for size in sizes]
    worst = [worst_case(learner(c), c, most=points + 1) for c in classes]
    counts = list(range(2, points + 3))
    lone = [worst_case(learner(c), c, most=points + 1) for c in (FiniteClass(np.eye(n)) for n in counts)]
    floors = [[math.floor(math.log2(size)) for size in group] for group in (sizes, counts)]
    return [
        Comparison("At most lg |C| mistakes", "concepts", "worst case", sizes, worst, floors[0], log_x=True),
        Comparison("Singletons are no harder", "concepts", "worst case", counts, lone, floors[1]),
    ]


def _singleton_mistakes(learner: Factory, sizes: list[int], rng: np.random.Generator) -> list[int]:
    return [play(learner(np.eye(n), rng), FixedAdversary(range(n), np.eye(n)[-1])).mistakes for n in sizes]


@experiment("randomized-halving", "ON-4")
def randomized_halving(run: Run, *, learner: Factory = RandomizedHalving, trials: int = 400) -> list[Comparison]:
    """Show the singletons in order, with the target last. This meets the bound 1/2 + ... + 1/|C| exactly."""
    sizes = [2, 4, 8, 16]
    harmonic = [sum(1 / i for i in range(2, n + 1)) for n in sizes]
    exact = [float(expected_halving_mistakes(np.eye(n), range(n), np.eye(n)[-1])) for n in sizes]
    means = np.mean(run.repeat(partial(_singleton_mistakes, learner, sizes), trials), axis=0).tolist()
    limits = [h + _allowance(n - 1, trials) for h, n in zip(harmonic, sizes, strict=True)]
    return [
        Comparison("The expectation is a harmonic sum", "concepts", "mistakes", sizes, exact, harmonic, "equal"),
        Comparison("Real runs agree, up to sampling error", "concepts", "mean mistakes", sizes, means, limits),
    ]


@experiment("online-decision-lists", "ON-5", "ON-6")
def online_decision_lists(
    run: Run, *, learner: Factory = DecisionListLearner, convert: Factory = list_to_halfspace, n: int = 7
) -> list[Comparison]:
    """Learn random decision lists from examples chosen to hurt, and rewrite each list as a threshold function."""
    cube, lengths = run.rng.permutation(boolean_cube(n)), list(range(1, n + 1))
    mistakes, agreeing, limits = [], [], [(4 * n + 2) * (r + 1) for r in lengths]
    for r, limit in zip(lengths, limits, strict=True):
        tests = [Conjunction([j]) if run.rng.integers(2) else Conjunction([], [j]) for j in run.rng.permutation(n)[:r]]
        target = DecisionList([(test, i % 2) for i, test in enumerate(tests)], r % 2)
        mistakes.append(hunt(learner(n), cube, target.predict(cube), limit))
        agreeing.append(int((convert(target, n).predict(cube) == target.predict(cube)).sum()))
    return [
        Comparison("At most (4n + 2)(r + 1) mistakes", "rules", "mistakes", lengths, mistakes, limits),
        Comparison("The halfspace is the list", "rules", "points that agree", lengths, agreeing, [2**n] * n, "equal"),
    ]


@experiment("conservative", "ON-7")
def conservative(run: Run, *, wrapper: Factory = Conservative, points: int = 40) -> list[Comparison]:
    """Wrap Halving, which normally changes on correct rounds too, and watch the hypotheses that it goes through."""
    sizes, mistakes, silent = [4, 16, 64, 256], [], []
    for size in sizes:
        concepts = FiniteClass(run.rng.integers(2, size=(size, points)))
        learner, wrong, changes = wrapper(Halving(concepts)), 0, 0
        before = [learner.predict_one(x) for x in range(points)]
        for point, label in enumerate(concepts.matrix[0].astype(int).tolist()):
            learner.learn_one(point, label)
            after = [learner.predict_one(x) for x in range(points)]
            wrong, changes = wrong + (before[point] != label), changes + (before[point] == label and after != before)
            before = after
        mistakes.append(wrong)
        silent.append(changes)
    return [
        Comparison("The bound is kept", "concepts", "mistakes", sizes, mistakes, np.log2(sizes).tolist(), log_x=True),
        Comparison("Correct rounds change nothing", "concepts", "changes", sizes, silent, [0] * 4, "equal", log_x=True),
    ]


def _named_classes() -> dict[str, FiniteClass]:
    starts, places = np.arange(-2, 14)[:, None], np.arange(1, 17)
    return {
        "singletons": FiniteClass(np.eye(6)),
        "thresholds": FiniteClass(np.tri(8, 7, -1)),
        "windows": FiniteClass((starts <= places) & (places <= starts + 3)),
        "all subsets": FiniteClass(boolean_cube(4)),
    }


def _coin_mistakes(learner: Factory, cases: list[tuple[FiniteClass, list[int]]], rng: np.random.Generator) -> list[int]:
    return [play(learner(c), CoinAdversary(points, rng), c).mistakes for c, points in cases]


@experiment("shattered-mistakes", "ON-16")
def shattered_mistakes(
    run: Run, *, learner: Factory = Halving, adversary: Factory = ContradictingAdversary, trials: int = 400
) -> list[Comparison]:
    """Show a shattered set, and label it against the learner or by a coin. No learner escapes."""
    classes = _named_classes()
    cases = [(c, list(vc_dimension(c.matrix).witness)) for c in classes.values()]
    names, dimensions = list(classes), [len(points) for _, points in cases]
    forced = [play(learner(c), adversary(points), c).mistakes for c, points in cases]
    means = np.mean(run.repeat(partial(_coin_mistakes, learner, cases), trials), axis=0).tolist()
    halves = [d / 2 - _allowance(d, trials) for d in dimensions]
    littlestone = [littlestone_dimension(c.matrix) for c in classes.values()]
    return [
        Comparison("Contradiction forces d mistakes", "class", "mistakes", names, forced, dimensions, "at least"),
        Comparison("A coin forces d/2, up to sampling error", "class", "mean", names, means, halves, "at least"),
        Comparison("The VC dimension is at most Littlestone's", "class", "dimension", names, dimensions, littlestone),
    ]


@experiment("standard-optimal", "ON-17")
def standard_optimal(run: Run, *, learner: Factory = StandardOptimal, n_random: int = 3) -> list[Comparison]:
    """The optimal adversary forces Ldim mistakes, and no adversary gets more from the optimal learner."""
    classes = {name: c for name, c in _named_classes().items() if name != "windows"}
    classes |= {f"random {i + 1}": FiniteClass(run.rng.random((10, 6)) < 0.3) for i in range(n_random)}
    names, depths = list(classes), [littlestone_dimension(c.matrix) for c in classes.values()]
    forced = [play(learner(c), OptimalAdversary(c), c).mistakes for c in classes.values()]
    worst = [worst_case(learner(c), c, most=8) for c in classes.values()]
    return [
        Comparison("The adversary forces Ldim", "class", "mistakes", names, forced, depths, "at least"),
        Comparison("The learner concedes no more", "class", "worst case", names, worst, depths),
    ]
