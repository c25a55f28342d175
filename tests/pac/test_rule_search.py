from itertools import combinations, product

import numpy as np
import pytest

from paclearn.pac.rule_search import Layout, Term, greedy_decision_list, packed


def literals(x):
    return np.concatenate([x.T, ~x.T])


def learn(x, y, costs=(1, 1), **settings):
    layout = Layout.of(y, len(costs))
    return greedy_decision_list(packed(literals(x)[:, layout.rows]), layout, np.array(costs, float), **settings)


def answers(terms, x):
    tests, labels = literals(x), np.full(len(x), -1)
    for term in reversed(terms):
        labels[tests[list(term.tests)].all(axis=0)] = term.label
    return labels


def cube(n):
    return np.array(list(product([False, True], repeat=n)))


def test_the_layout_gives_each_class_whole_words():
    layout = Layout.of(np.array([2] * 65 + [0] * 3), 3)
    assert layout.starts.tolist() == [0, 1, 1, 3]
    assert layout.rows[:4].tolist() == [65, 66, 67, -1]
    assert layout.everything.tolist() == [7, 2**64 - 1, 1]


@pytest.mark.parametrize("costs", [(1, 1), (1, 50), (1, 2, 3)])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_without_a_price_a_decision_list_is_learned_consistently(width, costs):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x = rng.random((int(rng.integers(1, 300)), 8)) < 0.5
        target = [Term(tuple(rng.integers(16, size=width)), rng.integers(len(costs))) for _ in range(12)]
        y = answers([*target, Term((), 0)], x)
        terms = learn(x, y, costs, width=width)
        assert (answers(terms, x) == y).all()
        assert max(len(term.tests) for term in terms) <= width


def test_parity_needs_the_full_width():
    x = cube(4)
    y = x.sum(axis=1) % 2
    assert (answers(learn(x, y, width=4), x) == y).all()
    assert (answers(learn(x, y, width=3), x) != y).any()


@pytest.mark.parametrize("seed", range(10))
def test_the_first_rule_costs_the_least_for_each_row(seed):
    rng = np.random.default_rng(seed)
    x, costs = rng.random((150, 5)) < 0.5, np.array([1.0, 2.0])
    y = (rng.random(150) < 0.15 + 0.7 * (x[:, 0] & x[:, 1])).astype(int)

    def rate(tests):
        weights = np.bincount(y[literals(x)[list(tests)].all(axis=0)], minlength=2) * costs
        return (weights.min() + 0.7 * len(tests)) / weights.sum() if weights.any() else np.inf

    least = min(rate(tests) for length in range(4) for tests in combinations(range(10), length))
    assert rate(learn(x, y, costs, width=3, price=0.7)[0].tests) == pytest.approx(least, abs=1e-3)


def test_a_price_stops_it_from_fitting_noise():
    rng = np.random.default_rng(0)
    x, y = rng.random((200, 8)) < 0.5, rng.integers(2, size=200)
    assert len(learn(x, y, width=2)) > 10
    assert learn(x, y, width=2, price=15.0) == [Term((), np.bincount(y).argmax())]


def test_with_a_default_class_it_learns_a_dnf():
    x = cube(6)
    y = (x[:, 0] & x[:, 1] | x[:, 2] & x[:, 3] & ~x[:, 4]).astype(int)
    terms = learn(x, y, width=3, default=0, beam=8)
    assert [(sorted(term.tests), term.label) for term in terms] == [([0, 1], 1), ([2, 3, 10], 1), ([], 0)]


@pytest.mark.parametrize("most", [0, 1, 5])
def test_the_limit_on_tests_is_kept_and_every_row_answered(most):
    rng = np.random.default_rng(1)
    x, y = rng.random((100, 8)) < 0.5, rng.integers(2, size=100)
    terms = learn(x, y, width=3, most_tests=most)
    assert sum(len(term.tests) for term in terms) == most
    assert terms[-1].tests == ()


def test_rows_that_contradict_each_other_end_the_list():
    x, y = np.array([[False], [False], [True], [True], [True]]), np.array([0, 0, 1, 1, 0])
    assert learn(x, y, width=2) == [Term((1,), 0), Term((), 1)]
