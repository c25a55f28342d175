"""What a user asks to have certified, all of it fixed before any held-out row is read."""

import math
from dataclasses import dataclass, replace

from paclearn._base.checks import check_delta, check_fraction, check_noise_rate, check_range, settle_count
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
        check_delta(self.delta)
        settle_count(self, "attempts", least=1)
        if self.min_recall is not None:
            check_fraction("min-recall", self.min_recall)
        if self.cost is not None:
            check_range("cost", self.cost, 1 / _MOST_COST, _MOST_COST)
        if self.min_flip_rate is not None:
            check_noise_rate(self.min_flip_rate, "min-flip-rate")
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


def require_goal(error: float | None) -> None:
    if error is not None and not 0 <= error <= 1:
        raise InputError(f"require must lie from 0 to 1, not {error:g}; 0.05 means an error of 5%")
