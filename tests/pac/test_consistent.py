import math
from types import SimpleNamespace

import numpy as np
import pytest

from paclearn import bounds
from paclearn._base.errors import InputError
from paclearn.concepts import (
    Box,
    Boxes,
    CNFs,
    Conjunction,
    Conjunctions,
    Constant,
    Disjunction,
    Disjunctions,
    FiniteClass,
    Halfspace,
    Halfspaces,
    Sines,
    Thresholds,
    boolean_cube,
    count_errors,
)
from paclearn.oracles import ExampleOracle, ProductDistribution, TableOracle, UniformBox
from paclearn.pac import AssumptionFailed, ConsistentLearner, SparseDisjunctionLearner, tightest_fit_rows


@pytest.mark.parametrize(
    ("concepts", "rows"),
    [
        (Conjunctions(10), 140),
        (Boxes(2), 176),
        (FiniteClass(boolean_cube(10)[:1000]), 100),
        (Disjunctions(1000, monotone=True), 6962),
        (CNFs(5, 3), math.ceil((130 * math.log(2) + math.log(20)) / 0.1)),
        (Halfspaces(2), 680),
    ],
    ids=str,
)
def test_sample_sizes(concepts, rows):
    assert ConsistentLearner(concepts).rows(0.1, 0.05) == rows


def test_the_bound_by_literals():
    assert tightest_fit_rows(10, 0.1, 0.05) == 1199


@pytest.mark.parametrize(
    ("concepts", "distribution", "target", "theorem"),
    [
        (Conjunctions(10), ProductDistribution(10), Conjunction([1], [4]), "PAC-6"),
        (Boxes(2), UniformBox([0, 0], [1, 1]), Box([0.2, 0.1], [0.7, 0.9]), "PAC-3"),
        (Halfspaces(2), UniformBox([0, 0], [1, 1]), Halfspace([1, -2], 0.3), "VC-4"),
    ],
)
def test_a_call_draws_what_it_says_and_learns(concepts, distribution, target, theorem):
    oracle, learner = ExampleOracle(distribution, target), ConsistentLearner(concepts)
    learned = learner(oracle, 0.1, 0.05)
    assert learned.draws == oracle.draws == learner.rows(0.1, 0.05)
    assert (learned.guarantee.theorem, learned.guarantee.bound, learned.guarantee.delta) == (theorem, 0.1, 0.05)
    assert count_errors(learned, *oracle.draw(2000)) < 200


def test_the_box_lies_inside_the_target():
    box = ConsistentLearner(Boxes(2))(ExampleOracle(UniformBox([0, 0], [1, 1]), Box([0.2, 0.2], [0.7, 0.7])), 0.1, 0.05)
    assert 0.2 <= min(box.hypothesis.low) < max(box.hypothesis.high) <= 0.7


def test_bounds_from_a_fixed_sample():
    def bound(concepts, m):
        return ConsistentLearner(concepts).fit(np.ones((m, concepts.n)), np.ones(m)).guarantee.bound

    assert bound(Conjunctions(10), 140) == pytest.approx(1 - (0.05 / (3**10 + 1)) ** (1 / 140))
    assert bound(Boxes(2), 176) == pytest.approx(4 * (1 - (0.05 / 4) ** (1 / 176)))
    assert bound(Halfspaces(2), 680) == pytest.approx(bounds.vc_upper(0, 680, 3, 0.05))
    assert bound(Boxes(2), 0) == bound(Boxes(2), 3) == bound(Conjunctions(3), 0) == 1


def test_a_guarantee_over_a_table_says_what_it_is_about():
    points = np.arange(1000)
    for replace, words in [(True, "nothing is promised about new rows"), (False, "new rows are drawn")]:
        learned = ConsistentLearner(Thresholds())(TableOracle(points, points > 300, replace=replace), 0.1, 0.05)
        assert words in learned.guarantee.conditions[0]


def test_no_guarantee_without_a_true_fit():
    with pytest.raises(AssumptionFailed, match="no member"):
        ConsistentLearner(Halfspaces(2)).fit(boolean_cube(2), [0, 1, 1, 0])
    with pytest.raises(AssumptionFailed, match="errs on 1"):
        ConsistentLearner(SimpleNamespace(size=2, consistent=lambda *_: Constant(0))).fit([0, 1], [0, 1])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ConsistentLearner(Sines()), "not PAC learnable"),
        (lambda: ConsistentLearner(object()), "vc_dimension"),
        (lambda: ConsistentLearner(Boxes(2)).rows(5, 0.05), "write 5% as 0.05"),
        (lambda: ConsistentLearner(Boxes(2)).fit([[0, 0]], [1], delta=0), "delta"),
        (lambda: ConsistentLearner(Thresholds())(TableOracle([0], [1]), 1e-9, 0.05), "limit is 100,000,000"),
    ],
)
def test_bad_input_names_its_cause(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_the_sparse_sample_size_is_the_least_that_works():
    def enough(m):
        size = sum(math.comb(1000, i) for i in range(max(1, math.ceil(3 * math.log(m))) + 1))
        return 0.1 * m >= math.log(size) + math.log(20)

    assert SparseDisjunctionLearner(1000, 3).rows(0.1, 0.05) == next(filter(enough, range(1, 2000))) == 1025


def test_a_sparse_disjunction_is_found_among_rare_variables():
    chances = np.append([0.3] * 3, [0.001] * 997)
    oracle, learner = (
        ExampleOracle(ProductDistribution(1000, chances), Disjunction([0, 1, 2])),
        SparseDisjunctionLearner(1000, 3),
    )
    assert learner(oracle, 0.1, 0.05).hypothesis == oracle.target
    assert 0.09 < learner.fit(*oracle.draw(1025)).guarantee.bound < 0.1
    assert learner.fit(np.eye(1000)[:2], [0, 0]).hypothesis == Disjunction()


def test_a_cover_longer_than_the_bound_pays_for_is_refused():
    with pytest.raises(AssumptionFailed, match="no OR of 2"):
        SparseDisjunctionLearner(30, 2).fit(np.eye(30), np.ones(30))
