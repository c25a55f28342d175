"""What a user asks to have certified, all of it fixed before any held-out row is read."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from paclearn._base.errors import InputError
from paclearn.tables import Table

_MOST_COST = 1e6


@dataclass(frozen=True)
class Claims:
    """The fields mean what the flags of the same names do."""

    delta: float = 0.05
    attempts: int = 1
    group: str | None = None
    by: str | None = None
    positive: str | None = None
    cost: float | None = None
    min_recall: float | None = None
    min_flip_rate: float | None = None

    def __post_init__(self) -> None:
        require_fraction("delta", self.delta, "0.05 gives 95% confidence")
        require_count("attempts", self.attempts, least=1)
        if self.min_recall is not None:
            require_fraction("min-recall", self.min_recall, "0.9 means 90% of the positives")
        if self.cost is not None and not (isinstance(self.cost, Real) and 1 / _MOST_COST <= self.cost <= _MOST_COST):
            raise InputError(f"cost must be a ratio from 0.000001 to 1000000, such as 5, not {self.cost!r}")
        rate = self.min_flip_rate
        if rate is not None and not (isinstance(rate, Real) and 0 <= rate < 0.5):
            raise InputError(f"min-flip-rate must be at least 0 and below 0.5, not {rate!r}")
        if self.positive is None and (self.cost is not None or self.min_recall is not None):
            raise InputError("cost and min-recall are about one class; name it with --positive LABEL")
        about_rows = {"by": self.by, "cost": self.cost, "min-recall": self.min_recall}
        for name, value in about_rows.items():
            if self.group is not None and value is not None:
                raise InputError(f"--{name} has no guarantee for grouped rows; drop it, or keep one row of each group")

    @property
    def log_delta(self) -> float:
        return math.log(self.delta) - math.log(self.attempts)

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.group, self.by) if name is not None]

    def named_as_in(self, table: Table) -> "Claims":
        """The same claims, with the columns spelled as the table spells them."""
        group, by = (None if name is None else table.find(name) for name in (self.group, self.by))
        return replace(self, group=group, by=by)


def require_fraction(name: str, value: Any, hint: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}; {hint}")


def require_goal(error: float | None) -> None:
    if error is not None and not 0 <= error <= 1:
        raise InputError(f"require must lie from 0 to 1, not {error:g}; 0.05 means an error of 5%")


def require_count(name: str, value: Any, *, least: int) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
