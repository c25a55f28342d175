"""Experiments on shattering and growth."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from paclearn import bounds
from paclearn.concepts import (
    AxisParallelEllipses,
    CentredDiscs,
    Discs,
    DiscsAndComplements,
    Disjunctions,
    Ellipses,
    FiniteClass,
    Halfspaces,
    Inseparable,
    Intervals,
    Parities,
    Polynomials,
    Sines,
    Thresholds,
    boolean_cube,
    count_errors,
    labellings,
    shatter,
)
from paclearn.concepts.protocols import Labels, Points
from paclearn.dimension import growth_function, vc_dimension
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.online import doubling_instance


@experiment("vc-dimensions", "VC-1")
def dimensions(run: Run, *, calculator: Factory = vc_dimension, points: int = 8, n: int = 4) -> list[Comparison]:
    """Tabulate well-known classes on a finite domain, and search it for the largest shattered set."""
    line, cube = run.rng.permutation(points), boolean_cube(n)
    cases: dict[str, tuple[Any, int]] = {
        "thresholds": (list(labellings(Thresholds(), line)), 1),
        **{f"{k} interval{'s' * (k > 1)}": (list(labellings(Intervals(k), line)), 2 * k) for k in (1, 2, 3)},
        "monotone ORs": (FiniteClass.tabulate(Disjunctions(n, monotone=True), cube).matrix, n),
        "parities": (FiniteClass.tabulate(Parities(n), cube).matrix, n),
        "all subsets": (boolean_cube(points), points),
    }
    found = [calculator(np.array(matrix)).lower for matrix, _ in cases.values()]
    expected = [min(dimension, np.shape(matrix)[1]) for matrix, dimension in cases.values()]
    return [
        Comparison("The search finds the known values", "class", "VC dimension", list(cases), found, expected, "equal")
    ]


@experiment("growth-functions", "VC-2")
def growth(run: Run, *, halfspaces: Factory = Halfspaces, most: int = 7) -> list[Comparison]:
    """Count the labellings that each class gives to random points, and compare with its formula."""
    sizes, points = range(1, most + 1), run.rng.normal(size=(most, 2))
    cases = [("Thresholds", Thresholds(), 1), ("Intervals", Intervals(), 1), ("Halfplanes", halfspaces(2), 2)]
    return [
        Comparison(
            f"{name} meet their formula",
            "points",
            "labellings",
            sizes,
            [len(labellings(concepts, points[:m, :n])) for m in sizes],
            [concepts.growth(m) for m in sizes],
            "equal",
        )
        for name, concepts, n in cases
    ]


@experiment("sauer-lemma", "VC-3")
def sauer_lemma(run: Run, *, bound: Factory = bounds.sauer, points: int = 10, d: int = 3) -> list[Comparison]:
    """Set the growth of a random class, and of the subsets of at most d points, beside Sauer's bound."""
    subsets, sizes = boolean_cube(points), range(1, points + 1)
    small = subsets[subsets.sum(axis=1) <= d]
    random = run.rng.random((60, points)) < 0.2
    dimension = vc_dimension(random).upper
    return [
        Comparison(
            f"A random class of VC dimension {dimension} stays within it",
            "points",
            "labellings",
            sizes,
            [growth_function(random, m) for m in sizes],
            [bound(dimension, m) for m in sizes],
            log_y=True,
        ),
        Comparison(
            f"Subsets of at most {d} points reach it",
            "points",
            "labellings",
            sizes,
            [growth_function(small, m) for m in sizes],
            [bound(d, m) for m in sizes],
            "equal",
            log_y=True,
        ),
    ]


