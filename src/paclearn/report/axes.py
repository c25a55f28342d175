"""Maps numbers to positions in a plot, and chooses round values to mark."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_TICKS = 6
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """A scale from `low` at the position `start` to `high` at `end`. On a logarithmic one these are exponents."""

    low: float
    high: float
    start: float
    end: float
    log: bool
    ticks: tuple[tuple[float, str], ...]

    def __call__(self, value: float) -> float:
        """The position of a value. One that is off the scale, or no number, goes to an end."""
        if self.log and not math.isnan(value):
            value = math.log10(value) if value > 0 else -math.inf
        share = (value - self.low) / (self.high - self.low)
        return self.start + (self.end - self.start) * (1 if math.isnan(share) else min(1, max(0, share)))

    @property
    def marks(self) -> list[tuple[float, str]]:
        return [(self(value), label) for value, label in self.ticks]


def axis(values: Iterable[float], start: float, end: float, *, log: bool = False, with_zero: bool = False) -> Axis:
    """An axis that holds all the finite values. It is linear, whatever `log` says, if they call for that."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    if log and min(finite) >= 0 and max(finite) > 0:
        return _logarithmic(finite, start, end)
    low, high = min(finite), max(finite)
    if with_zero or high - low <= 1e-9 * abs(high):
        low, high = min(low, 0), max(high, 0)
    whole = all(value == int(value) for value in finite)
    step = _round_step((high - low or 1) / (_MOST_TICKS - 1), least=1 if whole else 1e-300)
    first = math.floor(low / step + 1e-9)
    last = max(first + 1, math.ceil(high / step - 1e-9))
    top = last * step
    if last - first > 1 and top - high > 0.6 * step:  # Nearly all of the last step would be empty.
        last, top = last - 1, high + 0.1 * step
    ticks = tuple((index * step, figure(index * step)) for index in range(first, last + 1))
    return Axis(first * step, top, start, end, False, ticks)


def _logarithmic(values: list[float], start: float, end: float) -> Axis:
    exponents = [math.log10(value) for value in values if value > 0]
    low, high = min(exponents), max(exponents)
    margin = 0.06 * (high - low) or 0.5
    low, high = low - margin, min(308, high + margin)
    stride = math.ceil((high - low) / _MOST_TICKS)
    powers = [power for power in range(math.floor(low), math.ceil(high) + 1) if power % stride == 0]
    for leads in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 4, 6, 8)):
        round_values = (float(f"{lead}e{power}") for power in powers for lead in leads)
        marked = [value for value in round_values if value > 0 and low <= math.log10(value) <= high]
        if len(marked) >= 3:
            break
    marked = marked[:: math.ceil(len(marked) / _MOST_TICKS)] if len(marked) > 1 else sorted({min(values), max(values)})
    if min(values) == 0:  # Zero has no logarithm, so it gets a place of its own below the rest.
        low, marked = low - 0.15 * (high - low), [0.0, *filter(None, marked)]
    return Axis(low, high, start, end, True, tuple((value, figure(value)) for value in marked))


def _round_step(rough: float, least: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(rough, least)))
    return next(lead * power for lead in (1, 2, 5, 10) if lead * power >= rough * (1 - 1e-9))


def figure(value: float) -> str:
    """A number to six digits, as a book prints it."""
    if value == 0 or not math.isfinite(value):
        return {"inf": "∞", "-inf": "-∞", "nan": "no number"}.get(str(value), "0")
    if 1e-3 <= abs(value) < 1e6:
        return f"{value:,.6g}"
    mantissa, exponent = f"{value:.5e}".split("e")
    lead = mantissa.rstrip("0").rstrip(".")
    return f"{'' if lead == '1' else f'{lead}·'}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
