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


def check_noise_rate(rate: float, name: str = "the noise rate") -> float:
    """A number from 0 up to 1/2, at which labels would say nothing."""
    if not 0 <= check_range(name, rate) < 0.5:
        raise InputError(f"{name} must be at least 0 and below 0.5, not {rate!r}; write 20% as 0.2")
    return float(rate)


def check_count(name: str, value: float, least: int = 0, most: float = MAX_ROWS) -> int:
    """A whole number from `least` to `most`."""
    name_the_top = most < MAX_ROWS
    try:
        if least <= value <= most and int(value) == value:
            return int(value)
        name_the_top |= value > most
    except (TypeError, ValueError, OverflowError):
        pass
    top = f"to {most:,}" if name_the_top else "up"
    raise InputError(f"{name} must be a whole number from {least:,} {top}, not {value!r}")


def settle_count(frozen: object, field: str, least: int = 0) -> None:
    """`check_count` for a field of a frozen dataclass, which then holds the plain number."""
    object.__setattr__(frozen, field, check_count(field, getattr(frozen, field), least))


def check_errors(k: int, m: int) -> tuple[int, int]:
    """k errors on m rows."""
    m = check_count("m (the number of rows)", m)
    return check_count("k (the number of errors)", k, most=m), m
