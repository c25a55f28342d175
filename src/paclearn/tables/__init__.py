"""Files and frames to typed columns; columns to conditions.

Reading has two stages, so that held-out cells cannot shape a model. A `Table` gives raw cells and guesses nothing
from them. A `Column`, inferred from the learning rows, then reads each cell on its own.
"""

from paclearn.tables.column import KINDS, Column, declared_column, label_column
from paclearn.tables.frames import frame_table
from paclearn.tables.inference import infer_columns
from paclearn.tables.opening import open_table
from paclearn.tables.output import csv_bytes, defuse
from paclearn.tables.rows import Rows, open_rows
from paclearn.tables.series import kind_of
from paclearn.tables.table import Partition, Table
from paclearn.tables.values import Categories, Numbers, fingerprint

__all__ = [
    "KINDS",
    "Categories",
    "Column",
    "Numbers",
    "Partition",
    "Rows",
    "Table",
    "csv_bytes",
    "declared_column",
    "defuse",
    "fingerprint",
    "frame_table",
    "infer_columns",
    "kind_of",
    "label_column",
    "open_rows",
    "open_table",
]
