"""The typed cells of one column, and their fingerprint."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel
from paclearn.tables.spelling import fold


@dataclass(frozen=True, eq=False)
class Numbers:
    """Numbers, or dates as days since 1970-01-01. The counts describe the read, and `take` leaves them as they are.

    Attributes:
        values: NaN where a cell is missing or unfit. May be read-only.
        unfit: How many cells were neither missing nor of the column's kind.
        doubtful: How many cells such as 1.234 or 01/02/2024 were read the column's way although other cells
            of the same read are clearly written the other way. Worth saying aloud.
        limits: How many cells were only limits, such as >10.
    """

    values: NDArray[np.float64]
    unfit: int = 0
    doubtful: int = 0
    limits: int = 0

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    def take(self, indices: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Numbers":
        return replace(self, values=self.values[indices])

    def finite(self) -> "Numbers":
        """With infinities as unfit cells, for a caller who adds the values up."""
        endless = np.isinf(self.values)
        return replace(self, values=np.where(endless, np.nan, self.values), unfit=self.unfit + int(endless.sum()))


@dataclass(frozen=True, eq=False)
class Categories:
    """Categories. The lists describe the read, and `take` leaves them as they are.

    Attributes:
        codes: Places in `keys`, or -1 where a cell is missing.
        keys: The categories' identities, sorted.
        spellings: How each was most often written.
        merged: The groups of spellings that became one category.
    """

    codes: NDArray[np.int32]
    keys: list[str]
    spellings: list[str]
    merged: list[list[str]] = field(default_factory=list)
    unfit: int = 0
    doubtful: int = 0

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.codes < 0

    @property
    def seen(self) -> list[str]:
        """The spellings of the categories that some row has. After `take`, that may not be all."""
        return [self.spellings[code] for code in np.flatnonzero(np.bincount(self.codes[~self.missing]))]

    def take(self, indices: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Categories":
        return replace(self, codes=self.codes[indices])


def fingerprint(values: Numbers | Categories, column_name: str, offset: int) -> int:
    """The sum of a 64-bit hash of each cell with its column and position; add these up modulo 2**128.

    It tells other data from the same data, whatever the file format and partitioning. It is not cryptographic.
    """
    if isinstance(values, Categories):
        # Two bits fewer, so that no key's word looks like a NaN.
        words = np.array([*(_word(key) >> 2 for key in values.keys), 0], dtype=np.uint64)[values.codes]
    else:
        words = np.ascontiguousarray(values.values).view(np.uint64)
    words.flags.writeable = False  # One compiled version serves both.
    start = (_word(fold(column_name)) + int(offset) * _STRIDE) % 2**64
    high, low = _hash_sums(words, np.uint64(start))
    return (int(high) << 32) + int(low)


def _word(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8], "little")


_STRIDE = 0x9E3779B97F4A7C15
_INFINITY = 0x7FF0000000000000


@kernel
def _mix(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _hash_sums(words: NDArray[np.uint64], start: np.uint64) -> tuple[np.uint64, np.uint64]:
    high = low = np.uint64(0)
    for row in range(len(words)):
        word = words[row]
        magnitude = word & np.uint64(2**63 - 1)
        word = np.uint64(0) if magnitude == np.uint64(0) else word  # -0.0 is 0.0.
        word = word + np.uint64(word == np.uint64(_INFINITY))  # Infinity gives up its word to NaN.
        word = np.uint64(_INFINITY) if magnitude > np.uint64(_INFINITY) else word  # Every NaN is one.
        hashed = _mix(word ^ _mix(start + np.uint64(row) * np.uint64(_STRIDE)))
        high += hashed >> np.uint64(32)
        low += hashed & np.uint64(2**32 - 1)
    return high, low
