"""Tells equal rows from different ones, wherever in a table they stand."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paclearn.tables.cells.values import Categories, Numbers


def row_hashes(columns: Sequence[Numbers | Categories]) -> NDArray[np.uint64]:
    """A hash of each row's cells. Saved models depend on these exact values."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for cells in columns:
        if isinstance(cells, Numbers):
            words = np.nan_to_num(cells.values + 0.0, nan=np.inf).view(np.uint64)
        else:
            words = np.array([*(zlib.crc32(ascii(key).encode()) for key in cells.keys), 0], np.uint64)[cells.codes]
        hashes = (hashes ^ words ^ (words >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes
