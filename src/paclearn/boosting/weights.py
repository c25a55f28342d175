"""The weights of a sample, checked and turned into a distribution."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paclearn._base.errors import InputError
from paclearn.concepts.protocols import Labels


def row_weights(count: int, labels: Labels, weights: ArrayLike | None) -> NDArray[np.float64]:
    """Weights that sum to 1 for `count` labelled rows; equal ones if none are given."""
    if count == 0 or labels.shape != (count,):
        raise InputError(f"need at least one point and a label for each, not {count} points and {labels.shape} labels")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise InputError("some labels are missing; leave those rows out")
    if weights is None:
        return np.full(count, 1 / count)
    try:
        given = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("the weights must be numbers, one for each row") from error
    if given.shape != (count,):
        raise InputError(f"the weights have the shape {given.shape}; need one for each of {count} rows")
    if not (np.isfinite(given) & (given >= 0)).all():
        raise InputError("the weights must be finite and not negative")
    if not given.any():
        raise InputError("every weight is zero; give at least one row a positive weight")
    scaled = given / given.max()  # The sum of the given weights could overflow.
    return scaled / scaled.sum()
