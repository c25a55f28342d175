"""Parquet files, in ranges of rows."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from paclearn._base import native_output
from paclearn._base.errors import InputError
from paclearn._base.files import PathLike
from paclearn.tables import table
from paclearn.tables.names import check_width

_MOST_STORED_BYTES = 64 * 2**20


@dataclass(frozen=True)
class _RowRange:
    path: PathLike
    source: str
    start: int
    rows: int

    def read(self, places: Sequence[int]) -> list[pl.Series]:
        with _refusing_damage(self.source):
            frame = _scan(self.path).select(pl.nth(list(places))).slice(self.start, self.rows).collect()
        if frame.height != self.rows:
            raise InputError(f"{self.source} changed while it was being read; run again")
        return frame.get_columns()


def open_parquet(path: PathLike, source: str) -> table.Sheet:
    with _refusing_damage(source):
        schema = _scan(path).collect_schema()
        check_width(len(schema), source)
        rows = _scan(path).select(pl.len()).collect().item()
    most = min(table.partition_rows(len(schema)), rows * _MOST_STORED_BYTES // os.path.getsize(path) + 1)
    step = 1 << (most.bit_length() - 1)  # Row groups tend to be powers of two, and are cheapest to read whole.
    pieces = [_RowRange(path, source, start, min(step, rows - start)) for start in range(0, rows, step)]
    return table.Sheet(source, dict(schema), pieces)


def _scan(path: PathLike) -> pl.LazyFrame:
    return pl.scan_parquet(os.fspath(path), glob=False, hive_partitioning=False)


@contextmanager
def _refusing_damage(source: str) -> Iterator[None]:
    try:
        with native_output.hidden():
            yield
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), source) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{source} is a damaged Parquet file ({cause}); export it again") from error
