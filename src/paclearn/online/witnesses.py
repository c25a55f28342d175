"""Searches for the fixed rule that makes a mistake bound small. Any rule gives a true bound, however it was found."""

import math
from typing import Any

import numpy as np

from paclearn.concepts.covering import cover
from paclearn.concepts.samples import Bits, Reals
from paclearn.online.kernels import svm_pass

Sparse = Any  # A SciPy CSR array; SciPy is slow to import.

_PASSES = 25
_LINEAR_PROGRAM_ROWS = 1500


def hinge_limit(size: float, loss: float) -> float:
    """The largest M with M <= loss + size * sqrt(M), where size is R|u| (ON-18)."""
    root = size / 2 + math.hypot(size / 2, math.sqrt(loss))
    return root * root


def find_separator(rows: Sparse, signs: Reals) -> Reals:
    """A vector with a small ON-18 bound: the best of a path of support vector machines."""
    signed = rows.multiply(signs[:, None]).tocsr()
    radius = math.sqrt(signed.multiply(signed).sum(axis=1).max())
    best, least = np.zeros(rows.shape[1]), float(len(signs))
    if radius < 1e-100:
        return best
    signed = signed / radius
    arrays = signed.indptr.astype(np.uint64), signed.indices.astype(np.uint32), signed.data
    weights, duals, rng, stale = np.zeros_like(best), np.zeros(len(signs)), np.random.default_rng(0), 0
    for cost in 2.0 ** np.arange(-4, 16):
        for _ in range(_PASSES):
            svm_pass(weights, duals, cost, rng.permutation(len(signs)), *arrays)
        margins = signed @ weights
        stale += cost >= 1
        for scale in (1.0, 1 / margins.min()) if margins.min() > 0 else (1.0,):
            bound = hinge_limit(scale * math.hypot(*weights), np.maximum(1 - scale * margins, 0).sum())
            if bound < least:
                best, least, stale = weights * (scale / radius), bound, 0
        if stale > 3:
            break
    return best


def find_disjunction(rows: Sparse, signs: Reals, *, exact: bool) -> Reals:
    """A 0/1 vector that marks a disjunction with a small ON-12 bound, or if `exact` one with no false positive."""
    positives = rows[signs > 0].T.tocsr()
    wrong = rows[signs < 0].sum(axis=0)
    costs = np.where(wrong > 0, np.inf, 0) if exact else wrong + math.log2(rows.shape[1])

    def choose(uncovered: Bits) -> tuple[int, Bits] | None:
        gains = positives @ uncovered - costs
        best = int(gains.argmax())
        return (best, positives[[best]].toarray()[0] > 0) if gains[best] > 0 else None

    chosen = np.zeros(rows.shape[1])
    chosen[cover(np.ones(positives.shape[1], dtype=bool), choose)[0]] = 1
    return chosen


def log_cosh(z: float) -> float:
    return math.log1p(2 * math.sinh(z / 2) ** 2) if z < 20 else z - math.log(2) + math.exp(-2 * z)


def find_sparse_separator(rows: Sparse, signs: Reals, rate: float) -> Reals:
    """A vector with a small ON-13 bound.

    The bound is a ratio of two linear functions of |v| and the hinge losses. Dividing every unknown by its
    denominator turns it into a linear program, whose last unknown is that scale.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    width, radius, stride = rows.shape[1], abs(rows).max(), math.ceil(len(signs) / _LINEAR_PROGRAM_ROWS)
    if radius < 1e-100:
        return np.zeros(width)
    signed, rate = rows.multiply(signs[:, None] / radius).tocsr()[::stride], rate * radius
    count = signed.shape[0]
    numerator = np.r_[np.full(2 * width, math.log(2 * width) / rate), np.full(count, stride), 0]
    denominator = np.r_[np.full(2 * width, -log_cosh(rate) / rate), np.zeros(count), 1]
    margins = sparse.hstack([-signed, signed, -sparse.eye_array(count), np.ones((count, 1))])
    found = linprog(numerator, margins, np.zeros(count), denominator[None], [1]).x
    return np.zeros(width) if found is None else (found[:width] - found[width : 2 * width]) / (found[-1] * radius)
