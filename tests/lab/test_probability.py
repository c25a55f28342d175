import math

import pytest

from paclearn import bounds
from paclearn.lab.experiments import probability

BROKEN = [
    (probability.markov_chebyshev, {"markov": lambda mean, a: mean}),
    (probability.markov_chebyshev, {"reverse_markov": lambda mean, a: mean}),
    (probability.markov_chebyshev, {"chebyshev": lambda variance, a: variance / a}),
    (probability.hoeffding, {"tail": lambda m, t: math.exp(-4 * m * t * t)}),
    (probability.hoeffding, {"rows": lambda radius, delta: bounds.hoeffding_rows(radius, delta) // 4}),
    (probability.chernoff, {"kl": lambda m, p, q: bounds.kl_tail(2 * m, p, q)}),
    (probability.chernoff, {"upper": lambda m, p, gamma: math.exp(-m * p * gamma**2 / 2)}),
    (probability.chernoff, {"lower": lambda m, p, gamma: math.exp(-m * gamma**2 / 2)}),
    (probability.union_budget, {"share": lambda delta, i: delta / i}),
    (probability.union_budget, {"miss": lambda m, epsilon: math.exp(-2 * m * epsilon)}),
]


@pytest.mark.parametrize(("experiment", "broken"), BROKEN, ids=[f"{e.name}-{next(iter(b))}" for e, b in BROKEN])
def test_only_a_wrong_formula_fails_the_verdict(experiment, broken):
    assert all(comparison.holds for comparison in experiment())
    assert not all(comparison.holds for comparison in experiment(**broken))
