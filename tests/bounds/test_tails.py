import math
from fractions import Fraction

import pytest

from paclearn import bounds
from paclearn.lab.frequency import binomial_law


def test_markov_and_chebyshev_meet_their_extreme_laws():
    assert Fraction(1, 3) <= bounds.markov_tail(1, 3) == pytest.approx(1 / 3)
    assert Fraction(1, 7) >= bounds.reverse_markov_tail(1 / 4, 1 / 8) == pytest.approx(1 / 7)
    assert Fraction(1, 9) <= bounds.chebyshev_tail(1, 3) == pytest.approx(1 / 9)
    assert bounds.markov_tail(math.inf, 3) == bounds.chebyshev_tail(math.inf, 3) == 1
    assert bounds.reverse_markov_tail(0.1, 0.2) == 0


def test_hoeffding():
    assert bounds.hoeffding_rows(0.05, 0.05) == bounds.hoeffding_rows(0.1, 0.05, width=2) == 738
    assert bounds.hoeffding_radius(738, 0.05) <= 0.05 < bounds.hoeffding_radius(737, 0.05)
    assert bounds.hoeffding_tail(100, bounds.hoeffding_radius(100, 0.05, 3), 3) == pytest.approx(0.025)
    assert bounds.hoeffding_tail(10**6, 1) > 0


@pytest.mark.parametrize("p", [0.01, 0.3, 0.5, 0.9])
def test_exact_tails_lie_below_the_kl_form_and_that_below_the_others(p):
    for m in range(1, 61):
        law = binomial_law(m, p)
        for k in range(m + 1):
            q = k / m
            exact = law[k:].sum() if q >= p else law[: k + 1].sum()
            chernoff = bounds.chernoff_upper_tail if q >= p else bounds.chernoff_lower_tail
            others = min(bounds.hoeffding_tail(m, abs(q - p)), chernoff(m, p, abs(q / p - 1)))
            assert exact <= bounds.kl_tail(m, p, q) <= others


def test_chernoff():
    assert bounds.chernoff_upper_tail(100, 0.01, 1) == pytest.approx(0.7165, abs=5e-5)
    assert bounds.chernoff_upper_tail(100, 0.1, 0.5) == pytest.approx(math.exp(-2.5 / 3))
    assert bounds.chernoff_upper_tail(100, 0.01, 4) == pytest.approx(math.exp(-16 / 6))
    assert bounds.chernoff_lower_tail(100, 0.1, 0.5) == pytest.approx(math.exp(-1.25))
    assert bounds.kl_tail(10, 0.5, 1) == pytest.approx(2**-10)


def test_the_shares_of_delta_never_add_up_to_more():
    assert sum(Fraction(bounds.delta_share(0.05, i)) for i in range(1, 100)) <= Fraction(0.05) * Fraction(99, 100)
    assert bounds.delta_share(0.06, 3) == pytest.approx(0.005)
    assert bounds.miss_chance(30, 0.1) == pytest.approx(math.exp(-3))