@experiment("feature-maps", "VC-5")
def feature_maps(
    run: Run, *, polynomials: Factory = Polynomials, degrees: Sequence[int] = (1, 2, 3), runs: int = 20
) -> list[Comparison]:
    """Give random labels to D well-placed points in the plane; on D + 1 points, find labels that nothing gives."""
    classes = [polynomials(2, degree) for degree in degrees]
    fitted, refuted = [0] * len(degrees), [0] * len(degrees)
    for i, (degree, concepts) in enumerate(zip(degrees, classes, strict=True)):
        shattered = Polynomials(2, degree).shattered_points()
        for _ in range(runs):
            fitted[i] += _fits(concepts, shattered, run.rng.integers(2, size=len(shattered)))
            points = run.rng.normal(size=(math.comb(2 + degree, 2) + 1, 2))
            refuted[i] += concepts.consistent(points, Polynomials(2, degree).unrealisable_labelling(points)) is None
    every = [runs] * len(degrees)
    return [
        Comparison("D points take any labels", "degree", "labellings realised", degrees, fitted, every, "equal"),
        Comparison("D + 1 points never do", "degree", "point sets refuted", degrees, refuted, every, "equal"),
    ]


@experiment("discs-and-ellipses", "VC-6")
def discs_and_ellipses(run: Run, *, ellipses: Factory = Ellipses, runs: int = 3) -> list[Comparison]:
    """Shatter each class's witness set, then try to shatter one point more."""
    classes = [CentredDiscs(), Discs(), DiscsAndComplements(), AxisParallelEllipses(), ellipses()]
    names = ["centred discs", "discs", "discs and complements", "axis-parallel ellipses", "ellipses"]
    known = [1, 3, 4, 4, 5]
    sizes = [len(c.shattered_points()) * bool(shatter(c, c.shattered_points())) for c in classes]
    larger = [
        sum(bool(shatter(c, run.rng.normal(size=(d + 1, 2)))) for _ in range(runs))
        for c, d in zip(classes, known, strict=True)
    ]
    return [
        Comparison("Each shatters its witness set", "class", "points shattered", names, sizes, known, "equal"),
        Comparison("None shatters a point more", "class", "random sets shattered", names, larger, [0] * 5, "equal"),
    ]


@experiment("sine-class", "VC-7")
def sine_class(
    run: Run, *, sines: Factory = Sines, sizes: Sequence[int] = (5, 10, 20, 50, 100), runs: int = 30
) -> list[Comparison]:
    """Give random labels to 1/10, 1/100, ..., and write down the one frequency that realises them all."""
    concepts, realised = sines(), []
    for m in sizes:
        points, rows = concepts.shattered_points(m), run.rng.integers(2, size=(runs, m))
        realised.append(sum(count_errors(concepts.witness(labels), points, labels) == 0 for labels in rows))
    title = "One parameter fits any labels"
    return [Comparison(title, "points", "labellings realised", sizes, realised, [runs] * len(sizes), "equal")]


@experiment("halfspaces-by-lp", "VC-8")
def halfspaces_by_lp(
    run: Run, *, halfspaces: Factory = Halfspaces, sizes: Sequence[int] = (4, 8, 12, 16, 32), runs: int = 20
) -> list[Comparison]:
    """Separate or refute random samples in R^5 and check each answer in fractions; then solve an exponential trap."""

    def proved(points: Points, labels: Labels) -> bool:
        answer = halfspaces(points.shape[1]).separate(points, labels)
        exact = np.array([[*map(Fraction, row), 1] for row in points.tolist()]) * np.where(labels == 1, 1, -1)[:, None]
        if isinstance(answer, Inseparable):
            return min(answer.shares) >= 0 and sum(answer.shares) == 1 and not (np.array(answer.shares) @ exact).any()
        return bool((exact @ np.array([*map(Fraction, answer.weights), Fraction(answer.bias)]) > 0).all())

    checked = [
        sum(proved(run.rng.normal(size=(m, 5)), run.rng.integers(2, size=m)) for _ in range(runs)) for m in sizes
    ]
    lengths = [5, 10, 20, 40]
    solved = [n * _fits(halfspaces(n, through_origin=True), *doubling_instance(n)) for n in lengths]
    return [
        Comparison(
            "Every answer is a proof", "examples", "answers that check", sizes, checked, [runs] * len(sizes), "equal"
        ),
        Comparison("Margins of 2^-n are no obstacle", "n", "examples fitted", lengths, solved, lengths, "equal"),
    ]


def _fits(concepts: Any, points: Points, labels: Labels) -> bool:
    member = concepts.consistent(points, labels)
    return member is not None and count_errors(member, points, labels) == 0
