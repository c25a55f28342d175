import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.boosting.binned_stumps import BinnedStumpLearner
from paclearn.boosting.histograms import ClassHistograms, histograms
from paclearn.boosting.stumps import Stump, best_stump


def test_the_exact_stump_has_the_least_weighted_error():
    rng = np.random.default_rng(0)
    for trial in range(100):
        classes = 2 + trial % 2
        points, labels, weights = rng.integers(5, size=(12, 3)), rng.integers(classes, size=12), rng.random(12)
        stumps = itertools.starmap(Stump, itertools.product(range(3), range(5), range(classes), range(classes)))
        least = min(weights @ (stump.predict(points) != labels) for stump in stumps)
        assert weights @ (best_stump(points, labels, weights).predict(points) != labels) == pytest.approx(least)


def test_a_row_of_weight_zero_does_not_move_the_threshold():
    assert best_stump([1, 2, 3, 4, 2.2], [0, 0, 1, 1, 1], [1, 1, 1, 1, 0]) == Stump(0, 2.5, 0, 1)


@pytest.mark.parametrize("pair", [(0.3, 0.1 + 0.2), (-np.inf, np.inf), (1e308, 1.7e308), (0, 5e-324), (np.nan, -1e9)])
def test_any_two_different_values_can_be_told_apart(pair):
    assert best_stump(pair, ["ham", "spam"]).predict(pair).tolist() == ["ham", "spam"]


def test_a_stump_prints_as_it_predicts():
    assert str(best_stump([[7, 1], [7, 2]], [3, 7])) == "7 if x[1] >= 1.5 else 3"
    assert str(best_stump([5, 5, 5], [True, True, False])) == "always True"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [0, 1]), "compare numbers"),
        (([1, 2], [0]), "a label for each"),
        (([], []), "at least one point"),
        (([1, 2], [0, np.nan]), "missing"),
        (([1, 2], [0, 1], [1, -1]), "not negative"),
        (([1, 2], [0, 1], [0, 0]), "zero"),
        (([1, 2], [0, 1], [1]), "one for each"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        best_stump(*arguments)


def test_histograms_follow_boosted_weights_and_arbitrary_ones_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    codes, classes = rng.integers(256, size=(53, 9000), dtype=np.uint8), rng.integers(3, size=9000, dtype=np.uint8)
    weights = np.full(9000, 1 / 9000)
    with ThreadPoolExecutor(2) as pool:
        alone, shared = ClassHistograms(codes, classes), ClassHistograms(codes, classes, pool, 3)
        for step in range(60):
            weights = weights * (np.where(rng.random(9000) < 0.7, 1, 0.01) if step % 20 else rng.random(9000))
            weights /= weights.sum()
            expected = histograms(codes, np.eye(3)[classes] * weights[:, None]).transpose(0, 2, 1)
            sums = alone.update(weights)
            assert np.abs(sums - expected).max() < 1e-12
            assert np.array_equal(sums, shared.update(weights))


def impurity(inside, labels, weights):
    masses = (np.bincount(labels[side], weights[side]) for side in (inside, ~inside))
    return sum(mass.sum() - (mass**2).sum() / mass.sum() for mass in masses if mass.any())


def test_the_binned_stump_gives_the_answers_of_the_purest_split():
    rng = np.random.default_rng(0)
    for trial in range(150):
        codes, weights = rng.integers(6, size=(3, 30), dtype=np.uint8), rng.dirichlet(np.ones(30))
        labels, ordered = rng.permutation(30).astype(np.uint8) % (2 + trial % 3), np.array([True, False, True])
        splits = [codes[1] == cut for cut in range(6)]
        for column, cut in itertools.product(codes[ordered], range(6)):
            splits += [column <= cut, (column <= cut) & (column > 0)]
        inside = min(splits, key=lambda split: impurity(split, labels, weights))
        answers = [np.bincount(labels[side], weights[side]).argmax() for side in (inside, ~inside)]
        stump = BinnedStumpLearner(ClassHistograms(codes, labels), ordered)(codes.T, labels, weights)
        assert stump.predict(codes.T).tolist() == np.where(inside, *answers).tolist()
