import math
from fractions import Fraction

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import (
    FeatureHalfspace,
    FeatureHalfspaces,
    Halfspace,
    Halfspaces,
    Inseparable,
    Monomials,
    Polynomials,
    boolean_cube,
    count_errors,
    labellings,
    shatter,
)
from paclearn.concepts.inequalities import System
from paclearn.online import doubling_instance


def check_proof(concepts, points, labels):
    """Recheck either answer in fractions, and say which it was."""
    answer = concepts.separate(points, labels)
    rows = np.array([[*map(Fraction, row), int(not concepts.through_origin)] for row in np.asarray(points).tolist()])
    if isinstance(answer, Inseparable):
        shares, signs = np.array(answer.shares), np.where(labels, 1, -1)
        assert (shares >= 0).all()
        assert shares.sum() == 1
        assert not ((shares * signs) @ rows).any()
        assert shares[signs < 0].sum() > 0  # Only a negative example must lie strictly off the boundary.
        return False
    assert np.array_equal(rows @ [*map(Fraction, answer.weights), Fraction(answer.bias)] >= 0, labels)
    return True


def test_signs_are_exact_where_floats_are_not():
    assert Halfspace([1e16, 1, -1e16], -0.5).predict([[1, 1, 1], [1, 0, 1]]).tolist() == [1, 0]
    assert Halfspace([10**400, -1], -(10**400)).predict([[1, 0], [1, 1]]).tolist() == [1, 0]
    assert Halfspace([1e-200], 0).predict([-1e-320, 0]).tolist() == [0, 1]
    assert Halfspace([1, 1]).predict([[1.7e308, 1.7e308], [-1.7e308, -1.7e308]]).tolist() == [1, 0]
    square = FeatureHalfspace(Monomials(1, 2), [-1, 2 * 10**9, -(10**18)])
    assert square.predict([10**9 - 1, 10**9, 10**9 + 1]).tolist() == [0, 1, 0]
    assert str(Halfspace([2, 0, -0.5], -1)) == "2 x0 - 0.5 x2 - 1 >= 0"


def test_xor_is_refuted_by_equal_shares():
    assert Halfspaces(2).separate(boolean_cube(2), [0, 1, 1, 0]) == Inseparable((Fraction(1, 4),) * 4)


@pytest.mark.parametrize("n", [20, 70])
def test_an_exponentially_small_margin_is_found(n):
    points, labels = doubling_instance(n)
    assert check_proof(Halfspaces(n, through_origin=True), points, labels == 1)


def test_one_unit_in_the_last_place_decides():
    for nudge, separable in [(0.5, False), (math.nextafter(0.5, 1), True)]:
        assert check_proof(Halfspaces(2), [[0, 0], [1, 1], [0.5, nudge]], [1, 1, 0]) == separable


@pytest.mark.parametrize("with_highs", [True, False])
def test_every_answer_on_degenerate_and_badly_scaled_samples_is_a_proof(with_highs, monkeypatch):
    if not with_highs:
        monkeypatch.setattr(System, "_propose", lambda _: (None, np.zeros(0, dtype=int)))
    rng, answers = np.random.default_rng(0), []
    for trial in range(160):
        n, m = rng.integers(1, 5), rng.integers(1, 10)
        points = rng.integers(-1, 2, size=(m, n)) * rng.choice([1, 1, 0.1, 1e-200, 1e150], n) + rng.choice([0, 0, 1e9])
        answers.append(check_proof(Halfspaces(int(n), trial % 2 == 0), points, rng.integers(2, size=m)))
    assert 40 < sum(answers) < 120


def with_dependent_columns(rng, m):
    prices = rng.integers(1000, size=(m, 8)) / 100
    return np.column_stack([prices, prices[:, :3].sum(axis=1), np.eye(3)[rng.integers(3, size=m)], np.zeros(m)])


def test_one_hot_columns_and_totals_are_refuted_without_integer_pivoting(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.delattr(System, "_pivot")
    assert Halfspaces(13).consistent(with_dependent_columns(rng, 500), rng.integers(2, size=500)) is None


def test_answers_with_dependent_columns_are_proofs():
    rng = np.random.default_rng(0)
    answers = [
        check_proof(Halfspaces(13), with_dependent_columns(rng, m), rng.integers(2, size=m)) for m in range(20, 36)
    ]
    assert 0 < sum(answers) < len(answers)


def test_many_rows_far_from_the_origin():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(5000, 8))
    labels = points @ rng.normal(size=8) > 0.3
    assert count_errors(Halfspaces(8).consistent(points + 1e6, labels), points + 1e6, labels) == 0
    labels[np.abs(points).sum(axis=1).argsort()[:30]] ^= True
    assert Halfspaces(8).consistent(points + 1e6, labels) is None


@pytest.mark.parametrize(("n", "count"), [(1, 4), (2, 14), (3, 104)])
def test_threshold_functions_of_the_cube(n, count):
    assert len(labellings(Halfspaces(n), boolean_cube(n))) == count


@pytest.mark.parametrize(("m", "count"), [(3, 8), (4, 14), (5, 22)])
def test_growth_in_the_plane(m, count):
    parabola = np.array([[x, x * x] for x in range(m)])
    assert len(labellings(Halfspaces(2), parabola)) == Halfspaces(2).growth(m) == count
    assert (
        len(labellings(Halfspaces(2, True), np.array([[1, x] for x in range(m)])))
        == Halfspaces(2, True).growth(m)
        == 2 * m
    )


@pytest.mark.parametrize(
    ("concepts", "d"),
    [
        (Halfspaces(3), 4),
        (Halfspaces(3, True), 3),
        (Polynomials(2, 1), 3),
        (Polynomials(2, 2), 6),
        (Polynomials(2, 3), 10),
    ],
)
def test_d_points_are_shattered_and_one_more_is_not(concepts, d):
    rng, shattered = np.random.default_rng(0), concepts.shattered_points()
    assert concepts.vc_dimension == len(shattered) == d
    assert shatter(concepts, shattered[:6])
    with pytest.raises(InputError, match="independent"):
        concepts.unrealisable_labelling(shattered)
    for points in (rng.normal(size=(d + 1, concepts.n)), rng.integers(2, size=(d + 3, concepts.n))):
        assert concepts.consistent(points, concepts.unrealisable_labelling(points)) is None


def test_a_users_feature_map():
    concepts = FeatureHalfspaces(1, lambda x: np.column_stack([np.cos(x), np.sin(x)]), 2)
    points = np.linspace(0, 20, 50)
    labels = np.sin(points + 1) >= 0
    assert count_errors(concepts.consistent(points, labels), points, labels) == 0
    assert concepts.consistent(points, points > 10) is None


def test_missing_values_are_refused_by_column():
    with pytest.raises(InputError, match="column 1 has missing"):
        Halfspaces(2).consistent([[0, np.nan]], [1])
