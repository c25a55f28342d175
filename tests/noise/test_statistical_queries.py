"""The statistical-query learners, on every kind of oracle."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paclearn._base.errors import InputError
from paclearn.bounds import allowed_violations
from paclearn.concepts import Conjunction, Conjunctions, Constant, DecisionList, Disjunctions, Parity, boolean_cube
from paclearn.noise import (
    SQConjunctionLearner,
    SQDecisionListLearner,
    SQDisjunctionLearner,
    learn_by_queries,
    learn_from_noisy_sample,
    learn_through_noise,
    noise_plan,
)
from paclearn.oracles import ExampleOracle, FiniteDistribution, ProductDistribution, TableOracle
from paclearn.oracles.noisy import NoisyOracle
from paclearn.oracles.queries import ExactQueries, QueryBudget, corrected_sums

X1 = Conjunction([1])


def best_variable(oracle, epsilon):
    """A user's own learner, for targets that are one variable."""
    errors = oracle.ask(lambda points, labels: points != labels[:, None], epsilon / 2)
    return Conjunction([int(errors.argmin())])


def noisy(target, n, rate, seed=0, p=0.5):
    return NoisyOracle(ExampleOracle(ProductDistribution(n, p), target, seed), rate, seed)


@pytest.mark.parametrize(
    ("learner", "targets"),
    [
        *((SQDisjunctionLearner(n), list(Disjunctions(n, monotone=True))) for n in (1, 2, 3, 4)),
        *((SQConjunctionLearner(n), list(Conjunctions(n))) for n in (1, 2, 3)),
        (SQConjunctionLearner(4), [Conjunction(), Conjunction([0], [3]), Conjunction([0, 1, 2, 3])]),
    ],
)
def test_every_pattern_of_rounding_leaves_the_error_within_epsilon(learner, targets):
    budget = learner.budget(0.4)
    law = FiniteDistribution(cube := boolean_cube(learner.n), 0.12 ** cube.sum(axis=1))
    for target, signs in product(targets, product([-1, 1], repeat=budget.queries)):
        oracle = ExactQueries(
            law, target, rounding=lambda p, tau, signs=signs: p + np.array(signs) * tau, budget=budget
        )
        assert law.error(learner(oracle, 0.4), target) <= 0.4


@pytest.mark.parametrize(("excess", "error"), [(0.999, 0.1998), (1.001, 0)])
def test_the_disjunction_learners_tolerance_is_no_finer_than_it_must_be(excess, error):
    law = FiniteDistribution(np.eye(5, 4), [0.05 * excess] * 4 + [1 - 0.2 * excess])
    oracle = ExactQueries(law, Constant(0), rounding=lambda truth, tau: truth - tau)
    assert law.error(SQDisjunctionLearner(4)(oracle, 0.2), Constant(0)) == pytest.approx(error)


def test_budgets_are_the_derived_ones():
    assert SQDisjunctionLearner(10).budget(0.1) == QueryBudget(10, 0.005)
    assert SQConjunctionLearner(10).budget(0.1) == QueryBudget(20, 0.0025)
    assert SQDecisionListLearner(9).budget(0.1) == QueryBudget(200, 0.005)


@given(
    st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.booleans()), max_size=8),
    st.booleans(),
    st.sampled_from([0.01, 0.1, 0.5]),
    st.sampled_from([0, 0.5, 1]),
    st.integers(0, 999),
)
def test_any_decision_list_is_learned_under_any_rounding(rules, default, epsilon, share_up, seed):
    rng = np.random.default_rng(seed)
    tests = [(Conjunction([j]) if value else Conjunction([], [j]), label) for j, value, label in rules]
    target, learner = DecisionList(tests, default), SQDecisionListLearner(6)
    law = FiniteDistribution(boolean_cube(6), rng.dirichlet(np.full(64, 0.3)))

    def rounding(truth, tau):
        return truth + np.where(rng.random(len(truth)) < share_up, tau, -tau)

    learned = learner(ExactQueries(law, target, rounding=rounding, budget=learner.budget(epsilon)), epsilon)
    assert law.error(learned, target) <= epsilon
    assert len(learned.rules) <= 6


def test_the_decision_list_learner_ends_on_a_target_that_is_no_list():
    oracle = ExactQueries(FiniteDistribution(boolean_cube(3)), Parity([0, 1]))
    assert SQDecisionListLearner(3)(oracle, 0.1).rules == ()


@pytest.mark.parametrize("learner", [best_variable, SQConjunctionLearner(2), SQDecisionListLearner(2)])
def test_one_unchanged_learner_runs_on_every_oracle(learner):
    law, budget = FiniteDistribution(boolean_cube(2)), QueryBudget(2, 0.1) if learner is best_variable else None
    results = [
        learner(ExactQueries(law, X1, rounding=lambda truth, tau: truth + tau), 0.2),
        learn_by_queries(learner, noisy(X1, 2, 0), 0.2),
        learn_by_queries(learner, noisy(X1, 2, 0.2), 0.2, noise_rate=0.2),
        learn_through_noise(learner, noisy(X1, 2, 0.13), 0.45, max_rate=0.15, budget=budget),
        learn_from_noisy_sample(learner, *noisy(X1, 2, 0.3).draw(2000)),
    ]
    assert [law.error(result, X1) for result in results] == [0] * 5
    assert [result.guarantee.theorem for result in results[1:]] == ["SQ-1", "SQ-2", "SQ-3", "NOISE-1"]


