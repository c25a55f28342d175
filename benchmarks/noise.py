"""Learning through label noise, and recovering a wide parity.

Prints Markdown tables, and draws docs/benchmarks/noise.svg. Name the parts to run: learners, parity, curve.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from paclearn.concepts import Conjunction, Conjunctions, DecisionList, DecisionLists, Parities, Parity
from paclearn.noise import SQConjunctionLearner, SQDecisionListLearner, learn_from_noisy_sample, noise_plan
from paclearn.online.decision_lists import DecisionListLearner
from paclearn.online.elimination import ConjunctionLearner
from paclearn.oracles import ExampleOracle, NoisyOracle, ProductDistribution

N, EPSILON, DELTA = 50, 0.05, 0.05
RATE, ROWS, TEST_ROWS = 0.3, 40_000, 100_000
PLOT = Path(__file__).resolve().parents[1] / "docs" / "benchmarks" / "noise.svg"


@dataclass
class Problem:
    name: str
    law: ProductDistribution
    target: object
    learner: object
    concepts: object
    online: type

    def __post_init__(self):
        self.test_points, self.test_labels = ExampleOracle(self.law, self.target, seed=999).draw(TEST_ROWS)

    def sample(self, rows, rate, seed):
        return NoisyOracle(ExampleOracle(self.law, self.target, seed), rate, seed).draw(rows)

    def error(self, hypothesis):
        return float(np.mean(hypothesis.predict(self.test_points) != self.test_labels))


def problems():
    """Targets that are about half positive, and that no few of their variables decide."""
    literals = Conjunction(range(0, 10, 2), range(1, 10, 2))
    usually_true = ProductDistribution(N, [0.93, 0.07] * 5 + [0.5] * (N - 10))
    alternating = DecisionList([(Conjunction([j]), j % 2) for j in range(20)], 0)
    return [
        Problem("10 literals", usually_true, literals, SQConjunctionLearner(N), Conjunctions(N), ConjunctionLearner),
        Problem(
            "20 rules",
            ProductDistribution(N, 0.15),
            alternating,
            SQDecisionListLearner(N),
            DecisionLists(N),
            DecisionListLearner,
        ),
    ]


def timed(work, *arguments, **settings):
    start = time.process_time()
    return work(*arguments, **settings), time.process_time() - start


class OnePass:
    """An online learner as it stands after the sample."""

    def __init__(self, learner, points, labels):
        self.learner = learner
        for point, label in zip(points, labels, strict=True):
            learner.learn_one(point, label)

    def predict(self, points):
        return np.array([self.learner.predict_one(point) for point in points])


def compare_learners():
    print("| target | learner | true error | certified | seconds | time / SQ learner's |\n|---|---|--:|--:|--:|--:|")
    for problem in problems():
        sample = problem.sample(ROWS, RATE, seed=0)
        learned, own = timed(learn_from_noisy_sample, problem.learner, *sample, EPSILON, DELTA)
        pruned = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": [8, 16, 32, 64]}, cv=3)
        rivals = {
            "SQ learner, rate unknown": (learned, own),
            "SQ learner, `min_rate=0.3`": timed(learn_from_noisy_sample, problem.learner, *sample, min_rate=RATE),
            "noise-free, batch": timed(problem.concepts.consistent, *sample),
            "noise-free, online": timed(OnePass, problem.online(N), *sample),
            "scikit-learn tree, defaults": timed(DecisionTreeClassifier(random_state=0).fit, *sample),
            "scikit-learn tree, size by cross-validation": timed(pruned.fit, *sample),
        }
        share = problem.test_labels.mean()
        print(f"| {problem.name} | best constant | {min(share, 1 - share):.1%} | | | |")
        for name, (result, seconds) in rivals.items():
            error = "finds no fit" if result is None else f"{problem.error(result):.1%}"
            bound = getattr(getattr(result, "guarantee", None), "bound", None)
            certified = "" if bound is None else f"{bound:.1%}"
            print(f"| {problem.name} | {name} | {error} | {certified} | {seconds:.2f} | {seconds / own:.2f} |")


def recover_parity(n=4096):
    import flint

    target = Parity(np.flatnonzero(np.random.default_rng(1).integers(2, size=n)).tolist())
    points, labels = ExampleOracle(ProductDistribution(n), target).draw(n + 40)
    found, own = timed(Parities(n).consistent, points, labels)
    (reduced, _), peer = timed(flint.nmod_mat(np.column_stack([points, labels]).tolist(), 2).rref)
    peer_found = Parity([j for j in range(n) if int(reduced[j, n])])
    print("| solver | recovered | seconds | time / paclearn's |\n|---|---|--:|--:|")
    for name, parity, seconds in [("`Parities.consistent`", found, own), ("FLINT `nmod_mat.rref`", peer_found, peer)]:
        print(f"| {name} | {'yes' if parity == target else 'no'} | {seconds:.2f} | {seconds / own:.1f} |")


def rows_needed(problem, rate, seeds=range(3)):
    """The first size, doubling from 125, at which every seed reaches epsilon."""
    rows = 125
    while any(
        problem.error(learn_from_noisy_sample(problem.learner, *problem.sample(rows, rate, seed))) > EPSILON
        for seed in seeds
    ):
        rows *= 2
    return rows


def theorem_rows(problem, rate):
    """What SQ-3 asks for, if the learner needs just one batch of queries."""
    plan = noise_plan(problem.learner.budget(EPSILON / 2), EPSILON, DELTA, rate)
    return plan.query_rows + plan.selection_rows


def draw_curve(rates=(0, 0.1, 0.2, 0.3, 0.4)):
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    print("| noise rate |", " | ".join(f"{rate:.0%}" for rate in rates), "|\n|---|" + "--:|" * len(rates))
    for colour, problem in zip(("C0", "C1"), problems(), strict=True):
        needed, fine = [rows_needed(problem, rate) for rate in rates], np.linspace(0, max(rates), 41)
        axes.plot(fine, [theorem_rows(problem, rate) for rate in fine], "--", c=colour, label=f"{problem.name}: SQ-3")
        axes.plot(rates, needed, "o-", c=colour, label=f"{problem.name}: measured")
        print(f"| {problem.name}, measured |", " | ".join(f"{rows:,}" for rows in needed), "|")
        print(f"| {problem.name}, SQ-3 |", " | ".join(f"{theorem_rows(problem, rate):.1e}" for rate in rates), "|")
    axes.set(xlabel="share of labels flipped", ylabel="examples for 5% true error", yscale="log")
    axes.legend(loc="center left")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "noise"}):
        figure.savefig(PLOT, metadata={"Date": None})


if __name__ == "__main__":
    parts = {"learners": compare_learners, "parity": recover_parity, "curve": draw_curve}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
