"""CSV files in bulk: one pass checks the rows and cuts them into byte ranges that can be read on their own.

Polars takes blank lines for rows and stumbles on stray quotes, so it is given the wanted cells rewritten plainly.
"""

import codecs
import os
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from paclearn._base import progress
from paclearn._base.errors import InputError
from paclearn._base.files import PathLike
from paclearn._base.text import counted
from paclearn.tables import table
from paclearn.tables.files import csv_lines
from paclearn.tables.files.csv_scan import FINE, TOO_MANY, scan
from paclearn.tables.files.header import Candidate

_MANY_COLUMNS = 1000


def _read_range(
    path: PathLike, start: int, size: int, rows: int, header: Candidate, places: Sequence[int]
) -> list[pl.Series]:
    data = np.fromfile(path, np.uint8, size, offset=start)
    keep = np.zeros(len(header.cells), bool)
    keep[np.add(places, header.span.start)] = True
    # Every row ends in a comma and a line feed, so that none is blank.
    names = "".join(f"{place}," for place in sorted(places)).encode() + b"end\n"
    out = np.empty(len(names) + 2 * len(data) + (rows + 1) * (3 * len(places) + 1), np.uint8)
    out[: len(names)] = np.frombuffer(names, np.uint8)
    data.flags.writeable = False  # One compiled version serves every caller.
    fault, _, _, found, written, *_ = scan(data, ord(header.separator), keep, 0, True, rows, out[len(names) :])
    if fault or found != rows or len(data) != size:
        raise InputError(f"{os.fspath(path)} changed while it was being read; run again")
    frame = pl.read_csv(out[: len(names) + written].tobytes(), infer_schema=False)
    return [frame.get_column(str(place)) for place in places]


def open_csv(path: PathLike, named: Sequence[str], source: str) -> table.Sheet:
    """A UTF-8 file."""
    with csv_lines.decoding(source, "utf-8"), open(path, encoding="utf-8", newline="") as text:
        lines = csv_lines.CsvLines(text, named, source)
    header, size = lines.header, os.path.getsize(path)
    width, span, most_rows = len(header.cells), header.span, table.partition_rows(len(header.cells))
    notes, pieces = header.notes(source), []
    # Each column of each partition costs a few calls, so a wide table gets fewer and larger ones.
    block_bytes = csv_lines.MAX_ROW_BYTES * (4 if width > _MANY_COLUMNS else 1)
    nothing, no_output = np.zeros(width, bool), np.empty(0, np.uint8)
    line, short_rows, first_short, widest = header.end + 1, 0, 0, 0
    with open(path, "rb") as file:
        start = len(lines.preamble.encode()) + (3 if file.read(3) == codecs.BOM_UTF8 else 0)
        for goal in progress.track([*range(2**26, size, 2**26), size], "Checking rows", size // 2**26 + 1):
            while start < goal:
                file.seek(start)
                block = file.read(min(block_bytes, size - start))
                data, final = np.frombuffer(block, np.uint8), start + len(block) == size
                found = scan(data, ord(header.separator), nothing, span.stop, final, most_rows, no_output)
                fault, taken, end, rows, _, short, first, reach = found
                if fault == TOO_MANY:
                    raise csv_lines.too_many_cells(source, line + taken, width)
                if fault != FINE:
                    raise csv_lines.unclosed_quote(source, line + taken)
                if not end:
                    raise csv_lines.too_long(source, line)
                with csv_lines.decoding(source, "utf-8"):
                    block[:end].decode()
                if rows:
                    pieces.append(table.Piece(rows, partial(_read_range, path, start, end, rows, header)))
                if short:
                    short_rows, first_short = short_rows + short, first_short or line + first
                start, line, widest = start + end, line + taken, max(widest, reach)
    if short_rows:
        notes.append(
            f"{source}: {counted(short_rows, 'row')} with fewer cells than the header, first at line {first_short}; "
            "the absent cells are missing"
        )
    if widest > span.stop:
        notes.append(f"{source}: left out cells beyond the last named column")
    return table.Sheet(source, dict.fromkeys(header.names, pl.String()), pieces, notes)
