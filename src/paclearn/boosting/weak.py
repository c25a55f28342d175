"""Any weak learner, in the two forms that boosters call: on a weighted sample, and on an oracle."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from paclearn._base.checks import check_count, check_range
from paclearn._base.errors import InputError
from paclearn.concepts import Constant, Hypothesis, Oracle
from paclearn.concepts.learned import unwrapped
from paclearn.concepts.protocols import Labels, Points

OracleLearner = Callable[[Oracle, float, float], Hypothesis]


class WeightedLearner(Protocol):
    """A function from a sample, with positive weights that sum to 1, to a hypothesis."""

    def __call__(self, points: Points, labels: Labels, weights: NDArray[np.float64], /) -> Hypothesis: ...


def check_edge(gamma: float) -> float:
    if not 1e-12 <= check_range("gamma", gamma) < 0.5:  # A smaller edge is lost in rounding 1/2 - gamma.
        raise InputError(f"gamma, the edge over guessing, must be at least 1e-12 and below 1/2, not {gamma}")
    return float(gamma)


def on_weights(learner: Any, seed: int) -> WeightedLearner:
    """The learner as it is if it takes weights; if not, one that is fed a sample drawn by the weights."""
    fit, rng = _Fit(learner), np.random.default_rng(seed)

    def resampling(points: Points, labels: Labels, weights: NDArray[np.float64]) -> Hypothesis:
        drawn = rng.choice(len(weights), len(weights), p=weights)
        return fit(take_rows(points, drawn), labels[drawn])

    return fit if fit.weights_by_position or fit.weights_by_name else resampling


def on_oracle(learner: Any, sample_size: int | None) -> OracleLearner:
    """A PAC learner as it is; with a sample size, a classifier or batch learner that is fed so many examples."""
    fit = _Fit(learner)
    if sample_size is None:
        if fit.is_classifier or not callable(learner) or "labels" in inspect.signature(learner).parameters:
            raise InputError("this weak learner takes a sample, not an oracle; give its size as sample_size=")
        return learner
    size = check_count("sample_size", sample_size, 1)

    def learn(oracle: Oracle, _epsilon: float, _delta: float) -> Hypothesis:
        points, labels = oracle.draw(size)
        if (labels == labels[0]).all():  # Filters often leave one class, which many classifiers refuse.
            return Constant(int(labels[0] == 1))
        return fit(points, labels)

    return learn


def take_rows(points: Any, rows: NDArray[np.int64]) -> Any:
    return getattr(points, "iloc", points)[rows]


class _Fit:
    """Fits a sample with a function, with a copy of a classifier, or with a `fit` that returns the hypothesis."""

    def __init__(self, learner: Any) -> None:
        method = getattr(learner, "fit", learner)
        if isinstance(learner, type) or not callable(method):
            raise InputError(f"the weak learner must be a function or a classifier object, not {learner!r}")
        signature = inspect.signature(method)
        self._learner = learner
        self.is_classifier = method is not learner and hasattr(learner, "predict")
        self.weights_by_position = method is learner and _takes_weights(signature)
        self.weights_by_name = "sample_weight" in signature.parameters

    def __call__(self, points: Points, labels: Labels, weights: NDArray[np.float64] | None = None, /) -> Hypothesis:
        model = copy.deepcopy(self._learner) if self.is_classifier else self._learner
        fit = getattr(model, "fit", model)
        if self.weights_by_position:
            fitted = fit(points, labels, np.full(len(labels), 1 / len(labels)) if weights is None else weights)
        elif weights is None:
            fitted = fit(points, labels)
        else:  # With a mean weight of 1, a classifier's penalty means what it does without weights.
            fitted = fit(points, labels, sample_weight=weights * len(weights))
        if self.is_classifier:
            return model
        if fitted is None:
            raise InputError("the weak learner returned None; it must always return a hypothesis")
        return unwrapped(fitted)


def _takes_weights(signature: inspect.Signature) -> bool:
    """Whether a function's third argument is for weights, rather than absent or a setting with a default."""
    positional = [p for p in signature.parameters.values() if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]
    if any(p.kind == p.VAR_POSITIONAL for p in positional):
        return True
    return any(p.default in (p.empty, None) or "weight" in p.name for p in positional[2:3])
