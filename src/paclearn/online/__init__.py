"""Mistake-bound learners, experts and adversaries."""

from paclearn.online.conservative import Conservative
from paclearn.online.decision_lists import DecisionListLearner, list_to_halfspace
from paclearn.online.elimination import ConjunctionLearner, DisjunctionLearner
from paclearn.online.games import (
    Adversary,
    CoinAdversary,
    ContradictingAdversary,
    FixedAdversary,
    Game,
    Memorizer,
    OptimalAdversary,
    play,
    worst_case,
)
from paclearn.online.hard_instances import comparison_instance, doubling_instance
from paclearn.online.version_spaces import Halving, RandomizedHalving, StandardOptimal, expected_halving_mistakes

__all__ = [
    "Adversary",
    "CoinAdversary",
    "ConjunctionLearner",
    "Conservative",
    "ContradictingAdversary",
    "DecisionListLearner",
    "DisjunctionLearner",
    "FixedAdversary",
    "Game",
    "Halving",
    "Memorizer",
    "OptimalAdversary",
    "RandomizedHalving",
    "StandardOptimal",
    "comparison_instance",
    "doubling_instance",
    "expected_halving_mistakes",
    "list_to_halfspace",
    "play",
    "worst_case",
]
