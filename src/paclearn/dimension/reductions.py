"""Cheap work that comes before the search: smaller equivalent systems, and first bounds from both sides."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paclearn._base.deadline import Deadline
from paclearn.dimension.systems import first_of_equal_rows


def sparsest_form(system: Any) -> Any:
    """The distinct rows, with each column that is mostly ones complemented. The same sets are shattered."""
    from scipy import sparse

    system = system[first_of_equal_rows(system)]
    heavy = np.flatnonzero(2 * degrees(system) > system.shape[0])
    if not len(heavy):
        return system
    rows = system.shape[0]
    flips = np.ones(rows * len(heavy), bool), np.tile(heavy, rows), np.arange(rows + 1) * len(heavy)
    return system != sparse.csr_array(flips, shape=system.shape)


def degrees(system: Any) -> NDArray[np.int64]:
    return np.bincount(system.indices, minlength=system.shape[1])


def reduced(system: Any, size: int, deadline: Deadline) -> tuple[Any, NDArray[np.int64]]:
    """A system that shatters `size` columns just if this one does, and where its columns came from.

    Each column of such a set has 2^(size - 1) ones and as many zeros among the distinct rows, and equals no other.
    Dropping columns makes rows equal, which lowers the counts again. The columns end in order of falling degree.
    """
    origins = np.arange(system.shape[1])
    while True:
        ones, before = degrees(system), system.nnz
        useful = np.flatnonzero(np.minimum(ones, system.shape[0] - ones) >= 1 << (size - 1))
        system, origins = system[:, useful], origins[useful]
        system = system[first_of_equal_rows(system)]
        if deadline.passed():
            raise TimeoutError
        if system.nnz >= 0.99 * before or len(origins) < size:
            break
    distinct = first_of_equal_rows(system.T.tocsr())
    order = distinct[np.argsort(-degrees(system)[distinct], kind="stable")]
    return system[:, order], origins[order]


def counting_bound(system: Any) -> int:
    """An upper bound on the dimension, from the numbers of ones in the columns and rows."""
    rows = int(system.shape[0])
    ones, lengths = degrees(system), np.diff(system.indptr)
    smaller_sides = np.minimum(ones, rows - ones)

    def possible(size: int) -> bool:
        # Every subset of i or more of the shattered columns needs a row of its own, with at least i ones.
        return int(np.count_nonzero(smaller_sides >= 1 << (size - 1))) >= size and all(
            np.count_nonzero(lengths >= least) >= sum(math.comb(size, i) for i in range(least, size + 1))
            for least in range(size + 1)
        )

    size = 0
    while possible(size + 1):
        size += 1
    return size


def greedy_witness(system: Any) -> tuple[int, ...]:
    """A shattered set, grown by the column that leaves the rarest pattern commonest. Empty only at dimension 0."""
    rows = np.repeat(np.arange(system.shape[0]), np.diff(system.indptr))
    columns, origins = system.indices, np.arange(system.shape[1])
    patterns = np.zeros(system.shape[0], np.int64)
    chosen: list[int] = []
    while len(origins):
        cells = 1 << len(chosen)
        ones = np.bincount(patterns[rows] * len(origins) + columns, minlength=cells * len(origins)).reshape(cells, -1)
        rarest = np.minimum(ones, np.bincount(patterns)[:, None] - ones).min(axis=0)
        best = int(rarest.argmax())
        if not rarest[best]:
            break
        chosen.append(int(origins[best]))
        patterns[rows[columns == best]] += cells
        # A column that stays has two ones in each cell, so the table of counts never outgrows the matrix.
        stays = rarest >= 2
        entries = stays[columns]
        rows, columns, origins = rows[entries], (stays.cumsum() - 1)[columns[entries]], origins[stays]
    return tuple(sorted(chosen))
