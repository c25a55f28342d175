"""From AdaBoost to PAC."""

import math

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.boosting import (
    Stump,
    adaboost,
    adaboost_rows,
    best_stump,
    rounds_to_fit,
    stump_growth,
    vote_error_bound,
    vote_log_growth,
)
from paclearn.concepts import boolean_cube


def log_growth(columns, rounds, m):
    return rounds * math.log(2 + 2 * columns * (m - 1)) + math.log(sum(math.comb(m, i) for i in range(rounds + 1)))


@pytest.mark.parametrize("seed", range(5))
def test_stumps_keep_an_edge_of_a_sixth_on_a_majority_of_three(seed):
    rng = np.random.default_rng(seed)
    points = rng.choice([-1, 1], size=(200, 7))
    labels = (points[:, :3] @ [1, -1, 1] > 0).astype(int)
    vote = adaboost(points, labels, best_stump, rounds_to_fit(200, 1 / 6))
    assert min(step.edge for step in vote.rounds) >= 1 / 6 - 1e-12
    assert np.array_equal(vote.predict(points), labels)


def test_stumps_on_xor_stop_at_once():
    cube = boolean_cube(2)
    assert adaboost(cube, cube[:, 0] ^ cube[:, 1], best_stump).rounds == ()


def test_rounds_to_fit_lies_strictly_above_the_formula():
    assert [rounds_to_fit(1, 0.1), rounds_to_fit(1000, 0.1), rounds_to_fit(200, 1 / 6)] == [1, 346, 96]


def test_stump_growth_is_reached_on_one_column():
    points = np.arange(6.0)[:, None]
    patterns = {tuple(Stump(0, cut, side, 1 - side).predict(points)) for cut in range(7) for side in (0, 1)}
    assert stump_growth(1)(6) == pytest.approx(math.log(len(patterns)))


def test_bounds_match_the_formulas():
    base, m = stump_growth(10), 100_000
    assert vote_log_growth(base, 20, m) == pytest.approx(log_growth(10, 20, m))
    assert vote_log_growth(base, 20, 5) == pytest.approx(5 * math.log(2))
    agnostic = 0.01 + math.sqrt(2 * log_growth(10, 20, m) / m) + math.sqrt(math.log(40) / (2 * m))
    assert vote_error_bound(1000, m, 20, base) == pytest.approx(agnostic)
    consistent = 2 * (log_growth(10, 20, 2 * m) / math.log(2) + math.log2(80)) / m
    assert vote_error_bound(0, m, 20, base) == pytest.approx(consistent)
    assert vote_error_bound(0, 0, 20, base) == vote_error_bound(0, 50, 20, base) == 1


def test_adaboost_rows_is_where_double_sampling_starts_to_hold():
    def log_failure(m):
        return math.log(2) + log_growth(7, rounds_to_fit(m, 1 / 6), 2 * m) - 0.1 * m / 2 * math.log(2)

    m = adaboost_rows(stump_growth(7), 1 / 6, 0.1, 0.05)
    assert log_failure(m) <= math.log(0.05) < log_failure(m - 1)
    with pytest.raises(InputError, match="needs more than"):
        adaboost_rows(stump_growth(7), 1e-9, 0.1)
