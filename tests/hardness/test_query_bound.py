import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import FiniteClass, Parities, boolean_cube
from paclearn.hardness import EvasiveQueries, are_uncorrelated, queries_lower
from paclearn.noise import SQDecisionListLearner


def agrees_with(hypothesis):
    return lambda points, labels: hypothesis.predict(points) == labels


def test_the_bound_has_the_theorems_value():
    assert queries_lower(2**12, 1 / 16, 1 / 16) == 63
    assert queries_lower(4, 0.1, 0.1) == 0
    assert queries_lower(2**3000, 2.0**-1000, 2.0**-1000) == 2**1002 - 1


def test_parities_are_uncorrelated_and_other_classes_are_refused():
    assert are_uncorrelated(FiniteClass.tabulate(Parities(4), boolean_cube(4)))
    for matrix in ([[0, 0], [1, 1]], [[0, 0, 0], [0, 0, 1]], boolean_cube(2)):
        with pytest.raises(InputError, match="agree on half"):
            EvasiveQueries(FiniteClass(matrix))


def test_no_query_excludes_more_than_sixteen_of_256_parities():
    rng, cube = np.random.default_rng(0), boolean_cube(8)
    signs = 1 - 2 * FiniteClass.tabulate(Parities(8), cube).matrix
    most = 0
    for count in range(1, 20, 2):  # The vote of several parities is correlated with each of them.
        oracle, vote = EvasiveQueries(Parities(8)), signs[rng.choice(256, count, replace=False)].sum(axis=0) < 0
        oracle.ask(lambda _, labels, vote=vote: labels == vote, 1 / 8)
        most = max(most, *oracle.excluded)
    assert 7 <= most <= 16


@pytest.mark.parametrize("as_table", [False, True])
def test_every_answer_is_valid_for_every_survivor(as_table):
    table = FiniteClass.tabulate(Parities(4), boolean_cube(4))
    oracle, rng = EvasiveQueries(table if as_table else Parities(4)), np.random.default_rng(1)
    predicates = rng.integers(2, size=(2, 16, 60))
    answers = oracle.ask(lambda _, labels: predicates[labels, np.arange(16)], 0.1)
    assert oracle.survivors.sum() == 16 - sum(oracle.excluded) == 1
    for concept in table.matrix[oracle.survivors].astype(int):
        assert np.abs(predicates[concept, np.arange(16)].mean(axis=0) - answers).max() <= 0.1


def test_trying_each_parity_takes_all_of_them():
    oracle = EvasiveQueries(Parities(6))
    found = next(parity for parity in Parities(6) if oracle.ask(agrees_with(parity), 0.2)[0] > 0.75)
    assert (oracle.queries, oracle.worst_error(found)) == (64, 0)


def test_the_decision_list_learner_is_left_at_chance():
    oracle = EvasiveQueries(Parities(12))
    assert oracle.worst_error(SQDecisionListLearner(12)(oracle, 0.1)) >= 0.5
    assert oracle.survivors.sum() > 4000
