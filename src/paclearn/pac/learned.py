"""What a PAC learner is, how it draws, and what it assumes (PAC-1)."""

from typing import Protocol

from paclearn._base.errors import InputError
from paclearn.concepts import Oracle
from paclearn.concepts.learned import Learned
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import as_labels

INDEPENDENT = "the examples and new points are drawn independently from one distribution"
FIXED_CLASS = "the class was chosen before the examples were seen"

MAX_DRAWS = 10**8


class AssumptionFailed(InputError):
    """The examples prove that what a learner assumes of the target is false."""


class PACLearner(Protocol):
    """Draws what its theorem needs for an error of at most epsilon, with probability at least 1 - delta."""

    def __call__(self, oracle: Oracle, epsilon: float, delta: float, /) -> Learned: ...


def sampling_condition(oracle: Oracle) -> str:
    """What a guarantee must say about an oracle's draws: its own `condition`, if it has one."""
    return getattr(oracle, "condition", INDEPENDENT)


def draw_sample(oracle: Oracle, count: int) -> tuple[Points, Labels]:
    """That many examples with labels 0 and 1, or a refusal at once if they are too many to hold."""
    if count > MAX_DRAWS:
        raise InputError(f"this needs {count:,} examples and the limit is {MAX_DRAWS:,}; allow a larger epsilon")
    points, labels = oracle.draw(count)
    return points, as_labels(labels, count).astype(int)
