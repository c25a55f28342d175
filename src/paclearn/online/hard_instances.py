"""Small separable samples on which the Perceptron needs exponentially many updates (ON-9)."""

import numpy as np
from numpy.typing import NDArray

from paclearn._base.checks import check_count
from paclearn.concepts import boolean_cube

Sample = tuple[NDArray[np.int64], NDArray[np.int64]]


def doubling_instance(n: int) -> Sample:
    """n points and 0/1 labels that take a Perceptron with no bias at least (4^n - 1)/3 updates (ON-9).

    Point i times its sign is (-1, ..., -1, +1, 0, ..., 0), so each weight must exceed the sum of those before it.
    The labels alternate, starting with 1.
    """
    n = check_count("n", n, 1)
    labels = 1 - np.arange(n) % 2
    signed = np.eye(n, dtype=np.int64) - np.tri(n, k=-1, dtype=np.int64)
    return signed * (2 * labels - 1)[:, None], labels


def comparison_instance(n: int) -> Sample:
    """All 4^n pairs of n-bit numbers, labelled by a >= b, which take a Perceptron at least 2^(n-1) updates (ON-9).

    A point is the bits of a, then of b, highest first and coded -1 and +1, then a constant 1.
    """
    n = check_count("n", n, 1)
    bits = np.asarray(boolean_cube(2 * n), dtype=np.int64)
    places = 1 << np.arange(n)[::-1]
    labels = (bits[:, :n] @ places >= bits[:, n:] @ places).astype(np.int64)
    return np.column_stack([2 * bits - 1, np.ones_like(labels)]), labels
