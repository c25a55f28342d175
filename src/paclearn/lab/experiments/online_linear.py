"""Mistake bounds for the Perceptron and Winnow."""

import math

import numpy as np

from paclearn.concepts import Halfspaces, boolean_cube, count_errors
from paclearn.concepts.protocols import Labels, Points
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.lab.experiments.online import hunt
from paclearn.online import (
    BalancedWinnow,
    ConjunctionKernel,
    FixedAdversary,
    KernelPerceptron,
    Perceptron,
    Winnow,
    attribute_errors,
    balanced_winnow_bound,
    comparison_instance,
    doubling_instance,
    hinge_bound,
    perceptron_bound,
    play,
    winnow_bound,
)


def _sphere(rng: np.random.Generator, count: int, dimension: int) -> Points:
    points = rng.normal(size=(count, dimension))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@experiment("perceptron", "ON-8")
def perceptron(run: Run, *, learner: Factory = Perceptron, dimension: int = 10) -> list[Comparison]:
    """Cycle through separable points of the unit sphere at several margins, and then meet the bound exactly."""
    margins, axis, mistakes, limits = [0.4, 0.2, 0.1, 0.05], np.eye(dimension)[0], [], []
    for margin in margins:
        labels = run.rng.integers(2, size=150)
        around = _sphere(run.rng, 150, dimension - 1) * math.sqrt(1 - margin**2)
        points = np.column_stack([margin * (2 * labels - 1), around])
        limits.append(perceptron_bound(points, labels, axis))
        mistakes.append(hunt(learner(), points, labels, limits[-1]))
    sizes = [2, 4, 8, 16]
    tight = [hunt(learner(), np.eye(n), np.zeros(n), n) for n in sizes]
    reached = [perceptron_bound(np.eye(n), np.zeros(n), -np.ones(n)) for n in sizes]
    return [
        Comparison("At most (R/margin)^2 mistakes", "margin", "mistakes", margins, mistakes, limits, log_y=True),
        Comparison("Unit vectors reach the bound", "dimension", "mistakes", sizes, tight, reached, "equal"),
    ]