def test_a_wrong_guess_biases_an_answer_by_no_more_than_the_theorem_says():
    predicates = np.array(list(product([False, True], repeat=2)))
    for flips, guess in product(range(5), [Fraction(k, 20) for k in range(9)]):
        labels = (np.arange(10) < flips).astype(int)
        sums = corrected_sums(lambda _, y: predicates.T[y], np.zeros(10), labels, float(guess))
        bias = max(
            abs(Fraction(total / 10).limit_denominator(1000) - int(p[0]))
            for total, p in zip(sums, predicates, strict=True)
        )
        assert bias == abs(Fraction(flips, 10) - guess) / (1 - 2 * guess)


def test_the_plan_has_the_theorems_sizes():
    plan = noise_plan(QueryBudget(10, 0.05), 0.1, 0.05, 0.2)
    assert plan.guesses == 8
    assert plan.query_rows == math.ceil(2 * math.log(4 * 10 / 0.05) / (0.05 * 0.6) ** 2)
    assert plan.selection_rows == math.ceil(8 * math.log(4 * 8 / 0.05) / (0.1 * 0.6) ** 2)
    assert noise_plan(QueryBudget(10, 0.05), 0.1, 0.05, 0).guesses == 1


def test_a_rate_between_two_guesses_is_survived():
    learner, target, runs, failures = SQDisjunctionLearner(2), X1, 25, 0
    plan = noise_plan(learner.budget(0.2), 0.4, 0.05, 0.2)
    for seed in range(runs):
        oracle = noisy(target, 2, 0.2 * (plan.guesses - 1.5) / (plan.guesses - 1), seed)
        learned = learn_through_noise(learner, oracle, 0.4, max_rate=0.2)
        assert learned.draws == oracle.draws == plan.query_rows + plan.selection_rows
        failures += oracle.error(learned) > 0.2
    assert failures <= allowed_violations(runs, 0.05)


@pytest.mark.parametrize("on_invalid_answers", ["loop", "raise"])
def test_runs_that_a_wrong_guess_derails_are_dropped(on_invalid_answers):
    def fussy(oracle, epsilon):
        while (errors := oracle.ask(lambda points, labels: points != labels[:, None], 0.05)).min() > 0.05:
            if on_invalid_answers == "raise":
                raise ZeroDivisionError
        return Conjunction([int(errors.argmin())])

    learned = learn_through_noise(fussy, noisy(X1, 2, 0.2), 0.3, max_rate=0.2, budget=QueryBudget(4, 0.05))
    assert learned.hypothesis == X1


def test_a_failure_of_every_run_or_of_the_oracle_is_reported():
    with pytest.raises(InputError, match=r"every guess.*by zero"):
        learn_from_noisy_sample(lambda *_: 1 / 0, *noisy(X1, 2, 0.2).draw(10))
    short_table = TableOracle(np.zeros((9, 2)), [0] * 9, replace=False)
    with pytest.raises(InputError, match=r"^[\d,]+ rows are needed"):
        learn_through_noise(SQDisjunctionLearner(2), short_table, 0.4, max_rate=0.2)


def test_requests_out_of_reach_are_refused_before_any_draw():
    with pytest.raises(InputError, match="learn_from_noisy_sample"):
        learn_through_noise(SQConjunctionLearner(50), None, 0.05, max_rate=0.3)
    with pytest.raises(InputError, match="budget="):
        learn_through_noise(best_variable, None, 0.1, max_rate=0.3)
    with pytest.raises(InputError, match="more rows"):
        learn_from_noisy_sample(best_variable, [[0, 1]], [1])


@pytest.mark.parametrize(
    ("learner", "target", "p"),
    [
        (SQConjunctionLearner(50), Conjunction(range(10)), [0.93] * 10 + [0.5] * 40),
        (SQDecisionListLearner(50), DecisionList([(Conjunction([j]), j % 2) for j in range(10)], 0), 0.3),
    ],
)
def test_fifty_variables_are_learned_through_thirty_percent_noise(learner, target, p):
    oracle = noisy(target, 50, 0.3, p=p)
    learned = learn_from_noisy_sample(learner, *oracle.draw(16_000), min_rate=0.3, guesses=32)
    points, labels = oracle.clean.draw(20_000)
    assert 0.3 < labels.mean() < 0.7
    assert (learned.predict(points) != labels).mean() <= min(0.05, learned.guarantee.bound)
    assert learned.guarantee.bound < 0.12


def test_the_holdout_bound_pays_for_the_choice_among_candidates():
    # All sixty parities are useless, yet the best of them looks good on the held-out rows.
    false = 0
    for seed in range(30):
        parities = iter(Parity(np.flatnonzero(row).tolist()) for row in boolean_cube(6)[1:])
        sample = noisy(Parity([6]), 7, 0.1, seed).draw(400)
        learned = learn_from_noisy_sample(lambda *_, parities=parities: next(parities), *sample, guesses=60)
        false += learned.guarantee.bound < 0.5
    assert false <= allowed_violations(30, 0.05)


def test_a_least_rate_that_the_sample_refutes_gives_no_bound():
    guarantee = learn_from_noisy_sample(best_variable, *noisy(X1, 2, 0.05).draw(2000), min_rate=0.3).guarantee
    assert guarantee.bound is None
    assert "too high" in guarantee.conditions[0]
