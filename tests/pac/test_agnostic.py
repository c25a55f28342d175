import math
from types import SimpleNamespace

import numpy as np
import pytest

from paclearn import bounds
from paclearn.concepts import (
    Conjunctions,
    Constant,
    FiniteClass,
    Halfspaces,
    Minimum,
    Thresholds,
    boolean_cube,
    count_errors,
)
from paclearn.oracles import TableOracle
from paclearn.pac import AgnosticLearner


def test_the_sample_size_of_a_finite_class():
    assert AgnosticLearner(FiniteClass(boolean_cube(10)[:1000])).rows(0.1, 0.05) == 2120


def test_the_excess_error_on_a_noisy_table():
    points = np.arange(100)
    oracle = TableOracle(points, (points >= 40) ^ (points % 10 == 5))
    learned = AgnosticLearner(Thresholds())(oracle, 0.1, 0.05)
    assert learned.draws == oracle.draws == bounds.vc_agnostic_rows(1, 0.1, 0.05)
    assert (learned.guarantee.quantity, learned.guarantee.bound) == ("excess error", 0.1)
    assert oracle.error(learned) == 0.1


def test_an_unfinished_search_is_paid_for():
    unfinished = SimpleNamespace(size=1000, minimise=lambda *_, time_limit: Minimum(Constant(0), 530, 106))
    assert AgnosticLearner(unfinished)(TableOracle([0], [1]), 0.1, 0.05).guarantee.bound == pytest.approx(
        0.1 + 424 / 2120
    )


def test_a_fixed_sample_is_bounded_by_the_errors_actually_made():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 2))
    labels = (points[:, 0] > 0) ^ (rng.random(500) < 0.1)
    learned = AgnosticLearner(Halfspaces(2), time_limit=0).fit(points, labels)
    assert learned.guarantee.bound == pytest.approx(
        bounds.vc_upper(count_errors(learned, points, labels), 500, 3, 0.05)
    )


def test_a_small_class_is_bounded_by_its_size():
    learned = AgnosticLearner(Conjunctions(2)).fit(np.tile(boolean_cube(2), (50, 1)), [0, 1, 1, 1] * 50)
    assert learned.guarantee.bound == pytest.approx(bounds.occam(50, 200, math.log2(10), 0.05))
