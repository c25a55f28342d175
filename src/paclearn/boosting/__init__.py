"""Boosters for any weak learner."""

from paclearn.boosting.adaboost import BoostedVote, Round, adaboost
from paclearn.boosting.confidence import boost_confidence, confidence_plan
from paclearn.boosting.filtering import boost_by_filtering, three_stage_by_filtering
from paclearn.boosting.generalisation import (
    adaboost_rows,
    rounds_to_fit,
    stump_growth,
    vote_error_bound,
    vote_log_growth,
)
from paclearn.boosting.majority import Majority, MajorityTree, boosting_depth, majority_error
from paclearn.boosting.reweighting import boost_by_reweighting, three_stage_by_reweighting
from paclearn.boosting.stumps import Stump, best_stump
from paclearn.boosting.synthetic import SyntheticLearner

__all__ = [
    "BoostedVote",
    "Majority",
    "MajorityTree",
    "Round",
    "Stump",
    "SyntheticLearner",
    "adaboost",
    "adaboost_rows",
    "best_stump",
    "boost_by_filtering",
    "boost_by_reweighting",
    "boost_confidence",
    "boosting_depth",
    "confidence_plan",
    "majority_error",
    "rounds_to_fit",
    "stump_growth",
    "three_stage_by_filtering",
    "three_stage_by_reweighting",
    "vote_error_bound",
    "vote_log_growth",
]
