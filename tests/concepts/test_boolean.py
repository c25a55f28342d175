import math
from itertools import product

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import (
    CNF,
    DNF,
    CNFs,
    Conjunction,
    Conjunctions,
    Constant,
    DecisionList,
    DecisionLists,
    Disjunction,
    Disjunctions,
    DNFs,
    FiniteClass,
    Intervals,
    Labelling,
    Parities,
    Parity,
    Polynomials,
    SearchExhausted,
    boolean_cube,
    count_errors,
    shatter,
)
from paclearn.concepts.covering import cover
from paclearn.concepts.parities import ParityBasis
from paclearn.dimension import vc_dimension

CUBE = boolean_cube(3)
CLASSES = [
    Conjunctions(3),
    Conjunctions(3, True),
    Disjunctions(3),
    Disjunctions(3, True),
    DecisionLists(3),
    DNFs(3, 2),
    CNFs(3, 1),
    Parities(3),
]


@pytest.mark.parametrize(
    ("formula", "table", "text"),
    [
        (Conjunction([0], [1]), [0, 1, 0, 0], "x0 AND NOT x1"),
        (Conjunction([0], [0]), [0, 0, 0, 0], "FALSE"),
        (Conjunction(), [1, 1, 1, 1], "TRUE"),
        (Disjunction([0], [1]), [1, 1, 0, 1], "x0 OR NOT x1"),
        (Disjunction(), [0, 0, 0, 0], "FALSE"),
        (Parity([1, 0]), [0, 1, 1, 0], "x0 XOR x1"),
        (Constant(1), [1, 1, 1, 1], "TRUE"),
        (DNF([Conjunction([0, 1]), Conjunction([], [0, 1])]), [1, 0, 0, 1], "(x0 AND x1) OR (NOT x0 AND NOT x1)"),
        (CNF([Disjunction([0]), Disjunction([1])]), [0, 0, 0, 1], "(x0) AND (x1)"),
        (
            DecisionList([(Conjunction([0]), 0), (Conjunction([1]), 1)], 0),
            [0, 0, 1, 0],
            "IF x0 THEN 0\nELSE IF x1 THEN 1\nELSE 0",
        ),
    ],
)
def test_truth_table_and_text(formula, table, text):
    assert formula.predict(boolean_cube(2)).tolist() == table
    assert str(formula) == text


@pytest.mark.parametrize("concepts", CLASSES, ids=str)
def test_the_finder_agrees_with_enumeration(concepts):
    table = FiniteClass.tabulate(concepts, CUBE)
    assert len(list(concepts)) == concepts.size
    assert math.log(concepts.size) - 1e-12 <= concepts.log_size < math.log(concepts.size) + 0.01
    rng = np.random.default_rng(0)
    partial = [(rng.integers(8, size=m), rng.integers(2, size=m)) for m in rng.integers(7, size=60)]
    for rows, labels in [(np.arange(8), labels) for labels in boolean_cube(8)] + partial:
        found = concepts.consistent(CUBE[rows], labels)
        assert (found is None) == (table.consistent(rows, labels) is None)
        if found is not None:
            assert count_errors(found, CUBE[rows], labels) == 0
            assert table.consistent(table.domain, found.predict(CUBE)) is not None


@pytest.mark.parametrize("concepts", CLASSES, ids=str)
def test_erm_has_the_fewest_errors(concepts):
    rng = np.random.default_rng(1)
    points, labels = CUBE[rng.integers(8, size=30)], rng.integers(2, size=30)
    fewest = (FiniteClass.tabulate(concepts, points).matrix != labels).sum(axis=1).min()
    assert count_errors(concepts.erm(points, labels), points, labels) == fewest


def test_an_interrupted_listing_claims_only_that_nothing_fits():
    labels = Parity([0, 1, 2]).predict(CUBE)
    stopped, finished = (Conjunctions(3).minimise(CUBE, labels, time_limit=limit) for limit in (0, None))
    assert (stopped.errors, stopped.lower, finished.errors, finished.lower) == (4, 1, 3, 3)


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_stated_dimensions_are_exact(n):
    for concepts in [Conjunctions(n), Conjunctions(n, True), Disjunctions(n), Disjunctions(n, True), Parities(n)]:
        assert vc_dimension(FiniteClass.tabulate(concepts, boolean_cube(n)).matrix).lower == concepts.vc_dimension
        assert len(shatter(concepts, concepts.shattered_points()).witnesses) == 2**concepts.vc_dimension


def test_wider_tests_make_more_decision_lists():
    xor, odd = Parity([0, 1]).predict(CUBE), Parity([0, 1, 2]).predict(CUBE)
    assert DecisionLists(3).consistent(CUBE, xor) is None
    assert count_errors(DecisionLists(3, 2).consistent(CUBE, xor), CUBE, xor) == 0
    assert DecisionLists(3, 2).consistent(CUBE, odd) is None


def test_the_cnf_finder_equals_keeping_every_clause_that_the_positives_satisfy():
    rng, cube = np.random.default_rng(0), boolean_cube(5)
    concepts = CNFs(5, 3)
    assert concepts.clause_count == len(set(concepts.clauses())) == 130
    for m in range(0, 30, 3):
        positives = cube[rng.integers(32, size=m)]
        plain = CNF([clause for clause in concepts.clauses() if clause.predict(positives).all()])
        assert np.array_equal(concepts.consistent(positives, np.ones(m)).predict(cube), plain.predict(cube))


