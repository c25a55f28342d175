"""Flags that several commands share, so that each is spelled and explained once."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from paclearn._base.errors import InputError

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

Attempts = Annotated[int, Parameter(help="Divide delta by this many runs, of which you may keep the best.")]
Group = Annotated[str | None, Parameter(help="A column, such as a patient's id, whose rows belong together.")]
By = Annotated[str | None, Parameter(help="Also bound the error in each subgroup that this column makes.")]
Positive = Annotated[str | None, Parameter(help="The label that costs, recall and probabilities are about.")]
Cost = Annotated[float | None, Parameter(help="A missed positive costs this many false alarms.")]
MinRecall = Annotated[float | None, Parameter(help="Certify that at least this share of the positives is found.")]
MinFlipRate = Annotated[
    float | None,
    Parameter(help="Labels were flipped at random, at a rate of at least this: also bound the true error."),
]
Require = Annotated[float | None, Parameter(help="Exit with status 1 unless the certified error is at most this.")]
SavedTo = Annotated[Path | None, Parameter(help="Save the model and its certificate as this JSON file.")]
Report = Annotated[Path | None, Parameter(help="Write a self-contained HTML page here.")]


def declared_kind(declaration: str) -> tuple[str, str]:
    name, equals, kind = declaration.rpartition("=")
    if not equals:
        raise InputError(f"--kind takes COL=number, COL=category or COL=date, not {declaration!r}")
    return name, kind.strip().lower()
