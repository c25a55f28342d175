"""Any online learner as a River classifier. Only this module needs River to be installed."""

import copy
from typing import Any

from river.base import Classifier

from paclearn.bounds import Guarantee
from paclearn.concepts import OnlineLearner
from paclearn.online import Perceptron


class RiverClassifier(Classifier):
    """Lets an online learner of two classes work in River's pipelines and progressive validation.

    It gives labels and no probabilities, so use it with metrics such as accuracy or F1.

    Args:
        learner: An untrained learner of dicts, which is copied; by default `Perceptron(bias=True)`.

    Attributes:
        learner_: The copy that learns.
    """

    def __init__(self, learner: OnlineLearner | None = None) -> None:
        self.learner = learner
        self.learner_: Any = Perceptron(bias=True) if learner is None else copy.deepcopy(learner)
        self._started = False

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn from one example."""
        self.learner_.learn_one(x, y)
        self._started = True

    def predict_one(self, x: Any, **kwargs: Any) -> Any:
        """The label of one example, or None, as is River's habit, before any label has been seen."""
        return self.learner_.predict_one(x) if self._started else None

    @property
    def mistakes_(self) -> int:
        """The learner's count of wrong predictions, the first round included."""
        return self.learner_.mistakes_

    def guarantee(self) -> Guarantee:
        """What the learner's theorem says of the examples so far."""
        return self.learner_.guarantee()
