"""Flags that several commands share, so that each is spelled and explained once."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

TableFile = Annotated[Path, Parameter(help="A CSV, TSV, Parquet or xlsx file, or a folder of CSV or Parquet files.")]
ModelFile = Annotated[Path, Parameter(help="A model saved by `fit --out`.")]
Target = Annotated[str, Parameter(help="The column that holds the true answer.")]
Json = Annotated[bool, Parameter(name="--json", help="Print one JSON object and nothing else.")]
Delta = Annotated[float, Parameter(help="The chance that the guarantee is allowed to fail.")]
Seed = Annotated[int, Parameter(help="One seed gives one result.")]
Encoding = Annotated[str, Parameter(help="The text encoding of the file, such as cp1252 or utf-16.")]
ExactText = Annotated[
    bool, Parameter(help="Keep text as it is: no merging by case or outer spaces, no apostrophe before formulas.")
]
Scheduler = Annotated[str | None, Parameter(help="Run on the Dask cluster at this address; `local` starts one.")]
