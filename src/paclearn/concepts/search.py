"""How a search for a hypothesis can end without one."""

import math
import time

from paclearn._base.errors import InputError
from paclearn.bounds._checks import check_range


class SearchExhausted(InputError):
    """A search used up its time or its budget. A fitting hypothesis may still exist."""


class Clock:
    """Counts down `time_limit` seconds from now; None is no limit."""

    def __init__(self, time_limit: float | None) -> None:
        self._end = time.monotonic() + (math.inf if time_limit is None else check_range("time_limit", time_limit, 0))

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    def check(self) -> None:
        """For a search that has no partial answer to give."""
        if self.expired:
            raise SearchExhausted("time ran out before a member was found or ruled out; raise time_limit")
