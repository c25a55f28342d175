"""Weighted histograms of binned columns: all that a search for the best stump needs to know about the rows."""

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel

BIN_LIMIT = 256


@kernel
def histograms(codes: NDArray[np.uint8], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For codes of shape (columns, rows) and values of shape (rows, k), the sums in each (column, bin, k)."""
    columns, rows = codes.shape
    width = values.shape[1]
    sums = np.zeros((columns, BIN_LIMIT, width))
    for column in range(columns):
        for row in range(rows):
            code = codes[column, row]
            for k in range(width):
                sums[column, code, k] += values[row, k]
    return sums
