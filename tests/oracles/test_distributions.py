import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import (
    Box,
    Conjunction,
    Constant,
    Disjunction,
    Halfspace,
    IntervalUnion,
    Labelling,
    Parity,
    count_errors,
)
from paclearn.oracles import FiniteDistribution, ProductDistribution, UniformBox

BIASED = ProductDistribution(3, [0.1, 0.5, 0.8])


@pytest.mark.parametrize(
    ("distribution", "first", "second", "error"),
    [
        (FiniteDistribution(range(3), [1, 2, 5]), Labelling((1, 0, 1)), Labelling((0, 0, 0)), 0.75),
        (BIASED, Conjunction([0]), Conjunction([2], [0]), 0.82),
        (BIASED, Conjunction([0], [0]), Conjunction([1, 2]), 0.4),
        (BIASED, Disjunction([0]), Disjunction([0], [2]), 0.18),
        (BIASED, Parity([0, 1]), Parity([1, 2]), 0.74),
        (BIASED, Parity([0]), Conjunction([0, 2]), 0.02),
        (UniformBox([0, 0], [2, 2]), Box([0, 0], [1, 1]), Box([0.5, 0], [9, 1]), 0.375),
        (UniformBox([0, 0], [2, 2]), Box([np.inf] * 2, [-np.inf] * 2), Box([0, 0], [1, 1]), 0.25),
        (UniformBox(0, 10), IntervalUnion([(1, 2), (5, np.inf)]), Box(0, 6), 0.8),
        (UniformBox(0, 10), IntervalUnion([(1, 2)]), Constant(1), 0.9),
    ],
)
def test_the_exact_error_is_what_samples_show(distribution, first, second, error):
    assert distribution.error(first, second) == pytest.approx(error)
    points = distribution.sample(20_000, np.random.default_rng(0))
    assert count_errors(first, points, second.predict(points)) / 20_000 == pytest.approx(error, abs=0.015)


@pytest.mark.parametrize(
    "action",
    [
        lambda: FiniteDistribution([]),
        lambda: FiniteDistribution([0, 1], [1, -0.5]),
        lambda: FiniteDistribution([0, 1], [0, 0]),
        lambda: FiniteDistribution([0, 1], [1, np.nan]),
        lambda: ProductDistribution(2, [0.5] * 3),
        lambda: ProductDistribution(2, 50),
        lambda: ProductDistribution(40).error(Parity([0]), Constant(1)),
        lambda: UniformBox([0, 0], [1, 0]),
        lambda: UniformBox([0, 0], [1, 1]).error(Halfspace([1, 1]), Constant(1)),
    ],
)
def test_bad_input_is_refused(action):
    with pytest.raises(InputError):
        action()
