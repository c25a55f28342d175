"""Lays out a comparison as a plot, for the templates to draw as SVG."""

from collections.abc import Iterable
from dataclasses import dataclass

from paclearn.lab.experiment import Comparison
from paclearn.report.axes import Axis, axis, figure

WIDTH = 440
_HEIGHT = 250
_RIGHT = WIDTH - 22
_CHARACTER_WIDTH = 7
_CASE_HEIGHT = 38
_MOST_DOTS = 45


@dataclass(frozen=True)
class Point:
    """One case: its position `along` the cases, and the positions of its two values."""

    name: str
    along: float
    observed: float
    allowed: float
    holds: bool


@dataclass(frozen=True)
class Plot:
    """A comparison in the units of the drawing. `cases` is None where they are named, and so are drawn as rows."""

    comparison: Comparison
    points: list[Point]
    cases: Axis | None
    values: Axis
    height: float
    width: float = WIDTH

    @property
    def is_curve(self) -> bool:
        """Whether each x has one value, so that lines may join them."""
        return len(self.points) > 1 and len({point.name for point in self.points}) == len(self.points)

    @property
    def is_crowded(self) -> bool:
        return len(self.points) > _MOST_DOTS

    @property
    def forbidden_end(self) -> float | None:
        """The end of the axis of values that lies past the limit."""
        return {"at most": self.values.end, "at least": self.values.start, "equal": None}[self.comparison.relation]

    def line(self, which: str) -> str:
        return path((point.along, getattr(point, which)) for point in self.points)


def plot(comparison: Comparison) -> Plot:
    c = comparison
    observed, allowed = [float(value) for value in c.observed], [float(value) for value in c.allowed]
    shown = [*observed, *allowed, *_room_past_limit(c, allowed)]
    cases: Axis | None
    if isinstance(c.x[0], str):
        cases, height = None, _CASE_HEIGHT * len(c.x) + 46
        values = axis(shown, 16, _RIGHT, log=c.log_y, with_zero=True)
        along = [_CASE_HEIGHT * index + 26.0 for index in range(len(c.x))]
    else:
        height = _HEIGHT
        values = axis(shown, height - 44, 28, log=c.log_y, with_zero=True)
        left = 14 + _CHARACTER_WIDTH * max(len(label) for _, label in values.ticks)
        cases = axis(map(float, c.x), left, _RIGHT, log=c.log_x)
        along = [cases(float(x)) for x in c.x]
    points = map(Point, case_names(c), along, map(values, observed), map(values, allowed), c.holds_at)
    return Plot(c, sorted(points, key=lambda point: point.along), cases, values, height)


def _room_past_limit(comparison: Comparison, allowed: list[float]) -> list[float]:
    """A value that keeps some of the forbidden side in view."""
    if comparison.relation != "at most" or comparison.log_y:
        return []
    return [1.04 * max(allowed)] if max(allowed) else []


def case_names(comparison: Comparison) -> list[str]:
    return [x if isinstance(x, str) else figure(float(x)) for x in comparison.x]


def path(points: Iterable[tuple[float, float]]) -> str:
    """Points as SVG lists them."""
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
