import math
from itertools import combinations

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.pac.greedy_cover import greedy_set_cover


def smallest_cover(sets):
    for size in range(len(sets) + 1):
        if any(sets[list(rows)].any(axis=0).all() for rows in combinations(range(len(sets)), size)):
            return size


@pytest.mark.parametrize("j", range(2, 8))
def test_two_rows_and_doubling_blocks_make_greedy_take_j_sets(j):
    row, column = np.divmod(np.arange(2 * (2**j - 1)), 2**j - 1)
    block = np.floor(np.log2(column + 1))
    sets = np.array([row == 0, row == 1, *(block == index for index in range(j))])
    assert greedy_set_cover(sets) == list(range(j + 1, 1, -1))
    assert smallest_cover(sets) == 2


@pytest.mark.parametrize("seed", range(60))
def test_each_step_is_greedy_and_the_bounds_hold(seed):
    rng = np.random.default_rng(seed)
    m = int(rng.integers(1, 30))
    sets = rng.random((8, m)) < 0.25
    sets[rng.integers(8, size=m), np.arange(m)] = True
    k, taken, left = smallest_cover(sets), greedy_set_cover(sets), np.ones(m, dtype=bool)
    for step, index in enumerate(taken, 1):
        assert index == (sets & left).sum(axis=1).argmax()
        left &= ~sets[index]
        assert left.sum() <= m * (1 - 1 / k) ** step + 1e-9
    assert not left.any()
    assert len(taken) <= max(1, math.ceil(k * math.log(m)))
    assert len(taken) <= k * sum(1 / size for size in range(1, sets.sum(axis=1).max() + 1))


@pytest.mark.parametrize("n_sets", [0, 3])
def test_no_elements_need_no_sets(n_sets):
    assert greedy_set_cover(np.zeros((n_sets, 0))) == []


@pytest.mark.parametrize(("sets", "element"), [([[1, 0, 0], [1, 0, 1]], 1), (np.zeros((0, 2)), 0)])
def test_an_element_in_no_set_is_named(sets, element):
    with pytest.raises(InputError, match=f"element {element} is in no set"):
        greedy_set_cover(sets)


@pytest.mark.parametrize("sets", [[1, 0], [[1, 2]], [[1], [1, 0]], [[np.nan]], [["1"]], [{0, 1}]])
def test_anything_but_a_binary_matrix_is_refused(sets):
    with pytest.raises(InputError, match="0/1 matrix"):
        greedy_set_cover(sets)
