"""Every inverse against ball arithmetic: the result is past the true root, and a step of 1e-10 back is short of it."""

import json
import math
import random
from fractions import Fraction

import pytest
from flint import arb, ctx

from paclearn import bounds
from paclearn.bounds.sequential import _BET_WEIGHTS, _BETS

CASES = 120
STEP = 1e-10


@pytest.fixture(autouse=True)
def precision():
    before, ctx.prec = ctx.prec, 1400  # Enough to hold 1 - 1e-300.
    yield
    ctx.prec = before


def cases(seed, most_variance=math.inf):
    """Counts and ln(delta), spread evenly in their logarithms, with k near either end."""
    rng = random.Random(seed)
    for _ in range(CASES):
        m = round(10 ** rng.uniform(0, 10))
        k = int((min(m, most_variance) + 1) ** rng.random()) - 1
        yield rng.choice([k, k, m - k]), m, -(10 ** rng.uniform(*rng.choice([(-12, 5), (-1, 2)])))


def log_choose(m, k):
    return arb(m + 1).lgamma() - arb(k + 1).lgamma() - arb(m - k + 1).lgamma()


def mass(k, m, p):
    return (log_choose(m, k) + k * p.log() + (m - k) * (1 - p).log()).exp()


def binomial_cdf(k, m, p):
    """P(Binomial(m, p) <= k), summed from k away from the mean."""
    if k >= m:
        return arb(1)
    if k > m * p:
        return 1 - binomial_cdf(m - k - 1, m, 1 - p)
    odds, total, term = (1 - p) / p, arb(1), arb(1)
    for j in range(k, 0, -1):
        term *= odds * j / (m - j + 1)
        total += term
        if term < 1e-40:
            total += arb(0, (j * term).upper())  # The terms fall, so this covers the rest.
            break
    return total * mass(k, m, p)


def kl(q, p):
    return (q * (q / p).log() if q != 0 else 0) + ((1 - q) * ((1 - q) / (1 - p)).log() if q != 1 else 0)


def assert_upper(result, excess, least=0, *, tight=True):
    """`excess(p)` is positive above the true root, and negative from `least` up to it."""
    assert 0 < result <= 1
    assert result == 1 or excess(arb(result)) > 0
    back = arb(result) * (1 - STEP)
    assert not tight or back <= least or excess(back) < 0


def assert_lower(result, excess, most=1):
    assert 0 <= result < 1
    assert result == 0 or excess(arb(result)) > 0
    back = arb(max(result, 1e-300)) * (1 + STEP)
    assert back >= most or excess(back) < 0


def test_reference_vectors(shared):
    for vector in json.loads(shared("vectors.json").read_text()):
        result, value = Fraction(getattr(bounds, vector["formula"])(**vector["args"])), Fraction(vector["value"])
        below, above = Fraction(1, 10**19), Fraction(1, 10**9)
        if vector["formula"] == "binomial_lower":
            below, above = (1 if value < 1e-300 else above), below
        elif vector["formula"] == "sauer":
            below = above = 0
        assert value * (1 - below) <= result <= value * (1 + above), vector


HARD_COUNTS = [(999, 10**9, math.log(0.05)), (999, 10**9, -690.0), (5 * 10**7, 10**8, -3.0), (3, 10**15, -3.0)]


@pytest.mark.parametrize(("k", "m", "level"), [*cases(1, 10**5), *HARD_COUNTS])
def test_binomial_limits(k, m, level):
    delta = arb(level).exp()
    assert_upper(bounds.binomial_upper(k, m, log_delta=level), lambda p: delta - binomial_cdf(k, m, p))
    assert_lower(bounds.binomial_lower(k, m, log_delta=level), lambda p: delta - binomial_cdf(m - k, m, 1 - p))


@pytest.mark.parametrize(("k", "m", "level"), list(cases(2, 10**4)))
def test_occam_and_compression(k, m, level):
    bits, d = 37.5 * (m % 60), int((m - k) ** 0.4)
    share = arb(level).exp() / arb(2) ** bits
    assert_upper(bounds.occam(k, m, bits, log_delta=level), lambda p: share - binomial_cdf(k, m, p))
    smaller = share / log_choose(m, d).exp() / ((d + 1) * (d + 2))
    assert_upper(bounds.compression(k, m, d, bits, log_delta=level), lambda p: smaller - binomial_cdf(k, m - d, p))


@pytest.mark.parametrize(("d", "m", "level"), [case for case in cases(3, 10**4) if case[0] < case[1]])
def test_preferent_compression(d, m, level):
    def excess(p):
        return arb(level).exp() * binomial_cdf(m - d - 1, m, 1 - p) - m * p * mass(d, m, p)

    assert_upper(bounds.preferent_compression(d, m, log_delta=level), excess, tight=level < -1e-3)


@pytest.mark.parametrize(("k", "m", "level"), list(cases(4)))
def test_kl_inverses(k, m, level):
    q, budget = k / m, -level / m
    assert_upper(bounds.kl_upper(q, budget), lambda p: kl(arb(q), p) - budget, q)
    assert_lower(bounds.kl_lower(q, budget), lambda p: kl(arb(q), p) - budget, q)


@pytest.mark.parametrize(("k", "m", "level"), list(cases(5)))
def test_sequential_bounds(k, m, level):
    def mixture(p):
        evidence = arb(k + 0.5).lgamma() + arb(m - k + 0.5).lgamma() - arb(m + 1).lgamma() - arb.pi().log()
        return evidence - k * p.log() - (m - k) * (1 - p).log() + level

    def wealth(p):
        pairs = [(arb(weight), arb(bet)) for weight, bet in zip(_BET_WEIGHTS, _BETS, strict=True)]
        return (sum(w * (1 - c) ** k / (1 - c * p) ** m for w, c in pairs) / sum(w for w, _ in pairs)).log() + level

    assert_upper(bounds.anytime_upper(k, m, log_delta=level), mixture, k / m)
    assert_lower(bounds.anytime_lower(k, m, log_delta=level), mixture, k / m)
    assert_upper(bounds.online_to_batch_upper(k, m, log_delta=level), wealth, tight=level < -1e-3)


@pytest.mark.parametrize(("k", "m", "level"), list(cases(6, 300))[:60])
def test_vc_bounds(k, m, level):
    k, d, ctx.prec = min(k, m - k), m % 40, 200
    exact = arb(bounds.sauer(d, m)).log()
    assert exact <= bounds.log_sauer(d, m) <= exact * (1 + STEP)

    eta = ((4 * arb(bounds.sauer(d, 2 * m))).log() - level) / m
    classical = arb(k) / m + 2 * eta + 2 * (eta * eta + eta * k / m).sqrt()
    assert_upper(bounds.vapnik_upper(k, m, d, log_delta=level), lambda p: p - classical)

    def tail(errors):
        splits = [j for j in range(min(k, errors) + 1) if m - j <= 5 * m - errors]
        logs = [log_choose(errors, j) + log_choose(5 * m - errors, m - j) - log_choose(5 * m, m) for j in splits]
        return sum(log.exp() for log in logs)

    result = bounds.vc_upper(k, m, d, log_delta=level)
    ghosts, threshold = round(result * 4 * m), arb(level).exp() / 4 / bounds.sauer(d, 5 * m)
    assert result >= Fraction(ghosts, 4 * m)
    assert tail(ghosts + k + 1) <= threshold
    assert ghosts == 1 or tail(math.floor(ghosts * (1 - STEP)) + k + 1) > threshold
