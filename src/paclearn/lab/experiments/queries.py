"""Statistical queries and parities (SQ-1 to SQ-7)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paclearn.bounds import allowed_violations, hoeffding_radius
from paclearn.concepts import (
    Conjunction,
    DecisionList,
    Disjunction,
    Hypothesis,
    Labelling,
    Parities,
    Parity,
    boolean_cube,
)
from paclearn.concepts.parities import ParityBasis
from paclearn.hardness import EvasiveQueries, queries_lower
from paclearn.lab.experiment import Comparison, Run, experiment
from paclearn.lab.frequency import failure_shares
from paclearn.noise import (
    ParityLearner,
    SQConjunctionLearner,
    SQDecisionListLearner,
    SQDisjunctionLearner,
    SQLearner,
    full_rank_probability,
    learn_noisy_parity,
    learn_parity,
    learn_through_noise,
    noisy_parity_rows,
)
from paclearn.noise.parities import walsh_hadamard
from paclearn.oracles import (
    ExactQueries,
    ExampleOracle,
    FiniteDistribution,
    NoisyOracle,
    ProductDistribution,
    QueryOracle,
    SampledQueries,
)
from paclearn.pac import Learned

DELTA = 0.05


def _random_parity(n: int, rng: np.random.Generator) -> ExampleOracle:
    return ExampleOracle(ProductDistribution(n), Parity(np.flatnonzero(rng.integers(2, size=n)).tolist()), rng)


@experiment("query-simulation", "SQ-1", "SQ-2")
def query_simulation(
    run: Run, *, simulation: Callable[..., QueryOracle] = SampledQueries, runs: int = 60
) -> list[Comparison]:
    """All 16 predicates on two points are estimated from examples, clean or noisy, and set beside their true values."""
    law, target, rates = FiniteDistribution([0, 1]), Labelling((0, 1)), [0.0, 0.1, 0.2, 0.3, 0.4]

    def every_predicate(points: Any, labels: Any) -> Any:
        return boolean_cube(4).T[2 * points + labels]

    truth = ExactQueries(law, target).ask(every_predicate, 0.05)

    def fails(rate: float, rng: np.random.Generator) -> bool:
        oracle = simulation(NoisyOracle(ExampleOracle(law, target, rng), rate, rng), DELTA, noise_rate=rate)
        return bool(np.abs(oracle.ask(every_predicate, 0.05) - truth).max() > 0.05)

    failures = [sum(run.repeat(partial(fails, rate), runs)) for rate in rates]
    return [failure_shares("Every answer is within its tolerance", "noise rate", rates, failures, runs, DELTA)]


@experiment("unknown-noise", "SQ-3")
def unknown_noise(
    run: Run, *, reduction: Callable[..., Learned] = learn_through_noise, runs: int = 20
) -> list[Comparison]:
    """The disjunction learner knows only that the noise rate is at most 1/4. No true rate is among its guesses."""
    rates = [0.013, 0.111, 0.177, 0.239]

    def fails(rate: float, rng: np.random.Generator) -> bool:
        oracle = NoisyOracle(ExampleOracle(ProductDistribution(2, [0.7, 0.05]), Disjunction([0]), rng), rate, rng)
        return oracle.error(reduction(SQDisjunctionLearner(2), oracle, 0.4, DELTA, max_rate=0.25)) > 0.4

    failures = [sum(run.repeat(partial(fails, rate), runs)) for rate in rates]
    return [failure_shares("Guessing the rate seldom fails", "true noise rate", rates, failures, runs, DELTA)]


@experiment("query-learners", "SQ-4")
def query_learners(
    run: Run,
    *,
    disjunctions: Callable[[int], SQLearner] = SQDisjunctionLearner,
    conjunctions: Callable[[int], SQLearner] = SQConjunctionLearner,
    decision_lists: Callable[[int], SQLearner] = SQDecisionListLearner,
    runs: int = 24,
) -> list[Comparison]:
    """An adversary moves each answer by its whole tolerance, where rare variables are the easiest to misjudge."""
    n, epsilons = 6, [0.01, 0.03, 0.1, 0.2, 0.4]
    alternating = DecisionList([(Conjunction([j]), j % 2) for j in range(3)], 1)

    def error(learner: SQLearner, target: Hypothesis, epsilon: float, rng: np.random.Generator) -> float:
        cube, share_up = boolean_cube(n), rng.choice([0, 0, 0.5, 1])
        rare = epsilon / n * rng.uniform(0.2, 3)
        ones = np.array([0.2, 0.2, rare, rare, rare, rare])
        law = FiniteDistribution(cube, np.where(cube, ones, 1 - ones).prod(axis=1))

        def rounding(truth: Any, tolerance: float) -> Any:
            return truth + np.where(rng.random(len(truth)) < share_up, tolerance, -tolerance)

        return law.error(learner(ExactQueries(law, target, rounding=rounding), epsilon), target)

    cases: list[tuple[str, SQLearner, Hypothesis]] = [
        ("Disjunctions", disjunctions(n), Disjunction([0])),
        ("Conjunctions", conjunctions(n), Conjunction([], [0])),
        ("Decision lists", decision_lists(n), alternating),
    ]
    comparisons = []
    for name, learner, target in cases:
        worst = [max(run.repeat(partial(error, learner, target, epsilon), runs)) for epsilon in epsilons]
        title = f"{name} are learned, however answers are rounded"
        comparisons.append(Comparison(title, "epsilon", "worst error", epsilons, worst, epsilons))
    return comparisons


@experiment("parities", "SQ-5")
def parities(
    run: Run,
    *,
    batch: Callable[..., Learned] = learn_parity,
    online: Callable[[int], Any] = ParityLearner,
    full_rank: Callable[[int, int], float] = full_rank_probability,
    runs: int = 40,
) -> list[Comparison]:
    """Elimination over GF(2) learns parities from a sample and online, and a few more examples than n determine one."""
    widths, sizes, rank_runs = [4, 16, 48], [6, 7, 8, 10, 12], 10 * runs

    def fails(n: int, rng: np.random.Generator) -> bool:
        oracle = _random_parity(n, rng)
        return oracle.error(batch(n, oracle, 0.1, DELTA).hypothesis) > 0.1

    def mistakes(n: int) -> int:
        learner, count = online(n), 0
        for point, label in zip(*_random_parity(n, run.rng).draw(10 * n), strict=True):
            count += learner.predict_one(point) != label
            learner.learn_one(point, label)
        return int(count)

    def determined(size: int, rng: np.random.Generator) -> bool:
        basis = ParityBasis(6)
        for point in rng.integers(2, size=(size, 6)):
            basis.add(point, 0)
        return basis.rank == 6

    failures = [sum(run.repeat(partial(fails, n), runs)) for n in widths]
    gaps = [abs(sum(run.repeat(partial(determined, m), rank_runs)) / rank_runs - full_rank(6, m)) for m in sizes]
    radius = [hoeffding_radius(rank_runs, 1e-7 / len(sizes))] * len(sizes)
    return [
        failure_shares("A consistent parity is seldom bad", "variables", widths, failures, runs, DELTA),
        Comparison(
            "Online, at most n mistakes", "variables", "mistakes", widths, [mistakes(n) for n in widths], widths
        ),
        Comparison(
            "The chance of full rank is as stated", "examples of 6 variables", "gap to the formula", sizes, gaps, radius
        ),
    ]


@experiment("query-lower-bound", "SQ-6")
def query_lower_bound(
    run: Run,
    *,
    lower: Callable[[int, float, float], int] = queries_lower,
    widths: Sequence[int] = (5, 6, 7, 8, 9, 10),
) -> list[Comparison]:
    """A learner of parities tests seven at a time, by asking how often their majority vote is right.

    Against an oracle that answers as if labels were coins, its queries still double with every variable.
    """
    tolerance, asked, most_excluded = 1 / 8, [], []
    for n in widths:
        oracle = EvasiveQueries(Parities(n))
        while oracle.survivors.sum() > 1:
            suspects = run.rng.permutation(np.flatnonzero(oracle.survivors))
            stuck = oracle.excluded[-1:] == [0]  # Dependent parities can cancel in the vote.
            count = 1 if stuck or len(suspects) < 7 else 7
            vote = walsh_hadamard(np.bincount(suspects[:count], minlength=2**n)) < 0
            oracle.ask(partial(lambda vote, _, labels: labels == vote, vote), tolerance)
        asked.append(oracle.queries)
        most_excluded.append(max(oracle.excluded))
    least, cap = [lower(2**n, tolerance, 0.4) for n in widths], [1 / (4 * tolerance**2)] * len(widths)
    return [
        Comparison("Queries grow as 2^n", "variables", "queries", widths, asked, least, "at least", log_y=True),
        Comparison("One answer rules out few parities", "variables", "most ruled out", widths, most_excluded, cap),
    ]


@experiment("noisy-parities", "SQ-7")
def noisy_parities(
    run: Run, *, learner: Callable[..., Learned] = learn_noisy_parity, runs: int = 60
) -> list[Comparison]:
    """Scoring all 2^10 parities finds the target in a noisy sample. Elimination, on a sample as large, does not."""
    n, rates = 10, [0.1, 0.2, 0.3, 0.35]
    sizes = {rate: noisy_parity_rows(n, DELTA, rate) for rate in rates}

    def outcomes(rate: float, rng: np.random.Generator) -> tuple[bool, bool]:
        oracle = NoisyOracle(_random_parity(n, rng), rate, rng)
        eliminated = Parities(n).consistent(*oracle.draw(sizes[rate]))
        return oracle.error(learner(n, oracle, DELTA, max_rate=rate).hypothesis) > 0, eliminated is not None

    failures, fitted = np.sum([run.repeat(partial(outcomes, rate), runs) for rate in rates], axis=1).T.tolist()
    # Some parity fits only if no label was flipped, or if a wrong one was lucky on every example.
    lucky = [(1 - rate) ** m + 2.0 ** (n - m) for rate, m in sizes.items()]
    return [
        failure_shares("The closest parity is the target", "noise rate", rates, failures, runs, DELTA),
        Comparison(
            "Elimination finds no parity at all",
            "noise rate",
            "runs in which it found one",
            rates,
            fitted,
            [allowed_violations(runs, chance, 1e-7) for chance in lucky],
        ),
    ]
