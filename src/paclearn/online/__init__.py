"""Mistake-bound learners, experts and adversaries."""

from paclearn.online.conservative import Conservative
from paclearn.online.decision_lists import DecisionListLearner, list_to_halfspace
from paclearn.online.elimination import ConjunctionLearner, DisjunctionLearner
from paclearn.online.experts import AdaHedge, Hedge, MLPoly, ScaleFreeMLPoly
from paclearn.online.forecasts import ForecastAggregator
from paclearn.online.game_search import worst_case
from paclearn.online.games import (
    Adversary,
    CoinAdversary,
    ContradictingAdversary,
    FixedAdversary,
    Game,
    OptimalAdversary,
    play,
)
from paclearn.online.hard_instances import comparison_instance, doubling_instance
from paclearn.online.kernel_perceptron import ConjunctionKernel, GaussianKernel, KernelPerceptron, PolynomialKernel
from paclearn.online.learner import FeatureLearner
from paclearn.online.majority import RandomizedWeightedMajority, WeightedMajority, weighted_majority_bound
from paclearn.online.memorizer import Memorizer
from paclearn.online.mistake_bounds import (
    attribute_errors,
    balanced_winnow_bound,
    hinge_bound,
    perceptron_bound,
    winnow_bound,
)
from paclearn.online.perceptron import AveragedPerceptron, Perceptron
from paclearn.online.version_spaces import Halving, RandomizedHalving, StandardOptimal, expected_halving_mistakes
from paclearn.online.winnow import BalancedWinnow, Winnow, with_negations

__all__ = [
    "AdaHedge",
    "Adversary",
    "AveragedPerceptron",
    "BalancedWinnow",
    "CoinAdversary",
    "ConjunctionKernel",
    "ConjunctionLearner",
    "Conservative",
    "ContradictingAdversary",
    "DecisionListLearner",
    "DisjunctionLearner",
    "FeatureLearner",
    "FixedAdversary",
    "ForecastAggregator",
    "Game",
    "GaussianKernel",
    "Halving",
    "Hedge",
    "KernelPerceptron",
    "MLPoly",
    "Memorizer",
    "OptimalAdversary",
    "Perceptron",
    "PolynomialKernel",
    "RandomizedHalving",
    "RandomizedWeightedMajority",
    "ScaleFreeMLPoly",
    "StandardOptimal",
    "WeightedMajority",
    "Winnow",
    "attribute_errors",
    "balanced_winnow_bound",
    "comparison_instance",
    "doubling_instance",
    "expected_halving_mistakes",
    "hinge_bound",
    "list_to_halfspace",
    "perceptron_bound",
    "play",
    "weighted_majority_bound",
    "winnow_bound",
    "with_negations",
    "worst_case",
]
