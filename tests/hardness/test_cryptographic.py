"""Learners turned into distinguishers and inverters."""

import hmac
import math
from functools import partial

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import Constant, Parity, boolean_cube
from paclearn.hardness import (
    CubeKey,
    CubeOracle,
    KeyedHash,
    RandomFunction,
    RootBit,
    distinguish,
    learn_to_invert,
    random_acceptance,
)
from paclearn.hardness.cube_roots import _is_suitable
from paclearn.lab.experiments.hardness import memorise
from paclearn.noise import learn_parity

KEY = b"k" * 32


def acceptance(learner, function, n, **settings):
    return np.mean([distinguish(learner, function(seed), n, seed=seed, **settings) for seed in range(200)])


def test_the_keyed_hash_is_hmac_of_the_bits_whatever_their_type():
    cube = boolean_cube(6)
    expected = [hmac.new(KEY, bytes(row.tolist()), "sha256").digest()[-1] % 2 for row in cube]
    for points in (cube, cube.astype(float), np.asfortranarray(cube == 1)):
        assert KeyedHash(KEY).predict(points).tolist() == expected
    with pytest.raises(InputError, match="bytes"):
        KeyedHash("secret")


def test_a_random_function_is_balanced_and_keeps_its_values():
    function, cube = RandomFunction(), boolean_cube(10)
    values = function.predict(np.vstack([cube, cube]))
    assert np.array_equal(values[:1024], values[1024:])
    assert np.array_equal(function.predict(cube[::-1]), values[:1024][::-1])
    assert 0.4 < values.mean() < 0.6


def test_elimination_accepts_parities_and_neither_random_functions_nor_the_hash():
    learner = partial(learn_parity, 16)
    assert acceptance(learner, lambda seed: Parity([seed % 7, 9, 15]), 16) >= 0.95
    assert acceptance(learner, RandomFunction, 16) <= 0.5
    assert acceptance(learner, lambda _: KeyedHash(KEY), 16) <= 0.5


def test_only_the_key_helps_against_the_hash():
    assert acceptance(lambda *_: KeyedHash(KEY), lambda _: KeyedHash(KEY), 32) == 1
    assert acceptance(lambda *_: KeyedHash(b"other"), lambda _: KeyedHash(KEY), 32) == pytest.approx(0.5, abs=0.15)


def test_membership_queries_reach_the_bound_for_random_functions_and_no_more():
    half = boolean_cube(4)[:8]

    class HalfKnown:
        def __init__(self, box, *_):
            self.values = np.append(box.label(half), [0] * 8)

        def predict(self, points):
            return self.values[points @ [1, 2, 4, 8]]

    assert random_acceptance(4, 8) == pytest.approx(0.75)
    assert acceptance(HalfKnown, RandomFunction, 4, max_draws=8) == pytest.approx(0.75, abs=0.1)
    assert acceptance(HalfKnown, RandomFunction, 4, max_draws=7) == 0


def test_a_hypothesis_cannot_ask_the_box_for_the_answer():
    class Lazy:
        def __init__(self, box, *_):
            self.predict = box.label

    assert acceptance(Lazy, RandomFunction, 8) == 0


def test_cubing_permutes_the_forty_units_of_55():
    key, units = CubeKey(5, 11), [x for x in range(55) if math.gcd(x, 55) == 1]
    assert (key.modulus, key.exponent, len(units)) == (55, 27, 40)
    assert [key.root(x**3 % 55) for x in units] == units


@pytest.mark.parametrize(("p", "q"), [(5, 7), (5, 5), (2, 5), (5, 35), (5, 1), (5, 2**2000 + 1), (5, "11")])
def test_unsuitable_keys_are_refused(p, q):
    with pytest.raises(InputError):
        CubeKey(p, q)


def test_the_modulus_35_is_refused():
    with pytest.raises(InputError, match="not the modulus"):
        CubeOracle(35, 0)


def test_primes_match_trial_division():
    for number in range(6000):
        assert _is_suitable(number) == (number % 6 == 5 and all(number % d for d in range(2, math.isqrt(number) + 1)))


@pytest.mark.parametrize("bits", [*range(6, 14), 64, 65, 256])
def test_generated_keys_have_the_size_asked_for(bits):
    for seed in range(3):
        key = CubeKey.generate(bits, seed)
        assert key.modulus.bit_length() == bits
        assert key.root(2**3) == 2


def test_examples_made_without_the_key_are_uniform_and_right():
    points, labels = CubeOracle(55, 2).draw(8000)
    counts = np.bincount(points @ (1 << np.arange(6)))
    assert np.flatnonzero(counts).tolist() == [x for x in range(55) if math.gcd(x, 55) == 1]
    assert counts[counts > 0] == pytest.approx(200, abs=70)
    assert np.array_equal(RootBit(CubeKey(5, 11), 2).predict(points), labels)


def test_a_lookup_table_inverts_55():
    def learner(oracle, epsilon, delta):
        assert epsilon == delta == 1 / 24
        return memorise(*oracle.draw(1000))

    units = [x for x in range(55) if math.gcd(x, 55) == 1]
    assert learn_to_invert(learner, 55).roots([x**3 for x in units]) == units


def test_a_learner_with_the_key_inverts_a_large_modulus_and_a_wrong_root_is_never_returned():
    key, root = CubeKey.generate(128), 3**70
    assert learn_to_invert(lambda oracle, *_: RootBit(key, oracle.bit), key.modulus).roots([root**3]) == [root]
    assert learn_to_invert(lambda *_: Constant(1), key.modulus).roots([root**3]) == [None]
