"""The clock that a search runs against, and how the search can end."""

import math
import time
from dataclasses import dataclass

from paclearn._base.errors import InputError
from paclearn.bounds._checks import check_range
from paclearn.concepts.protocols import Hypothesis


@dataclass(frozen=True)
class Minimum:
    """The best member that a search found, and what it proved.

    Attributes:
        hypothesis: The member.
        errors: Its number of errors on the sample.
        lower: No member makes fewer errors than this.
    """

    hypothesis: Hypothesis
    errors: int
    lower: int

    @property
    def exact(self) -> bool:
        """Whether the hypothesis is proved to be a minimiser."""
        return self.errors == self.lower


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
