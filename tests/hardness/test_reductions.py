"""Proper learning decides set cover and 3-colouring."""

from itertools import combinations, compress, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paclearn._base.errors import InputError
from paclearn.concepts import DNF, CNFs, Conjunction, Constant, Disjunction, DNFs, count_errors
from paclearn.hardness import (
    SparseDisjunctions,
    colour_by_learning,
    colouring_sample,
    colouring_to_dnf,
    cover_by_learning,
    decide_consistency,
    dnf_to_colouring,
    set_cover_sample,
)
from paclearn.pac import ConsistentLearner

K4 = list(combinations(range(4), 2))
TRIANGLE = [{1, 2}, {2, 3}, {1, 3}]


def is_proper(colours, edges):
    return all(colours[u] != colours[v] for u, v in edges)


@given(st.lists(st.sets(st.integers(0, 6)), min_size=1, max_size=6), st.integers(0, 3))
def test_a_brute_force_learner_decides_set_cover(sets, k):
    everything = set().union(*sets)
    exists = any(set().union(*chosen) == everything for size in range(k + 1) for chosen in combinations(sets, size))
    found = cover_by_learning(ConsistentLearner(SparseDisjunctions(len(sets), k)), sets, k, 1e-6)
    assert bool(found) == exists
    if found:
        assert len(found.witness) <= k
        assert set().union(*(sets[j] for j in found.witness)) == everything


def test_the_sample_lists_the_sets_that_hold_each_element():
    points, labels = set_cover_sample([["a", "b"], ["b"]], ["a", "b", "c"])
    assert (points.tolist(), labels.tolist()) == ([[1, 0], [1, 1], [0, 0]], [1, 1, 1])
    assert "no set" in cover_by_learning(None, [["a"]], 1, elements="ac").reason


@pytest.mark.parametrize(
    "output", [None, Constant(1), Disjunction([0, 1]), Disjunction([0]), Disjunction([0], [0]), Disjunction([7])]
)
def test_no_learner_can_cause_a_false_yes(output):
    assert not cover_by_learning(lambda *_: output, TRIANGLE, 1)


def test_epsilon_depends_on_the_sample_and_an_endless_learner_is_stopped():
    def endless(oracle, epsilon, delta):
        assert (epsilon, delta) == (1 / 6, 0.01)
        while True:
            oracle.draw(100)

    decision = decide_consistency(endless, *set_cover_sample(TRIANGLE), lambda _: True, 0.01, max_draws=1000)
    assert "1,000 examples" in decision.reason


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5])
def test_both_witness_maps_work_on_every_small_graph(n):
    pairs, colourings = list(combinations(range(n), 2)), list(product(range(3), repeat=n))
    for kept in product([False, True], repeat=len(pairs)):
        edges = list(compress(pairs, kept))
        sample = colouring_sample(n, edges)
        colours = next((colours for colours in colourings if is_proper(colours, edges)), None)
        found = DNFs(n).consistent(*sample)
        assert (colours is None) == (found is None)
        if colours is not None:
            assert count_errors(colouring_to_dnf(colours), *sample) == 0
            assert dnf_to_colouring(colouring_to_dnf(colours), n) == colours
            assert is_proper(dnf_to_colouring(found, n), edges)


def test_k4_has_no_three_term_dnf_but_an_improper_learner_fits_it():
    sample = colouring_sample(4, K4)
    assert not colour_by_learning(ConsistentLearner(DNFs(4)), 4, K4)
    assert count_errors(CNFs(4, 3).consistent(*sample), *sample) == 0
    assert "no member" in colour_by_learning(ConsistentLearner(CNFs(4, 3)), 4, K4).reason
    assert not colour_by_learning(ConsistentLearner(DNFs(4, 4)), 4, K4)


def test_a_learner_colours_a_graph_but_not_one_with_a_loop():
    learner = ConsistentLearner(DNFs(4))
    assert is_proper(colour_by_learning(learner, 4, np.array(K4[1:])).witness, K4[1:])
    assert not colour_by_learning(learner, 4, [(2, 2)])


@pytest.mark.parametrize(
    "call",
    [
        lambda: colouring_sample(3, [(0, 3)]),
        lambda: colouring_sample(3, [(0, -1)]),
        lambda: colouring_sample(3, [(0, 1, 2)]),
        lambda: colouring_to_dnf([0, 3]),
        lambda: dnf_to_colouring(DNF([Conjunction([0])]), 2),
        lambda: dnf_to_colouring(DNF([Conjunction()] * 4), 2),
    ],
)
def test_bad_graphs_and_witnesses_are_refused(call):
    with pytest.raises(InputError):
        call()