@pytest.mark.parametrize("n", range(1, 7))
def test_a_dnf_equals_its_cnf(n):
    rng, cube = np.random.default_rng(n), boolean_cube(n)
    terms = [Conjunction(), Conjunction([0], [0]), *Conjunctions(n)]
    for picks in [*product(range(3), repeat=3), *rng.integers(len(terms), size=(20, 3)), ()]:
        formula = DNF([terms[i] for i in picks])
        converted = formula.to_cnf()
        assert np.array_equal(converted.predict(cube), formula.predict(cube))
        assert all(len(clause.literals) <= 3 for clause in converted.clauses)


def test_the_dnf_search_recovers_a_wide_formula_and_can_be_stopped():
    points = np.random.default_rng(0).integers(2, size=(400, 30))
    labels = DNF([Conjunction([0, 1], [2]), Conjunction([3, 4, 5]), Conjunction([], [6, 7])]).predict(points)
    found = DNFs(30).consistent(points, labels)
    assert (len(found.terms), count_errors(found, points, labels)) == (3, 0)
    with pytest.raises(SearchExhausted):
        DNFs(30).consistent(points, labels, time_limit=0)


def test_168_of_512_samples_of_three_have_full_rank():
    full = 0
    for sample in product(CUBE, repeat=3):
        basis = ParityBasis(3)
        assert all(basis.add(point, 0) for point in sample)
        full += basis.rank == 3
    assert full == 168


def test_a_contradiction_leaves_the_basis_as_it_was():
    basis = ParityBasis(2)
    assert [basis.add(*example) for example in [([1, 0], 1), ([1, 1], 1), ([0, 1], 1)]] == [True, True, False]
    assert (basis.rank, basis.solution()) == (2, Parity([0]))


def test_a_wide_parity_is_recovered_and_one_late_flip_is_noticed():
    points, target = np.random.default_rng(0).integers(2, size=(600, 500)), Parity(range(0, 500, 3))
    labels = target.predict(points)
    assert Parities(500).consistent(points, labels) == target
    labels[-1] ^= 1
    assert Parities(500).consistent(points, labels) is None


def test_a_finite_class_counts_errors_with_repeats():
    concepts = FiniteClass([[0, 0, 1], [1, 0, 1], [1, 1, 1]])
    points, labels = [0, 0, 0, 1, 2], [1, 1, -1, -1, 1]
    assert concepts.errors(points, labels).tolist() == [2, 1, 2]
    assert concepts.erm(points, labels) == Labelling((1, 0, 1))
    assert concepts.consistent(points, labels) is None
    assert concepts.consistent([1], [1]) == concepts[2]


@pytest.mark.parametrize("dtype", [bool, np.uint64])
def test_cover_stops_at_a_choice_that_covers_nothing_new(dtype):
    everything = np.ones(3, dtype)
    offers = iter([("a", [1, 0, 0]), ("b", [1, 1, 0]), ("c", [0, 1, 0]), ("d", [0, 0, 1])])
    choices, left = cover(everything, lambda _: ((offer := next(offers))[0], np.array(offer[1], dtype)))
    assert (choices, left.tolist(), everything.tolist()) == (["a", "b"], [0, 0, 1], [1, 1, 1])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: list(Parities(27)), "limit is 2\\^26"),
        (lambda: list(Conjunctions(np.int64(64))), "limit is 2\\^26"),
        (lambda: list(DecisionLists(1000, 3)), "limit is 2\\^26"),
        (lambda: list(CNFs(10**5, 3)), "limit is 2\\^26"),
        (lambda: CNFs(10**4, 3).consistent(np.zeros((1, 10**4)), [1]), "limit is 2\\^26"),
        (lambda: boolean_cube(27), "limit is 2\\^26"),
        (lambda: boolean_cube(10**12), "limit is 2\\^26"),
        (lambda: Conjunctions(0), "from 1 up"),
        (lambda: Conjunction([-1]), "from 0 up"),
        (lambda: Conjunction([5]).predict(CUBE), "only 3 columns"),
        (lambda: Conjunctions(2).consistent(CUBE, [0] * 8), "2 columns"),
        (lambda: Conjunctions(3).consistent(2 * CUBE - 1, [0] * 8), "only 0 and 1, not -1"),
        (lambda: Conjunctions(3).consistent(CUBE, [0] * 7), "each of the 8 points"),
        (lambda: Conjunctions(3).consistent(CUBE, [1, 2] * 4), "labels must be 0 and 1"),
        (lambda: Conjunctions(3).consistent(CUBE, ["a", "b"] * 4), "must be numbers"),
        (lambda: FiniteClass([[0, 1], [1]]), "equal length"),
        (lambda: FiniteClass([[0, 1]]).erm([-1], [0]), "from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(action, message):
    with pytest.raises(InputError, match=message):
        action()


@pytest.mark.parametrize("three", [3.0, np.uint8(3)])
def test_any_whole_number_is_a_count(three):
    assert DNFs(three, three).size == 4060
    assert Conjunctions(three * 2).size == 730
    assert boolean_cube(three).shape == (8, 3)
    assert len(Intervals(three).erm([0, 1, 2], [1, 0, 1]).intervals) == 2
    assert Polynomials(three, three).shattered_points().shape == (20, 3)
