"""The argument checks that only bounds need."""

import math

from paclearn._base.checks import check_count, check_delta, check_range
from paclearn._base.errors import InputError


def log_of_delta(delta: float | None, log_delta: float | None) -> float:
    """ln(delta), from whichever of the two was given."""
    if delta is not None and log_delta is None:
        return math.log(check_delta(delta))
    if delta is not None or log_delta is None:
        raise InputError("give exactly one of delta and log_delta")
    if not -math.inf < check_range("log_delta", log_delta) < 0:
        raise InputError(f"log_delta must be finite and below 0, not {log_delta}")
    return float(log_delta)


def check_outcomes(m: int, **counts: int) -> tuple[int, ...]:
    """The counts of outcomes that exclude each other, followed by the number of rows."""
    m = check_count("m (the number of rows)", m)
    checked = [check_count(name, count) for name, count in counts.items()]
    if sum(checked) > m:
        raise InputError(f"{' and '.join(counts)} add up to {sum(checked):,}, which is more than the {m:,} rows")
    return (*checked, m)
