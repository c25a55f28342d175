"""Experiments on priors and description length."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from paclearn import bounds
from paclearn.concepts import FiniteSet, Intervals
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.experiments import Factory
from paclearn.lab.experiments.pac_trials import frequency_test
from paclearn.lab.experiments.vc_samples import interval_problem
from paclearn.lab.frequency import failure_shares
from paclearn.oracles import ExampleOracle, FiniteDistribution, NoisyOracle
from paclearn.pac import (
    MDLLearner,
    PrefixLanguage,
    elias_gamma,
    is_prefix_free,
    kraft_sum,
    minimise_structural_risk,
    prefix_code,
    read_finite_set,
    read_program,
)


def _up_to(bits: int, decode: Factory) -> list[Any]:
    return list(takewhile(lambda entry: entry[0] <= bits, PrefixLanguage(decode)))


@experiment("kraft-inequality", "MDL-1")
def kraft_inequality(
    run: Run, *, code: Factory = elias_gamma, builder: Factory = prefix_code, runs: int = 30
) -> list[Comparison]:
    """Sum 2^-length over the gamma code, and build codes from the lengths that random priors ask for."""
    sizes = [1, 3, 10, 30, 100, 300]
    sums = [float(kraft_sum(len(code(i)) for i in range(1, size + 1))) for size in sizes]

    def builds(size: int) -> bool:
        lengths = [math.ceil(1e-9 - math.log2(p)) for p in run.rng.dirichlet(np.ones(size))]
        words = builder(lengths)
        return is_prefix_free(words) and list(map(len, words)) == lengths

    built = [sum(builds(size) for _ in range(runs)) for size in sizes]
    return [
        Comparison("The gamma code is a prior", "codewords", "Kraft sum", sizes, sums, [1] * len(sizes), log_x=True),
        Comparison(
            "Every prior has a code", "codewords", "codes built", sizes, built, [runs] * len(sizes), "equal", log_x=True
        ),
    ]


@experiment("structural-risk", "MDL-2")
def structural_risk(
    run: Run,
    *,
    selector: Factory = minimise_structural_risk,
    sizes: Sequence[int] = (100, 300, 1000, 3000),
    noise: float = 0.1,
    delta: float = 0.05,
    runs: int = 60,
) -> list[Comparison]:
    """Choose the number of intervals for noisy labels of two, and check both promises against the exact error."""
    classes = [Intervals(k) for k in range(6)]

    def failures(m: int, rng: np.random.Generator) -> tuple[bool, bool]:
        oracle = NoisyOracle(interval_problem(2, rng), noise, rng)
        chosen = selector(classes, *oracle.draw(m), delta)
        error = noise + (1 - 2 * noise) * oracle.error(chosen.hypothesis)
        penalty = bounds.vc_radius(4, m, delta / len(classes) / 2)
        return error > chosen.guarantee.bound, error > noise + 2 * penalty

    broken, beaten = np.transpose([np.sum(run.repeat(partial(failures, m), runs), axis=0) for m in sizes])
    return [
        failure_shares("The stated bound rarely fails", "examples", sizes, broken, runs, delta, log_x=True),
        failure_shares(
            "The choice is within two penalties of the best", "examples", sizes, beaten, runs, delta, log_x=True
        ),
    ]


@experiment("minimum-description-length", "MDL-3")
def minimum_description_length(
    run: Run,
    *,
    learner: Factory = MDLLearner,
    bits: int = 10,
    epsilons: Sequence[float] = (0.2, 0.1, 0.05),
    delta: float = 0.05,
    runs: int = 80,
) -> list[Comparison]:
    """Learn a random short program on the integers, by trying programs in order of length."""
    programs, domain = _up_to(bits, read_program), FiniteDistribution(range(-10, 11))

    def problem(_epsilon: float, rng: np.random.Generator) -> ExampleOracle:
        return ExampleOracle(domain, programs[rng.integers(len(programs))][1], rng)

    title = "The shortest fit rarely errs above epsilon"
    return [frequency_test(run, title, learner(programs), problem, epsilons, delta, runs)]


@experiment("universal-learning", "MDL-4")
def universal_learning(
    run: Run, *, learner: Factory = MDLLearner, epsilon: float = 0.1, delta: float = 0.05, runs: int = 40
) -> list[Comparison]:
    """Learn ever larger finite sets of integers. Their class has infinite VC dimension, so the sample has to grow."""
    language, domain = _up_to(12, read_finite_set), FiniteDistribution(range(8))
    learn, sizes = learner(language), range(6)
    lengths = {hypothesis: length for length, hypothesis in language}

    def trial(size: int, rng: np.random.Generator) -> tuple[bool, int]:
        oracle = ExampleOracle(domain, FiniteSet(range(size)), rng)
        return oracle.error(learn(oracle, epsilon, delta).hypothesis) > epsilon, oracle.draws

    trials = np.array([run.repeat(partial(trial, size), runs) for size in sizes])
    paid = [bounds.consistent_rows(lengths[FiniteSet(range(size))] * math.log(2), epsilon, delta) for size in sizes]
    return [
        failure_shares("Each target is learned", "size of the target", sizes, trials[:, :, 0].sum(axis=1), runs, delta),
        Comparison(
            "The target's own length pays for the sample",
            "size of the target",
            "most examples drawn",
            sizes,
            trials[:, :, 1].max(axis=1).tolist(),
            paid,
        ),
    ]
