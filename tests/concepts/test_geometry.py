import math
from fractions import Fraction

import numpy as np
import pytest

from paclearn.concepts import (
    AxisParallelEllipses,
    Box,
    Boxes,
    CentredDiscs,
    Conic,
    Discs,
    DiscsAndComplements,
    Ellipses,
    FiniteSet,
    FiniteSets,
    Halfspaces,
    Intervals,
    IntervalUnion,
    Polynomials,
    SearchExhausted,
    Sine,
    Sines,
    Thresholds,
    boolean_cube,
    count_errors,
    labellings,
    shatter,
)

DIMENSIONS = [
    (Thresholds(), 1),
    (Intervals(), 2),
    (Intervals(3), 6),
    (Boxes(2), 4),
    (Boxes(3), 6),
    (CentredDiscs(), 1),
    (Discs(), 3),
    (DiscsAndComplements(), 4),
    (AxisParallelEllipses(), 4),
    (Ellipses(), 5),
]


@pytest.mark.parametrize(("concepts", "d"), DIMENSIONS, ids=str)
def test_the_witness_set_is_shattered_and_no_more(concepts, d):
    points = concepts.shattered_points()
    result = shatter(concepts, points)
    assert (bool(result), concepts.vc_dimension, len(result.witnesses)) == (True, d, 2**d)
    assert all(tuple(member.predict(points)) == labels for labels, member in result.witnesses.items())
    larger = np.vstack([points, np.full(points.shape[1], 7.5)])
    assert concepts.consistent(larger, shatter(concepts, larger).missing) is None


def test_witnesses_have_the_shape_of_their_class():
    def members(concepts):
        return shatter(concepts, concepts.shattered_points()).witnesses.values()

    assert all(m.is_ellipse and (m.xx, m.xy, m.x, m.y) == (m.yy, 0, 0, 0) for m in members(CentredDiscs()))
    assert all(m.is_ellipse and (m.xx, m.xy) == (m.yy, 0) for m in members(Discs()))
    assert all(m.xx == m.yy != 0 == m.xy for m in members(DiscsAndComplements()))
    assert all(m.is_ellipse and m.xy == 0 for m in members(AxisParallelEllipses()))
    assert all(m.is_ellipse for m in members(Ellipses()))


def test_a_regular_pentagon_is_shattered_by_ellipses():
    angles = 2 * np.pi * np.arange(5) / 5
    assert shatter(Ellipses(), np.column_stack([np.cos(angles), np.sin(angles)]))


@pytest.mark.parametrize("direction", [(1, 0), (3, 7), (-355, 113)])
def test_a_hyperbola_is_not_taken_for_an_ellipse(direction):
    line = np.outer([0, 1, 2], direction)
    assert Polynomials(2, 2).consistent(line, [1, 0, 1]) is not None
    assert Ellipses().consistent(line, [1, 0, 1]) is None


def test_a_thin_slanted_ellipse_is_found():
    points, labels = [[0, 0], [700, 300], [350, 150.001], [350, 149.999]], [1, 1, 0, 0]
    found = Ellipses().consistent(points, labels)
    assert found.is_ellipse
    assert count_errors(found, points, labels) == 0
    assert AxisParallelEllipses().consistent(points, labels) is None


def test_a_small_disc_far_from_the_origin():
    points = np.random.default_rng(0).uniform(-2, 2, (60, 2)) + 1e8
    labels = Conic.disc((1e8, 1e8), 1).predict(points)
    assert np.array_equal(labels, np.hypot(*(points - 1e8).T) <= 1)
    assert count_errors(Discs().consistent(points, labels), points, labels) == 0


def test_the_box_is_the_smallest_and_may_be_empty():
    assert Boxes(2).consistent([[1, 5], [3, 2], [0, 0]], [1, 1, 0]) == Box([1, 2], [3, 5])
    assert Boxes(2).consistent([[1, 5], [3, 2], [3, 5]], [1, 1, 0]) is None
    assert str(Boxes(2).consistent([[1, 5]], [0])) == "FALSE"


def test_overlapping_intervals_are_closed_and_joined():
    union = IntervalUnion([(4, 4), (0, 3), (1, 2), (9, 8)])
    assert union.predict([-1, 0, 2.5, 3, 3.5, 4, 8.5]).tolist() == [0, 1, 1, 1, 0, 1, 0]


