from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import Constant, Labelling
from paclearn.oracles import ExampleOracle, FiniteDistribution, TableOracle
from paclearn.oracles.noisy import Impersonator, MaliciousOracle, NoisyOracle, flip_labels

DRAWS = 100_000  # A share is then within 0.01 of its mean, but for a chance below 1e-8.
LAW = FiniteDistribution([0, 1], [3, 1])
FIRST, SECOND = Labelling((0, 0)), Labelling((0, 1))


def shares(oracle):
    points, labels = oracle.draw(DRAWS)
    return np.bincount(2 * points + labels, minlength=4) / DRAWS


def test_labels_are_flipped_anew_and_independently_of_the_point():
    oracle = NoisyOracle(ExampleOracle(LAW, SECOND, seed=0), 0.2, seed=0)
    assert shares(oracle) == pytest.approx([0.6, 0.15, 0.05, 0.2], abs=0.01)
    assert (oracle.draws, oracle.error(FIRST)) == (DRAWS, 0.25)


def test_two_layers_of_noise_with_one_seed_do_not_cancel():
    oracle = NoisyOracle(NoisyOracle(ExampleOracle(LAW, FIRST), 0.2), 0.2)
    assert oracle.draw(DRAWS)[1].mean() == pytest.approx(0.32, abs=0.01)


def test_flipping_is_replacing_by_a_coin_at_twice_the_rate():
    def toss(points, labels, rng):
        return points, rng.integers(2, size=len(labels))

    flipped = NoisyOracle(ExampleOracle(LAW, SECOND), 0.2)
    for twin in (MaliciousOracle(flipped.clean, 0.4, toss), MaliciousOracle(flipped.clean, 0.2, flip_labels)):
        assert shares(twin) == pytest.approx(shares(flipped), abs=0.015)


def test_a_tables_condition_is_passed_on_and_its_rows_are_left_alone():
    table = TableOracle(np.zeros((4, 1)), [0, 0, 0, 0])
    oracle = MaliciousOracle(table, 0.4, lambda points, labels, _: (points + 0.5, 1 - labels))
    points, labels = oracle.draw(100)
    assert points.sum() * 2 == labels.sum() == oracle.corrupted > 0
    assert (oracle.condition, table.points.sum(), table.labels.sum()) == (table.condition, 0, 0)
    assert not hasattr(NoisyOracle(ExampleOracle(LAW, FIRST), 0.1), "condition")


@pytest.mark.parametrize("rate", [0.5, 0.7, -0.1, 20, float("nan"), "0.1", None])
def test_a_rate_outside_the_model_is_refused(rate):
    with pytest.raises(InputError, match="the noise rate must be"):
        NoisyOracle(ExampleOracle(LAW, FIRST), rate)


def test_at_the_blinding_rate_the_two_laws_are_equal_as_fractions():
    def law(target, rival):
        adversary = Impersonator(LAW, target, rival)
        rate, masses = Fraction(adversary.blinding_rate).limit_denominator(100), Counter()
        assert rate == Fraction(1, 5)
        for share, source, concept in ((1 - rate, LAW, target), (rate, adversary.region, adversary.rival)):
            for point, label, weight in zip(source.points, concept.predict(source.points), source.weights, strict=True):
                masses[point, label] += share * Fraction(weight)
        return masses

    assert law(FIRST, SECOND) == law(SECOND, FIRST)


@pytest.mark.parametrize("rate", [0.2, 0.45])
@pytest.mark.parametrize(("target", "rival"), [(FIRST, SECOND), (SECOND, FIRST)])
def test_the_impersonator_hides_the_target_at_any_higher_rate(rate, target, rival):
    oracle = MaliciousOracle(ExampleOracle(LAW, target), rate, Impersonator(LAW, target, rival, rate))
    assert shares(oracle) == pytest.approx([0.6, 0, 0.2, 0.2], abs=0.01)


def test_bad_adversaries_are_refused():
    with pytest.raises(InputError, match="agrees with the target"):
        Impersonator(LAW, FIRST, Constant(0))
    with pytest.raises(InputError, match="shape"):
        MaliciousOracle(ExampleOracle(LAW, FIRST), 0.4, lambda *_: ([0], [1])).draw(100)
