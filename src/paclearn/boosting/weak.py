"""Weak learners in the forms that the boosters call, and a synthetic one whose error can be set (BOOST-1)."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paclearn._base.errors import InputError
from paclearn.boosting.adaboost import _takes_weights
from paclearn.bounds._checks import check_count, check_range
from paclearn.concepts import Constant, Hypothesis, Labelling, Oracle
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import as_indices, as_labels
from paclearn.oracles.examples import Seed
from paclearn.pac import Learned

OracleLearner = Callable[[Oracle, float, float], Hypothesis]


def check_edge(gamma: float) -> float:
    if not 1e-12 <= check_range("gamma", gamma) < 0.5:  # A smaller edge is lost in rounding 1/2 - gamma.
        raise InputError(f"gamma, the edge over guessing, must be at least 1e-12 and below 1/2, not {gamma}")
    return float(gamma)


def on_oracle(learner: Any, sample_size: int | None) -> OracleLearner:
    """A PAC learner as it is; with a sample size, a classifier or batch learner that is fed so many examples."""
    is_classifier = hasattr(learner, "fit") and hasattr(learner, "predict")
    if isinstance(learner, type) or not (is_classifier or callable(learner)):
        raise InputError(f"the weak learner must be a function or a classifier object, not {learner!r}")
    if sample_size is None:
        if is_classifier or "labels" in inspect.signature(learner).parameters:
            raise InputError("this weak learner takes a sample, not an oracle; give its size as sample_size=")
        return learner
    size, fit = check_count("sample_size", sample_size, 1), getattr(learner, "fit", learner)
    weights = [np.full(size, 1 / size)] if fit is learner and _takes_weights(inspect.signature(fit)) else []

    def learn(oracle: Oracle, _epsilon: float, _delta: float) -> Hypothesis:
        points, labels = oracle.draw(size)
        if (labels == labels[0]).all():  # Filters often leave one class, which many classifiers refuse.
            return Constant(int(labels[0] == 1))
        if is_classifier:
            model = copy.deepcopy(learner)
            model.fit(points, labels)
            return model
        hypothesis = fit(points, labels, *(given.copy() for given in weights))
        if hypothesis is None:
            raise InputError("the weak learner returned None; it must always return a hypothesis")
        return unwrapped(hypothesis)

    return learn


def unwrapped(result: Hypothesis) -> Hypothesis:
    return result.hypothesis if isinstance(result, Learned) else result


def verdicts(hypothesis: Hypothesis, points: Points) -> Labels:
    """True where the hypothesis says 1."""
    return as_labels(hypothesis.predict(points), len(points))


class SyntheticLearner:
    """A weak learner that is as bad as it is allowed to be, for testing boosters (BOOST-1).

    It knows the target, and errs on a random set of the points that it is shown. That set weighs at most `error`,
    and falls short of it by less than one point.

    Args:
        target: The label of each of the points 0, 1, ..., N - 1.
        error: The weighted error to make.
        success: The chance that a call keeps to that error. Otherwise it errs on all the points shown.
        seed: Fixes its choices.
    """

    def __init__(self, target: Labelling, error: float, *, success: float = 1.0, seed: Seed = 0) -> None:
        self._truth = np.array(target.labels)
        self.error, self.success = check_range("error", error, 0, 1), check_range("success", success, 0, 1)
        self._rng = np.random.default_rng(seed)

    def __call__(self, points: Points, labels: Labels, weights: ArrayLike | None = None, /) -> Labelling:
        mass = np.bincount(as_indices(points, len(self._truth)), weights, len(self._truth))
        order = self._rng.permutation(np.flatnonzero(mass))
        if self._rng.random() < self.success:
            order = order[np.cumsum(mass[order]) <= self.error * mass.sum()]
        answers = self._truth.copy()
        answers[order] ^= 1
        return Labelling(tuple(answers.tolist()))