@pytest.mark.parametrize("m", range(7))
def test_growth_on_the_line(m):
    assert len(labellings(Thresholds(), np.arange(m))) == Thresholds().growth(m) == m + 1
    assert len(labellings(Intervals(), np.arange(m))) == Intervals().growth(m) == 1 + m + math.comb(m, 2)


@pytest.mark.parametrize("k", [None, 0, 1, 2, 3])
def test_erm_on_the_line_matches_brute_force(k):
    rng, table = np.random.default_rng(0), boolean_cube(9)
    steps = np.diff(table, prepend=0)
    table = table[(steps >= 0).all(axis=1) if k is None else (steps == 1).sum(axis=1) <= k]
    for m in rng.integers(30, size=150):
        points, labels = rng.integers(9, size=m), rng.integers(2, size=m)
        found = (Thresholds() if k is None else Intervals(k)).erm(points, labels)
        assert count_errors(found, points, labels) == (table[:, points] != labels).sum(axis=1).min()
        assert len(found.intervals) <= (1 if k is None else k)


@pytest.mark.parametrize("concepts", [Halfspaces(2), Halfspaces(2, True), Boxes(2), Discs(), Ellipses()], ids=str)
def test_erm_in_the_plane_matches_brute_force(concepts):
    rng = np.random.default_rng(0)
    domain = np.array([[0, 0], [1, 0], [2, 0], [0, 2], [1, 1], [-1, 1], [2, 3]])
    table = np.array(list(labellings(concepts, domain)))
    for _ in range(8):
        rows, labels = rng.integers(7, size=15), rng.integers(2, size=15)
        found = concepts.minimise(domain[rows], labels)
        fewest = (table[:, rows] != labels).sum(axis=1).min()
        assert count_errors(found.hypothesis, domain[rows], labels) == found.errors == found.lower == fewest


def test_exact_minimisation_assumes_no_margin():
    points = np.array([0, 1e-13, 2e-13, 3e-13, 1, 1, 1, 2])
    assert Halfspaces(1).minimise(points, [0, 0, 1, 1, 1, 1, 1, 0]).errors == 1


@pytest.mark.parametrize("concepts", [Halfspaces(2), Boxes(2)], ids=str)
def test_with_no_time_the_answer_is_good_and_claims_only_what_is_proved(concepts):
    rng = np.random.default_rng(0)
    points, flipped = rng.normal(size=(400, 2)), rng.random(400) < 0.1
    labels = (points[:, 0] > 0.2) ^ flipped
    found = concepts.minimise(points, labels, time_limit=0)
    assert not found.exact
    assert found.lower < found.errors == count_errors(found.hypothesis, points, labels) <= flipped.sum() + 4


def test_sines_give_any_labels():
    rows = [*boolean_cube(10), *boolean_cube(3), *np.random.default_rng(0).integers(2, size=(30, 50))]
    for labels in rows:
        assert np.array_equal(Sines().witness(labels).predict(Sines().shattered_points(len(labels))), labels)
    assert Sines().witness([-1, 1, -1]) == Sine(1011)


def test_a_sine_agrees_with_floating_point_away_from_its_zeros():
    points = np.random.default_rng(0).uniform(-5, 5, 100)
    assert np.array_equal(Sine(2.5).predict(points), np.sin(2.5 * np.pi * points) >= 0)


def test_the_search_for_a_sine_is_complete():
    points = np.array([0, 1, 2, -3, Fraction(3, 2)], dtype=object)
    on_a_fine_grid = {tuple(Sine(Fraction(i, 60)).predict(points)) for i in range(240)}
    assert set(labellings(Sines(), points)) == on_a_fine_grid
    assert shatter(Sines(), Sines().shattered_points(6))
    with pytest.raises(SearchExhausted):
        Sines().consistent([0.3, 0.7], [0, 1], time_limit=0)


def test_finite_sets_memorise():
    assert FiniteSets().consistent([5, -2, 7], [1, 1, 0]) == FiniteSet([-2, 5])
    assert FiniteSets().consistent([5, 5], [1, 0]) is None
    assert FiniteSets().erm([5, 5, 5, 6, 6, 6], [1, 1, 0, 1, 0, 0]) == FiniteSet([5])
