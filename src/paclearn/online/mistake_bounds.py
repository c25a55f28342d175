"""The mistake bounds of the Perceptron and Winnow, as calculators (ON-8, ON-11 to ON-13, ON-18)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paclearn._base.checks import check_count, check_positive, check_range
from paclearn._base.errors import InputError
from paclearn.concepts.samples import Reals, as_bits, as_indices, as_labels, as_reals
from paclearn.online.features import Batch
from paclearn.online.witnesses import find_separator, hinge_limit, log_cosh

_OUTWARD = 1 + 1e-12


def perceptron_bound(X: Any, y: ArrayLike, witness: ArrayLike) -> float:
    """(R/gamma)^2: the most updates of a Perceptron on these rows, in any order and any number of passes (ON-8).

    Args:
        X: Dense or sparse rows. For a bias, add a column of ones, since R and gamma both include it.
        y: Labels, 0/1 or -1/+1.
        witness: A vector of any length that puts every row strictly on its own side.
    """
    rows, signs, radius = _sample(X, y)
    vector = as_reals(np.atleast_2d(witness), rows.shape[1])[0]
    margin = float((signs * (rows @ vector)).min())
    if margin <= 0:
        raise InputError("the witness does not separate the rows; hinge_bound allows for that")
    return (radius * math.hypot(*vector) / margin) ** 2 * _OUTWARD


def hinge_bound(X: Any, y: ArrayLike, witness: ArrayLike | None = None, *, passes: int = 1) -> float:
    """The most updates of a Perceptron on any rows, separable or not, in any order (ON-18).

    It is (B/2 + sqrt(B^2/4 + L))^2, where B is R times the witness's length and L is its hinge loss.

    Args:
        X: Dense or sparse rows.
        y: Labels, 0/1 or -1/+1.
        witness: Any vector, even one chosen afterwards. By default a good one is searched for.
        passes: How often each row is shown. Its loss counts each time.
    """
    rows, signs, radius = _sample(X, y)
    vector = find_separator(rows, signs) if witness is None else as_reals(np.atleast_2d(witness), rows.shape[1])[0]
    loss = check_count("passes", passes, 1) * float(np.maximum(1 - signs * (rows @ vector), 0).sum())
    return hinge_limit(radius * math.hypot(*vector), loss) * _OUTWARD


def attribute_errors(X: ArrayLike, y: ArrayLike, variables: ArrayLike) -> int:
    """How many bits of the 0/1 rows must flip before the OR of these variables fits the labels (ON-12)."""
    bits = as_bits(X)
    present = bits[:, np.unique(as_indices(variables, bits.shape[1]))].sum(axis=1)
    return int(np.where(as_labels(y, len(bits)), present == 0, present).sum())


def winnow_bound(k: int, n: int, attribute_errors: int = 0, *, eliminate: bool = False, arrivals: float = 1.0) -> int:
    """The most mistakes of Winnow, if an OR of k of the n features has that many attribute errors (ON-11, ON-12).

    Args:
        k: The size of the disjunction.
        n: The number of features.
        attribute_errors: See the function of that name.
        eliminate: Whether demotions set weights to 0, which allows no attribute error.
        arrivals: The sum over the rounds of (new features) / (features so far); 1 if all are there from the start.
            The total weight, divided by the threshold, gains at most this from arrivals and less than 1 from each
            promotion. A demotion takes away at least 1/2, or 1 if it eliminates.
    """
    errors, arrivals = check_count("attribute_errors", attribute_errors), check_range("arrivals", arrivals, 1, 100)
    promotions = check_count("k", k) * (check_count("n", n, 1) - 1).bit_length() + errors
    if not eliminate:
        return 3 * promotions + math.ceil(2 * arrivals) - 1
    if errors:
        raise InputError("Winnow with elimination has no bound where there are attribute errors")
    return 2 * promotions + math.floor(arrivals * _OUTWARD)


def balanced_winnow_bound(n: int, margin: float, rate: float, *, hinge_loss: float = 0.0, radius: float = 1.0) -> float:
    """The most updates of Balanced Winnow; infinite where the rate is too large for the margin (ON-13).

    It is (ln 2n + rate * margin * hinge_loss) / (rate * margin - ln cosh(rate * radius)). Each update multiplies the
    total weight by at most cosh(rate * radius), while the total stays above exp(rate * the sum of y<u, x>).

    Args:
        n: The number of features.
        margin: The y<u, x> that is asked of some vector u of 1-norm at most 1.
        rate: The learner's rate.
        hinge_loss: The sum of max(0, 1 - y<u, x> / margin) over the rows; 0 if the margin is always met.
        radius: The largest size of a feature.
    """
    gain = check_positive("rate", rate) * check_positive("margin", margin)
    progress = gain - log_cosh(rate * check_range("radius", radius, 0)) * _OUTWARD
    start = math.log(2 * check_count("n", n, 1)) + gain * check_range("hinge_loss", hinge_loss, 0)
    return start / progress * _OUTWARD if progress > 0 else math.inf


def _sample(X: Any, y: ArrayLike) -> tuple[Any, Reals, float]:
    from scipy.sparse import csr_array

    batch = Batch(X)
    if not sum(rows.n_rows for _, rows in batch.blocks()):  # Reading the blocks checks every value.
        raise InputError("need at least one row")
    rows = csr_array(batch.matrix, dtype=float)
    return rows, np.where(as_labels(y, batch.n_rows), 1.0, -1.0), math.sqrt(rows.multiply(rows).sum(axis=1).max())
