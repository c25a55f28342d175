"""Batch learners: consistent, set cover, empirical risk, description length, and online to batch."""

from paclearn.concepts.learned import Learned
from paclearn.pac.agnostic import AgnosticLearner
from paclearn.pac.codes import BitReader, BitWriter, elias_gamma, is_prefix_free, kraft_sum, prefix_code
from paclearn.pac.consistent import ConsistentLearner, SparseDisjunctionLearner, tightest_fit_rows
from paclearn.pac.conversions import SurvivorLearner, ValidatedLearner, halving_bound
from paclearn.pac.description_length import MDLLearner, Selected, minimise_structural_risk
from paclearn.pac.greedy_cover import greedy_set_cover
from paclearn.pac.languages import PrefixLanguage, RankedLanguage, read_finite_set, read_program
from paclearn.pac.learned import AssumptionFailed, PACLearner
from paclearn.pac.pick_to_learn import Picked, pick_to_learn

__all__ = [
    "AgnosticLearner",
    "AssumptionFailed",
    "BitReader",
    "BitWriter",
    "ConsistentLearner",
    "Learned",
    "MDLLearner",
    "PACLearner",
    "Picked",
    "PrefixLanguage",
    "RankedLanguage",
    "Selected",
    "SparseDisjunctionLearner",
    "SurvivorLearner",
    "ValidatedLearner",
    "elias_gamma",
    "greedy_set_cover",
    "halving_bound",
    "is_prefix_free",
    "kraft_sum",
    "minimise_structural_risk",
    "pick_to_learn",
    "prefix_code",
    "read_finite_set",
    "read_program",
    "tightest_fit_rows",
]
