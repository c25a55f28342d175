"""Classification noise and malicious noise (NOISE-1 to NOISE-5)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from paclearn.bounds import hoeffding_radius
from paclearn.concepts import Conjunction, Conjunctions, FiniteClass, Oracle, boolean_cube, count_errors
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.frequency import failure_shares
from paclearn.noise import (
    learn_despite_malice,
    malicious_rate_limit,
    minimise_disagreement,
    noisy_disagreement,
    noisy_rows_lower,
)
from paclearn.oracles import (
    ExampleOracle,
    FiniteDistribution,
    Impersonator,
    MaliciousOracle,
    NoisyOracle,
    ProductDistribution,
)
from paclearn.oracles.noisy import NoiseAdversary
from paclearn.pac import Learned

DELTA = 0.05


@experiment("label-flips", "NOISE-1")
def label_flips(
    run: Run, *, formula: Callable[[float, float], float] = noisy_disagreement, draws: int = 100_000
) -> list[Comparison]:
    """A hypothesis of error 10% is compared with flipped labels. The limits are the formula's, give or take chance."""
    concepts, rates = FiniteClass([[0, 0], [0, 1]]), [0.0, 0.1, 0.2, 0.3, 0.4, 0.49]
    clean = ExampleOracle(FiniteDistribution([0, 1], [9, 1]), concepts[0], run.rng)
    seen = [count_errors(concepts[1], *NoisyOracle(clean, rate, run.rng).draw(draws)) / draws for rate in rates]
    expected, radius = np.array([formula(0.1, rate) for rate in rates]), hoeffding_radius(draws, 1e-6 / len(rates))
    compare = partial(Comparison, x_label="noise rate", y_label="disagreement", x=rates, observed=seen)
    return [
        compare("Disagreement is no more than rate + (1 - 2 rate) error", allowed=(expected + radius).tolist()),
        compare("And no less", allowed=(expected - radius).tolist(), relation="at least"),
    ]


@experiment("minimum-disagreement", "NOISE-2")
def minimum_disagreement(
    run: Run, *, learner: Callable[..., Learned] = minimise_disagreement, runs: int = 40
) -> list[Comparison]:
    """The conjunction that disagrees least with noisy examples is within 10% of the target."""
    rates = [0.05, 0.15, 0.25, 0.35]

    def fails(rate: float, rng: np.random.Generator) -> bool:
        oracle = NoisyOracle(ExampleOracle(ProductDistribution(3), Conjunction([0], [2]), rng), rate, rng)
        return oracle.error(learner(Conjunctions(3), oracle, 0.1, DELTA, max_rate=rate)) > 0.1

    failures = [sum(run.repeat(partial(fails, rate), runs)) for rate in rates]
    return [failure_shares("Minimum disagreement seldom fails", "noise rate", rates, failures, runs, DELTA)]


@experiment("cost-of-noise", "NOISE-3")
def cost_of_noise(
    run: Run, *, lower: Callable[[float, float, float], int] = noisy_rows_lower, runs: int = 300
) -> list[Comparison]:
    """To tell "always 0" from "always 1" through noise, the best rule is a majority vote.

    The examples that it needs are worked out exactly, set beside the lower bound, and then tried.
    """
    from scipy.special import bdtrc

    concepts, rates = FiniteClass([[0], [1]]), [0.1, 0.2, 0.3, 0.4, 0.45, 0.48]
    odd = np.arange(1, 5001, 2)  # One more example, with ties settled by a coin, gains nothing.
    needed = [int(odd[np.argmax(bdtrc(odd // 2, odd, rate) <= DELTA)]) for rate in rates]

    def fails(rate: float, size: int, rng: np.random.Generator) -> bool:
        target = concepts[int(rng.integers(2))]
        oracle = NoisyOracle(ExampleOracle(FiniteDistribution([0]), target, rng), rate, rng)
        return concepts.erm(*oracle.draw(size)) != target

    failures = [sum(run.repeat(partial(fails, rate, size), runs)) for rate, size in zip(rates, needed, strict=True)]
    least = [lower(1, DELTA, rate) for rate in rates]
    return [
        Comparison(
            "No rule beats the lower bound", "noise rate", "examples", rates, needed, least, "at least", log_y=True
        ),
        failure_shares("That many are enough for the vote", "noise rate", rates, failures, runs, DELTA),
    ]


@experiment("malicious-limit", "NOISE-4")
def malicious_limit(
    run: Run,
    *,
    adversary: Callable[..., NoiseAdversary] = Impersonator,
    limit: Callable[[float], float] = malicious_rate_limit,
    runs: int = 200,
) -> list[Comparison]:
    """Two concepts differ on one point of mass tau, and a coin picks the target.

    At the rate tau / (1 + tau), an adversary who backs the other one leaves the best learner right half of the time,
    however many examples it has. The limit is one half, less what chance explains.
    """
    concepts, masses = FiniteClass([[0, 0], [0, 1]]), [0.02, 0.05, 0.1, 0.25, 0.5]

    def fails(mass: float, rng: np.random.Generator) -> bool:
        law, coin = FiniteDistribution([0, 1], [1 - mass, mass]), int(rng.integers(2))
        target, rival = concepts[coin], concepts[1 - coin]
        oracle = MaliciousOracle(ExampleOracle(law, target, rng), limit(mass), adversary(law, target, rival), rng)
        return concepts.erm(*oracle.draw(3000)) != target

    shares = [sum(run.repeat(partial(fails, mass), runs)) / runs for mass in masses]
    half = [0.5 - hoeffding_radius(runs, 1e-6 / len(masses))] * len(masses)
    return [
        Comparison("The learner errs by tau half of the time", "tau", "share of runs", masses, shares, half, "at least")
    ]


@experiment("malicious-tolerance", "NOISE-5")
def malicious_tolerance(
    run: Run, *, learner: Callable[[FiniteClass, Oracle, float, float], Learned] = learn_despite_malice, runs: int = 100
) -> list[Comparison]:
    """An adversary with a quarter of epsilon of the examples backs a hypothesis whose error is just above epsilon."""
    concepts, epsilons = FiniteClass(boolean_cube(5)), [0.02, 0.05, 0.1, 0.2, 0.45]

    def fails(epsilon: float, rng: np.random.Generator) -> bool:
        law = FiniteDistribution(range(5), [1.01 * epsilon] + [(1 - 1.01 * epsilon) / 4] * 4)
        target, rival = concepts[1], concepts[0]  # A tie goes to the rival.
        oracle = MaliciousOracle(ExampleOracle(law, target, rng), epsilon / 4, Impersonator(law, target, rival), rng)
        return oracle.error(learner(concepts, oracle, epsilon, DELTA)) > epsilon

    failures = [sum(run.repeat(partial(fails, epsilon), runs)) for epsilon in epsilons]
    return [failure_shares("The adversary seldom wins", "epsilon", epsilons, failures, runs, DELTA, log_x=True)]
