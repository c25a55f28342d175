"""The frequency test for PAC learners (PAC-1)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from paclearn.lab.experiment import Comparison, Run
from paclearn.lab.frequency import failure_shares
from paclearn.oracles import ExampleOracle
from paclearn.pac import PACLearner

Problem = Callable[[float, np.random.Generator], ExampleOracle]
"""Makes a fresh oracle that knows the exact error. It is told epsilon, so it can be as hard as possible for it."""


def frequency_test(
    run: Run, title: str, learner: PACLearner, problem: Problem, epsilons: Sequence[float], delta: float, runs: int
) -> Comparison:
    """At each epsilon, the share of runs whose exact error exceeded it, beside the most that delta can explain."""

    def fails(epsilon: float, rng: np.random.Generator) -> bool:
        oracle = problem(epsilon, rng)
        return oracle.error(learner(oracle, epsilon, delta).hypothesis) > epsilon

    failures = [sum(run.repeat(partial(fails, epsilon), runs)) for epsilon in epsilons]
    return failure_shares(title, "epsilon", epsilons, failures, runs, delta, log_x=True)
