"""Which rows are learned from: a seeded order of positions that never looks at a cell.

The *unit* that is ordered is a row, or a whole group of rows. The first units of the order are the learning rows.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paclearn._base.errors import InputError
from paclearn.tables import Categories, Table, label_column

Indices = NDArray[np.int64]

_KEYS_AT_ONCE = 2**20


def order_keys(seed: int, units: NDArray[np.integer]) -> NDArray[np.uint64]:
    """The key by which each unit is ordered: SplitMix64, which never gives two units one key.

    Saved certificates depend on these exact values.
    """
    start = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8], "little")
    keys = units.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(start)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(multiplier)
    return keys ^ (keys >> np.uint64(31))


def first_units(seed: int, total: int, count: int) -> Indices:
    """The first `count` of `total` units, in order, found in memory that does not grow with `total`."""
    units, keys = np.empty(0, np.int64), np.empty(0, np.uint64)
    for start in range(0, total if count else 0, _KEYS_AT_ONCE):
        more = np.arange(start, min(total, start + _KEYS_AT_ONCE))
        more_keys = order_keys(seed, more)
        if len(units) == count:
            earlier = more_keys < keys[-1]
            more, more_keys = more[earlier], more_keys[earlier]
        units, keys = np.concatenate([units, more]), np.concatenate([keys, more_keys])
        first = np.argsort(keys)[:count]
        units, keys = units[first], keys[first]
    return units


@dataclass(frozen=True)
class Units:
    """The independent parts of a table: its rows, or its groups numbered in the order that they first appear."""

    count: int
    of_rows: NDArray[np.int32] | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, group: str | None, *, exact_text: bool) -> "Units":
        if group is None:
            return cls(table.rows)
        group = table.find(group)
        column, numbers = label_column(group, exact_text), dict[str, int]()
        of_rows = np.empty(table.rows, dtype=np.int32)
        for partition in table.partitions:
            ids = column.read(partition.read([group])[group])
            assert isinstance(ids, Categories)
            if ids.missing.any():
                row = partition.offset + int(ids.missing.argmax()) + 1
                raise InputError(f"row {row} has no value in the group column {group!r}; give every row a group")
            codes, first_rows = np.unique(ids.codes, return_index=True)
            renumbered = np.zeros(len(ids.keys), dtype=np.int32)
            for code in codes[np.argsort(first_rows)].tolist():
                renumbered[code] = numbers.setdefault(ids.keys[code], len(numbers))
            of_rows[partition.offset : partition.offset + partition.rows] = renumbered[ids.codes]
        return cls(len(numbers), of_rows, tuple(numbers))

    def rows_of(self, units: Indices) -> tuple[Indices, Indices]:
        """The positions of the rows of these units, in the units' order, and each row's rank in that order."""
        if self.of_rows is None:
            return units, np.arange(len(units))
        ranks = np.full(self.count, -1, dtype=np.int32)
        ranks[units] = np.arange(len(units))
        positions = np.flatnonzero(ranks[self.of_rows] >= 0)
        row_ranks = ranks[self.of_rows[positions]].astype(np.int64)
        order = np.argsort(row_ranks, kind="stable")
        return positions[order], row_ranks[order]


@dataclass(frozen=True)
class Split:
    """The first `learning_units` of the order that `seed` gives are learned from; the others are held out."""

    seed: int = 0
    learning_units: int = 0

    def last_learning_key(self, total: int) -> int:
        """Units with a greater key are held out."""
        learning = first_units(self.seed, total, min(self.learning_units, total))
        return int(order_keys(self.seed, learning[-1:])[0]) if len(learning) else -1
