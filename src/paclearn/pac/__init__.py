"""Batch learners: consistent, set cover, empirical risk, description length, and online to batch."""

from paclearn.pac.codes import BitReader, BitWriter, elias_gamma, is_prefix_free, kraft_sum, prefix_code
from paclearn.pac.learned import Learned, PACLearner

__all__ = [
    "BitReader",
    "BitWriter",
    "Learned",
    "PACLearner",
    "elias_gamma",
    "is_prefix_free",
    "kraft_sum",
    "prefix_code",
]
