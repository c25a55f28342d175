import itertools
import math

import numpy as np
import pytest
from scipy import sparse

from paclearn._base.errors import InputError
from paclearn.dimension import growth_bounds, growth_function


def test_agrees_with_trying_every_set_of_points():
    rng = np.random.default_rng(0)
    for _ in range(150):
        matrix = rng.random((rng.integers(1, 25), 7)) < rng.random()
        for m in range(8):
            counts = (
                len({*map(bytes, matrix[:, points])}) for points in map(list, itertools.combinations(range(7), m))
            )
            assert growth_function(matrix, m) == max(counts)


def test_thresholds_and_intervals_follow_their_formulas():
    points = np.arange(9)
    intervals = [(start <= points) & (points < end) for start in range(10) for end in range(10)]
    for m in range(10):
        assert growth_function(np.tri(10, 9, -1), m) == m + 1
        assert growth_function(intervals, m) == 1 + m + math.comb(m, 2)
    assert growth_function(intervals, 100) == 46
    assert growth_function(np.zeros((0, 3)), 2) == 0


@pytest.mark.parametrize("time_limit", [0, 0.001, 0.01])
def test_bounds_under_a_time_limit_enclose_the_value(time_limit):
    matrix = np.random.default_rng(0).random((60, 16)) < 0.3
    lower, upper = growth_bounds(matrix, 6, time_limit)
    assert lower <= growth_function(matrix, 6) <= upper <= 60


@pytest.mark.parametrize("m", [-1, 1.5, None])
def test_a_bad_number_of_points_is_refused(m):
    with pytest.raises(InputError, match="whole number"):
        growth_function([[0, 1]], m)


def test_a_matrix_too_large_for_bitmasks_is_refused():
    with pytest.raises(InputError, match="limit of 2"):
        growth_function(sparse.eye_array(40_000), 2)
