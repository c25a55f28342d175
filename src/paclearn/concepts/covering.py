"""The covering loop behind decision lists, greedy set cover and the rule list."""

from collections.abc import Callable
from typing import Any, TypeVar

from numpy.typing import NDArray

Choice = TypeVar("Choice")
Elements = NDArray[Any]


def cover(
    remaining: Elements, choose: Callable[[Elements], tuple[Choice, Elements] | None]
) -> tuple[list[Choice], Elements]:
    """Ask for one choice after another, and take away what each covers.

    The loop ends when nothing remains, when `choose` gives None, or when a choice covers nothing new; that last
    choice is dropped.

    Args:
        remaining: The elements to cover, as booleans or as a bitset packed into unsigned words. It is not changed.
        choose: Given what remains, a choice and what it covers in the same form (it may include elements that are
            already covered), or None to stop.

    Returns:
        The choices in order, and what they leave uncovered.
    """
    choices = []
    while remaining.any() and (chosen := choose(remaining)) is not None:
        choice, covered = chosen
        if not (remaining & covered).any():
            break
        choices.append(choice)
        remaining = remaining & ~covered
    return choices, remaining