def _updates_to_fit(learner: Factory, points: Points, labels: Labels) -> int:
    model, before = learner(), -1
    repeats = max(1, 1000 // len(points))
    cycles = np.tile(points, (repeats, 1)), np.tile(labels, repeats)
    while model.updates_ != before and model.updates_ < 10**6:
        before = model.updates_
        model.partial_fit(*cycles)
    return model.updates_


@experiment("slow-perceptron", "ON-9")
def slow_perceptron(run: Run, *, learner: Factory = Perceptron, most: int = 9) -> list[Comparison]:
    """Race the Perceptron against linear programming on tiny samples that need exponentially large weights."""
    sizes, bits = list(range(1, most + 1)), list(range(1, min(most, 6) + 1))
    samples = [doubling_instance(n) for n in sizes]
    updates = [_updates_to_fit(learner, *sample) for sample in samples]
    compared = [_updates_to_fit(learner, *comparison_instance(n)) for n in bits]
    solved = [Halfspaces(len(points), through_origin=True).consistent(points, labels) for points, labels in samples]
    errors = [math.nan if h is None else count_errors(h, *sample) for h, sample in zip(solved, samples, strict=True)]
    exact, least = [(4**n - 1) // 3 for n in sizes], [2 ** (n - 1) for n in bits]
    return [
        Comparison("n points take (4^n - 1)/3 updates", "n", "updates", sizes, updates, exact, "equal", log_y=True),
        Comparison(
            "Comparing n-bit numbers takes 2^(n-1)", "n", "updates", bits, compared, least, "at least", log_y=True
        ),
        Comparison("One linear program fits the n points", "n", "errors", sizes, errors, [0] * most, "equal"),
    ]


@experiment("kernel-perceptron", "ON-10")
def kernel_perceptron(run: Run, *, learner: Factory = KernelPerceptron, most: int = 5) -> list[Comparison]:
    """Learn parity with the kernel 2^<x, z>, beside a plain Perceptron that is given all 2^n conjunctions."""
    sizes, dual, primal, limits = list(range(2, most + 1)), [], [], []
    for n in sizes:
        points, subsets = run.rng.permutation(boolean_cube(n)), boolean_cube(n)
        expanded, labels = np.asarray((points[:, None] >= subsets).all(axis=2)), points.sum(axis=1) % 2
        limits.append(perceptron_bound(expanded, labels, -((-2.0) ** subsets.sum(axis=1))))
        dual.append(hunt(learner(ConjunctionKernel()), points, labels, min(limits[-1], 2000)))
        primal.append(hunt(Perceptron(), expanded, labels, min(limits[-1], 2000)))
    return [
        Comparison("The kernel repeats the expansion", "variables", "mistakes", sizes, dual, primal, "equal"),
        Comparison("The bound holds in feature space", "variables", "mistakes", sizes, dual, limits, log_y=True),
    ]


def _disjunction_sample(rng: np.random.Generator, count: int, n: int, k: int) -> tuple[Points, Labels]:
    points = rng.random((count, n)) < 0.7 / k
    return points, points[:, :k].any(axis=1).astype(int)


@experiment("winnow", "ON-11")
def winnow(run: Run, *, learner: Factory = Winnow, k: int = 3) -> list[Comparison]:
    """Learn an OR of k variables among ever more irrelevant ones. The mistakes grow only with their logarithm."""
    sizes = [16, 64, 256, 1024, 4096]
    limits = [winnow_bound(k, n, eliminate=True) for n in sizes]
    mistakes = [
        hunt(learner(n, eliminate=True), *_disjunction_sample(run.rng, 400, n, k), 2 * limits[-1]) for n in sizes
    ]
    return [Comparison("At most 2k lg n + 1 mistakes", "variables", "mistakes", sizes, mistakes, limits, log_x=True)]


@experiment("noisy-winnow", "ON-12")
def noisy_winnow(run: Run, *, learner: Factory = Winnow, n: int = 64, rounds: int = 1000) -> list[Comparison]:
    """Flip some labels of an OR of two variables. Halving the weights, unlike erasing them, recovers each time."""
    rates, mistakes, limits = [0, 0.01, 0.02, 0.05, 0.1], [], []
    for rate in rates:
        points, labels = _disjunction_sample(run.rng, rounds, n, 2)
        labels ^= run.rng.random(rounds) < rate
        mistakes.append(play(learner(n), FixedAdversary(points, labels)).mistakes)
        limits.append(winnow_bound(2, n, attribute_errors(points, labels, [0, 1])))
    return [Comparison("At most 3(k lg n + A) + 1 mistakes", "labels flipped", "mistakes", rates, mistakes, limits)]


@experiment("balanced-winnow", "ON-13")
def balanced_winnow(run: Run, *, learner: Factory = BalancedWinnow, rounds: int = 600) -> list[Comparison]:
    """Learn the majority of three signed coordinates, whose margin in the 1-norm is 1/3 in any dimension."""
    sizes, mistakes = [10, 100, 1000], []
    for n in sizes:
        points = run.rng.choice([-1.0, 1.0], size=(rounds, n))
        mistakes.append(play(learner(1 / 3), FixedAdversary(points, points[:, :3] @ [1, -1, 1] > 0)).mistakes)
    limits = [balanced_winnow_bound(n, 1 / 3, 1 / 3) for n in sizes]
    return [Comparison("Mistakes grow with ln n", "coordinates", "mistakes", sizes, mistakes, limits, log_x=True)]


@experiment("noisy-perceptron", "ON-18")
def noisy_perceptron(run: Run, *, learner: Factory = Perceptron, rounds: int = 1500) -> list[Comparison]:
    """Flip some labels of a halfspace, and bound the mistakes by the hinge loss of a vector chosen afterwards."""
    rates, mistakes, limits = [0, 0.02, 0.05, 0.1, 0.2], [], []
    for rate in rates:
        points = _sphere(run.rng, rounds, 5)
        labels = (points[:, 0] > 0) ^ (run.rng.random(rounds) < rate)
        mistakes.append(play(learner(), FixedAdversary(points, labels)).mistakes)
        limits.append(hinge_bound(points, labels))
    return [Comparison("At most L + B sqrt(L) + B^2 mistakes", "labels flipped", "mistakes", rates, mistakes, limits)]
