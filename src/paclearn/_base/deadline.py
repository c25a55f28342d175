"""The clock that a search runs against."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from paclearn._base.checks import check_range


class Deadline:
    """The moment at which a search must stop, `time_limit` seconds from now or never."""

    def __init__(self, time_limit: float | None) -> None:
        seconds = math.inf if time_limit is None else check_range("the time limit", time_limit, 0)
        self._end = time.monotonic() + seconds

    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._end += time.monotonic() - start
