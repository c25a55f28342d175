"""How a search for a hypothesis can end."""

from dataclasses import dataclass

from paclearn._base.deadline import Deadline
from paclearn._base.errors import InputError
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


def check_time(deadline: Deadline) -> None:
    """For a search that has no partial answer to give."""
    if deadline.passed():
        raise SearchExhausted("time ran out before a member was found or ruled out; raise time_limit")
