"""Argument checks. Each returns a plain Python number, so NumPy's fixed-width types cannot overflow later."""

import math

from paclearn._base.errors import InputError

MAX_ROWS = 10**15  # Floats hold every count up to 5 times this, which the VC bound's ghost sample needs.


def check_range(name: str, value: float, low: float = -math.inf, high: float = math.inf) -> float:
    """A number from `low` to `high`, ends included."""
    try:
        if low <= value <= high:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    limits = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}" if low > -math.inf else ""
    raise InputError(f"{name} must be a number{limits}, not {value!r}")


def check_positive(name: str, value: float) -> float:
    """A finite number above 0."""
    if not 0 < check_range(name, value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value}")
    return float(value)


def check_fraction(name: str, value: float) -> float:
    """A number strictly between 0 and 1."""
    if not 0 < check_range(name, value) < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value}; write 5% as 0.05")
    return float(value)


def check_delta(delta: float) -> float:
    return check_fraction("delta", delta)


def log_of_delta(delta: float | None, log_delta: float | None) -> float:
    """ln(delta), from whichever of the two was given."""
    if delta is not None and log_delta is None:
        return math.log(check_delta(delta))
    if delta is not None or log_delta is None:
        raise InputError("give exactly one of delta and log_delta")
    if not -math.inf < check_range("log_delta", log_delta) < 0:
        raise InputError(f"log_delta must be finite and below 0, not {log_delta}")
    return float(log_delta)


def check_count(name: str, value: float, least: int = 0, most: float = MAX_ROWS) -> int:
    """A whole number from `least` to `most`."""
    try:
        if least <= value <= most and int(value) == value:
            return int(value)
    except (TypeError, ValueError, OverflowError):
        pass
    limits = f"from {least:,} to {most:,}" if most < math.inf else f"of at least {least:,}"
    raise InputError(f"{name} must be a whole number {limits}, not {value!r}")


def check_errors(k: int, m: int) -> tuple[int, int]:
    """k errors on m rows."""
    m = check_count("m (the number of rows)", m)
    return check_count("k (the number of errors)", k, most=m), m


def check_outcomes(m: int, **counts: int) -> tuple[int, ...]:
    """The counts of outcomes that exclude each other, followed by the number of rows."""
    m = check_count("m (the number of rows)", m)
    checked = [check_count(name, count) for name, count in counts.items()]
    if sum(checked) > m:
        raise InputError(f"{' and '.join(counts)} add up to {sum(checked):,}, which is more than the {m:,} rows")
    return (*checked, m)
