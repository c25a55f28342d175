"""Weighted histograms of binned columns: all that a search for the best stump needs to know about the rows."""

from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel, popcount

BIN_LIMIT = 256

_PROBES = 127
_ROUNDING = 1e-14
_MOST_DRIFT = 1000.0
_LEAST_CELLS_PER_THREAD = 200_000


def histograms(codes: NDArray[np.uint8], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For codes of shape (columns, rows) and values of shape (rows, k), the sums in each (column, bin, k)."""
    sums = np.zeros((len(codes), BIN_LIMIT, values.shape[1]))
    _add_values(codes, values, sums)
    return sums


@kernel
def _add_values(codes: NDArray[np.uint8], values: NDArray[np.float64], sums: NDArray[np.float64]) -> None:
    columns, rows = codes.shape
    width = values.shape[1]
    for column in range(columns):
        for row in range(rows):
            code = codes[column, row]
            for k in range(width):
                sums[column, code, k] += values[row, k]


class ClassHistograms:
    """The weight in each (column, class, bin), kept up to date as the weights of the rows change.

    A round of boosting multiplies most of a class's weights by one factor. So the sums are multiplied by it too, and
    only the other rows are read. The result is right for any weights, and the same on any number of threads.

    Args:
        codes: The bin of each cell, in the shape (columns, rows).
        classes: The class of each row. Every class from 0 to the largest must occur.
        pool: Where `threads - 1` shares of the columns are counted, while the caller counts one.
    """

    def __init__(
        self, codes: NDArray[np.uint8], classes: NDArray[np.uint8], pool: Executor | None = None, threads: int = 1
    ) -> None:
        self._codes, self._classes, self._pool, self._threads = np.ascontiguousarray(codes), classes, pool, threads
        members = [np.flatnonzero(classes == label) for label in range(int(classes.max()) + 1)]
        self._probes = np.array([rows[np.arange(_PROBES) * len(rows) // _PROBES] for rows in members])
        self._sums = np.zeros((len(codes), len(members), BIN_LIMIT))
        self._weights = np.ones(len(classes))
        self._weights.flags.writeable = False
        self._drift = np.full(len(members), np.inf)  # How far rounding errors have grown since the last full count.
        self._rows, self._changes = np.empty(len(classes), np.uint32), np.empty(len(classes))

    def update(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The sums for these positive weights, in the shape (columns, classes, bins), valid until the next call."""
        if weights.flags.writeable:  # They are needed again, unchanged, in the next call.
            weights = weights.copy()
            weights.flags.writeable = False
        factors = np.sort(weights[self._probes] / self._weights[self._probes])[:, _PROBES // 2].copy()
        self._drift = self._drift * factors + 1
        if self._drift.max() > _MOST_DRIFT:
            factors[:], self._drift[:] = 0, 1
        self._sums *= factors[:, None]
        count = _list_changes(self._weights, weights, self._classes, factors, self._rows, self._changes)
        self._weights = weights
        flat = self._sums.reshape(len(self._sums), -1)

        def add(share: int) -> None:
            part = slice(share * len(self._codes) // shares, (share + 1) * len(self._codes) // shares)
            _add_rows(self._codes[part], self._classes, self._rows[:count], self._changes, flat[part])

        threads = self._threads if self._pool else 1
        shares = min(threads, len(self._codes), 1 + count * len(self._codes) // _LEAST_CELLS_PER_THREAD)
        jobs = [self._pool.submit(add, share) for share in range(1, shares)] if self._pool else []
        add(0)
        for job in jobs:
            job.result()
        return self._sums


@kernel
def _list_changes(
    known: NDArray[np.float64],
    weights: NDArray[np.float64],
    classes: NDArray[np.uint8],
    factors: NDArray[np.float64],
    rows: NDArray[np.uint32],
    changes: NDArray[np.float64],
) -> int:
    """List the rows whose weight is not the known one times their class's factor, and by how much."""
    count, one = 0, np.uint64(1)
    # Marking 64 rows in a word and then walking its bits avoids a branch on each row that nothing could predict.
    for start in range(0, len(weights), 64):
        marks = np.uint64(0)
        for offset in range(min(64, len(weights) - start)):
            row = np.uint64(start + offset)
            changed = abs(weights[row] - known[row] * factors[classes[row]]) > _ROUNDING * weights[row]
            marks |= np.uint64(changed) << np.uint64(offset)
        while marks:
            row = np.uint64(start + popcount(~marks & (marks - one)))
            rows[count], changes[count] = row, weights[row] - known[row] * factors[classes[row]]
            count += 1
            marks &= marks - one
    return count


@kernel
def _add_rows(
    codes: NDArray[np.uint8],
    classes: NDArray[np.uint8],
    rows: NDArray[np.uint32],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    # Four columns a pass share the reading of each row's number, class and weight. Flat sums keep it all in registers.
    together = len(codes) - len(codes) % 4
    for first in range(0, together, 4):
        codes0, codes1, codes2, codes3 = codes[first], codes[first + 1], codes[first + 2], codes[first + 3]
        sums0, sums1, sums2, sums3 = sums[first], sums[first + 1], sums[first + 2], sums[first + 3]
        for index in range(len(rows)):
            row, weight = rows[index], weights[index]
            base = np.uint64(classes[row]) * np.uint64(BIN_LIMIT)
            at0, at1, at2, at3 = base + codes0[row], base + codes1[row], base + codes2[row], base + codes3[row]
            sums0[at0] += weight
            sums1[at1] += weight
            sums2[at2] += weight
            sums3[at3] += weight
    for rest in range(together, len(codes)):
        codes0, sums0 = codes[rest], sums[rest]
        for index in range(len(rows)):
            sums0[np.uint64(classes[rows[index]]) * np.uint64(BIN_LIMIT) + codes0[rows[index]]] += weights[index]
