"""The certificate as a value: what is claimed, with what confidence, on what evidence."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Baseline:
    """The commonest label among the trials, and the share of them that always answering it gets wrong."""

    label: str
    error: float


@dataclass(frozen=True)
class ClassBound:
    """Lower bounds for one class (CERT-10), with the trials that had the label and those that got it as the answer."""

    label: str
    rows: int
    answered: int
    recall_bound: float
    precision_bound: float


@dataclass(frozen=True)
class SubgroupBound:
    """An upper bound on the error within one subgroup; `value` is None for the rows where it is missing."""

    value: str | None
    errors: int
    trials: int
    error_bound: float


@dataclass(frozen=True)
class RiskInterval:
    """An interval for the share of the rows under one rule, or in one band of totals, that truly have `label`."""

    band: str
    label: str
    rows: int
    hits: int
    lower: float
    upper: float


@dataclass(frozen=True)
class Certificate:
    """With probability at least 1 - `delta`, the model errs on at most `error_bound` of new rows.

    The other bounds come in families: those of the classes, of the subgroups and of the risks. The bounds of one
    family hold together at 1 - `delta`. Two families, or a family and a single bound, hold one by one.

    Attributes:
        method: "holdout", "occam" or "compression".
        error_bound: The upper bound on the error, as a fraction.
        delta: The chance that the bound fails, after all choices are paid for.
        errors: The errors among the trials. For groups, the sum of the groups' error rates.
        trials: The rows or groups behind the bound.
        unit: "rows" or "groups".
        assumptions: What must be true for the certificate to hold.
        population: Whom it speaks of.
        attempts: The number of runs, of which this may be the best, that it pays for.
        candidates: The number of models, of which this may be the best on the trials, that it pays for.
        bits: For Occam and compression, the length of the model's description.
        kept_rows: For compression, the rows that the description points at. They are not trials.
        unlabelled_rows: Rows of the table that were left out for want of a label. It does not speak for such rows.
        baseline: The best constant answer.
        confusion: For each true label, how many trial rows got each answer.
        class_bounds: Recall and precision of each class.
        positive: The label that the cost, the recall and the risks are about.
        cost: How many false alarms one missed positive costs.
        cost_bound: An upper bound on the expected cost of a row, in false alarms.
        recall_bound: A lower bound on the share of positives that are found.
        by: The column whose values are the subgroups.
        subgroups: The error of each subgroup.
        risks: The true share of a label under each rule or in each band of totals.
        min_flip_rate: The least rate at which labels are assumed to have been flipped.
        clean_error_bound: An upper bound on the error against the labels before flipping.
    """

    method: str
    error_bound: float
    delta: float
    errors: float
    trials: int
    unit: str
    assumptions: tuple[str, ...]
    population: str
    attempts: int
    candidates: int
    bits: int
    kept_rows: int
    unlabelled_rows: int
    baseline: Baseline | None
    confusion: Mapping[str, Mapping[str, int]]
    class_bounds: tuple[ClassBound, ...] = ()
    positive: str | None = None
    cost: float | None = None
    cost_bound: float | None = None
    recall_bound: float | None = None
    by: str | None = None
    subgroups: tuple[SubgroupBound, ...] = ()
    risks: tuple[RiskInterval, ...] = ()
    min_flip_rate: float | None = None
    clean_error_bound: float | None = None

    def to_json(self) -> dict[str, Any]:
        """The same fields as plain dicts and lists."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "Certificate":
        """The inverse of `to_json`."""
        nested = {
            "assumptions": tuple(body["assumptions"]),
            "baseline": body["baseline"] and Baseline(**body["baseline"]),
            "class_bounds": tuple(ClassBound(**item) for item in body["class_bounds"]),
            "subgroups": tuple(SubgroupBound(**item) for item in body["subgroups"]),
            "risks": tuple(RiskInterval(**item) for item in body["risks"]),
        }
        return cls(**{**body, **nested})
