import math
from itertools import count, islice

import numpy as np
import pytest

from paclearn import bounds
from paclearn._base.errors import InputError
from paclearn.concepts import (
    Box,
    Constant,
    FiniteClass,
    FiniteSet,
    Intervals,
    IntervalUnion,
    SearchExhausted,
    boolean_cube,
    count_errors,
)
from paclearn.oracles import ExampleOracle, FiniteDistribution, NoisyOracle, TableOracle, UniformBox
from paclearn.pac import (
    AssumptionFailed,
    MDLLearner,
    PrefixLanguage,
    RankedLanguage,
    kraft_sum,
    minimise_structural_risk,
    read_finite_set,
    read_program,
)

POINTS = np.arange(-20, 40)
PROGRAMS = list(islice(PrefixLanguage(read_program), 1000))


def test_twenty_bits_need_169_examples():
    oracle = TableOracle([0], [1])
    assert MDLLearner([(1, Constant(0)), (20, Constant(1))])(oracle, 0.1, 0.05).draws == oracle.draws == 169


def test_a_candidate_must_also_fit_the_examples_drawn_for_it():
    oracle = TableOracle(range(200), np.arange(200) > 0, seed=1)
    learned = MDLLearner([(900, Constant(1)), (901, Box(1, 200))])(oracle, 0.5, 0.5)
    assert learned.hypothesis == Box(1, 200)


def test_languages_are_priors_in_order_of_length():
    for language in (PROGRAMS, list(islice(PrefixLanguage(read_finite_set), 300))):
        lengths = [bits for bits, _ in language]
        assert lengths == sorted(lengths)
        assert 0.3 < kraft_sum(lengths) < 1
    digits = list(PrefixLanguage(lambda reader: FiniteSet([reader.bounded(10)])))
    assert (len(digits), kraft_sum(bits for bits, _ in digits)) == (10, 1)


def test_a_program_does_what_its_text_says():
    assert any(" and " in str(program) for _, program in PROGRAMS)
    for _, program in PROGRAMS:
        test = eval(f"lambda x: {program}")
        assert program.predict(POINTS).tolist() == [test(x) for x in POINTS.tolist()]


def test_nothing_shorter_is_consistent():
    labels = POINTS % 3 != 1
    learned = MDLLearner(PrefixLanguage(read_program)).fit(POINTS, labels)
    bits = min(bits for bits, program in PROGRAMS if count_errors(program, POINTS, labels) == 0)
    assert str(learned.hypothesis) == "not (x % 3 == 1)"
    assert learned.guarantee.bound == pytest.approx(1 - (0.05 / 2**bits) ** (1 / 60))


@pytest.mark.parametrize("members", [[], [-3], [0, 2, 3]])
def test_each_finite_set_is_learned(members):
    oracle = ExampleOracle(FiniteDistribution(range(-4, 5)), FiniteSet(members))
    assert MDLLearner(PrefixLanguage(read_finite_set))(oracle, 0.05, 0.05).hypothesis == oracle.target


def test_any_countable_class_has_a_prior():
    learned = MDLLearner(RankedLanguage(lambda: (Box(0, high) for high in count(1)))).fit(
        POINTS, Box(0, 9).predict(POINTS)
    )
    assert learned.guarantee.bound == pytest.approx(1 - (0.05 / 90) ** (1 / 60))


@pytest.mark.parametrize(
    ("learner", "error", "message"),
    [
        (MDLLearner(PrefixLanguage(read_program), budget=50), SearchExhausted, "50 hypotheses"),
        (MDLLearner(PrefixLanguage(read_program, budget=50)), SearchExhausted, "50 strings"),
        (MDLLearner([(1, Constant(0))]), AssumptionFailed, "nothing in the language"),
        (MDLLearner([(1, Constant(0)), (1, Constant(1)), (2, Box(0, 0))]), InputError, "no prior"),
        (MDLLearner([(3, Constant(0)), (2, Constant(1))]), InputError, "shortest first"),
    ],
)
def test_no_guarantee_comes_from_a_failed_search_or_a_false_prior(learner, error, message):
    with pytest.raises(error, match=message):
        learner.fit(POINTS, POINTS % 17 == 5)


def test_selection_trades_errors_against_bits():
    points = np.arange(1000)
    for positives, index in [(40, 0), (60, 1)]:
        language = [(1, Constant(0)), (20, Box(0, positives - 1))]
        chosen = MDLLearner(language).select(points, points < positives)
        assert chosen.index == index
    assert chosen.penalties == pytest.approx([math.sqrt(math.log(80) / 2000), 0.0937], abs=1e-4)
    assert chosen.guarantee.bound == bounds.occam(0, 1000, 20, 0.05)


def test_selection_finds_a_program_under_noise():
    points = np.arange(600)
    labels = (points % 3 == 0) ^ (np.random.default_rng(0).random(600) < 0.1)
    assert str(MDLLearner(PrefixLanguage(read_program)).select(points, labels, max_bits=10).hypothesis) == "x % 3 == 0"


def test_a_uniform_prior_recovers_the_bound_for_a_finite_class():
    chosen = minimise_structural_risk([FiniteClass(boolean_cube(3))] * 4, [0] * 100, [1] * 100)
    assert chosen.penalties == pytest.approx([math.sqrt(math.log(2 * 32 / 0.05) / 200)] * 4)


def test_structural_risk_finds_the_number_of_intervals():
    oracle = NoisyOracle(ExampleOracle(UniformBox(0, 1), IntervalUnion([(0.1, 0.3), (0.6, 0.9)])), 0.1)
    weights = [1 / (k * (k + 1)) for k in range(1, 7)]
    chosen = minimise_structural_risk([Intervals(k) for k in range(1, 7)], *oracle.draw(2000), weights=weights)
    assert chosen.index == 1
    assert chosen.errors[-1] < chosen.errors[1]
    assert chosen.penalties[1] == pytest.approx(bounds.vc_radius(4, 2000, 0.05 / 6 / 2))
    assert chosen.guarantee.bound == pytest.approx(bounds.vc_upper(round(2000 * chosen.errors[1]), 2000, 4, 0.05 / 6))


@pytest.mark.parametrize("weights", [[0.6, 0.6], [0.5], [0.5, 0]])
def test_weights_must_be_a_prior(weights):
    with pytest.raises(InputError):
        minimise_structural_risk([Intervals(1), Intervals(2)], [0], [1], weights=weights)
