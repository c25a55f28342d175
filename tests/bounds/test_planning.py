import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import binom

from paclearn import bounds


def test_textbook_sizes():
    assert bounds.consistent_rows(math.log(1000), 0.1, 0.05) == 100
    assert bounds.consistent_error(math.log(1000), 100, 0.05) == pytest.approx(math.log(20_000) / 100)
    assert bounds.consistent_rows(20 * math.log(2), 0.1, 0.05) == 169
    assert bounds.vc_rows_closed_form(3, 0.1, 0.05) == 1686
    assert bounds.vc_rows(3, 0.1, 0.05) == 680
    assert bounds.agnostic_rows(math.log(1000), 0.1, 0.05) == 2120
    assert bounds.finite_radius(math.log(1000), 2120, 0.05) <= 0.05 < bounds.finite_radius(math.log(1000), 2119, 0.05)
    assert bounds.vc_radius(3, 10_000, 0.05) == pytest.approx(0.0841, abs=5e-5)
    assert bounds.mdl_penalty(20, 1000, 0.05) == pytest.approx(0.0937, abs=5e-5)
    assert bounds.mdl_penalty(10, 500, 0.05) == pytest.approx(bounds.finite_radius(math.log(1024), 500, 0.05))


def test_lower_bounds():
    assert bounds.vc_rows_lower(33, 0.01, 0.2) == 101
    assert bounds.vc_rows_lower(33, 0.01, 0.25) == bounds.vc_rows_lower(2, 0.01, 0.25) == 69
    assert bounds.vc_rows_lower(1, 0.01, 0.05) == bounds.vc_rows_lower(33, 0.01, 0.5) == 0
    assert bounds.vc_agnostic_rows_lower(32, 0.01, 0.01) == 1000
    assert bounds.vc_agnostic_rows_lower(32, 0.01, 0.05) == bounds.vc_rows_lower(32, 0.01, 0.05)


@pytest.mark.parametrize(("d", "epsilon", "delta"), list(product([0, 1, 7, 60], [0.9, 0.1, 0.003], [0.9, 0.01, 1e-9])))
def test_least_sizes_are_least_and_lower_bounds_lie_below_them(d, epsilon, delta):
    def enough(m):
        return m >= 8 / epsilon and 1 + math.log2(bounds.sauer(d, 2 * m)) - epsilon * m / 2 <= math.log2(delta)

    def excess(m):
        return math.sqrt(2 * math.log(bounds.sauer(d, m)) / m) + 2 * math.sqrt(math.log(2 / delta) / (2 * m))

    rows, agnostic = bounds.vc_rows(d, epsilon, delta), bounds.vc_agnostic_rows(d, epsilon, delta)
    assert enough(rows)
    assert not enough(rows - 1)
    assert excess(agnostic) <= epsilon < excess(agnostic - 1) * (1 + 1e-10)
    plan = bounds.plan(epsilon, delta, vc=d)
    assert (plan.lower_bound or 0) <= plan.rows_needed <= rows <= bounds.vc_rows_closed_form(d, epsilon, delta)
    assert bounds.vc_agnostic_rows_lower(d, epsilon, delta) <= agnostic


def test_power_is_a_sawtooth():
    assert bounds.holdout_rows(0.1, 0.05, expected_error=0.05) == (179, 203)
    assert bounds.holdout_power(182, 0.1, 0.05, 0.05) < 0.8 <= bounds.holdout_power(179, 0.1, 0.05, 0.05)
    assert [bounds.holdout_power(m, 0.05, 0, 0.05) for m in (0, 58, 59)] == [0, 0, 1]


@pytest.mark.parametrize("seed", range(40))
def test_the_search_agrees_with_a_scan_of_every_size(seed):
    rng = np.random.default_rng(seed)
    epsilon, delta, power = rng.uniform(0.05, 0.97), rng.uniform(0.03, 0.9) ** 2, rng.uniform(0.1, 0.99)
    p = epsilon * rng.uniform(0, 0.8)
    first, stable = bounds.holdout_rows(epsilon, delta, expected_error=p, power=power)
    sizes = np.arange(1, 3 * stable + 200)
    has_power = binom.cdf(binom.ppf(delta, sizes, epsilon) - 1, sizes, p) >= power
    assert (first, stable) == (sizes[has_power][0], sizes[~has_power].max(initial=0) + 1)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.05, 0.05), (0.5, 0.25), (0.9, 0.5), (1e-7, 1e-9)])
def test_the_planned_rows_pass_and_one_fewer_does_not(epsilon, delta):
    rows = bounds.plan(epsilon, delta).rows_needed
    assert bounds.binomial_upper(0, rows, delta) <= epsilon < bounds.binomial_upper(0, rows - 1, delta)
    rows = bounds.plan(epsilon, delta, bits=20).rows_needed
    assert (
        bounds.occam(0, rows, 20, delta) <= epsilon * (1 + 1e-15) < bounds.occam(0, rows - 1, 20, delta) * (1 + 1e-14)
    )


@pytest.mark.parametrize("m", range(1, 8))
def test_k_errors_all_land_in_the_second_half_with_chance_at_most_two_to_the_minus_k(m):
    second_halves = [set(half) for half in combinations(range(2 * m), m)]
    for k in range(m + 1):
        chance = Fraction(sum(half >= set(range(k)) for half in second_halves), len(second_halves))
        assert chance == Fraction(math.comb(m, k), math.comb(2 * m, k)) <= Fraction(1, 2**k)
        assert (chance == Fraction(1, 2**k)) == (k <= 1)


def test_an_infinite_dimension_is_not_learnable_and_a_vast_one_is():
    endless, vast = bounds.plan(0.1, vc=math.inf), bounds.plan(0.1, vc=3201)
    assert (endless.learnable, endless.rows_needed, endless.comparison) == (False, None, ())
    assert vast.learnable
    assert vast.lower_bound == 1001 < vast.rows_needed
