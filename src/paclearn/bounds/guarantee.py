"""What a theorem promises about one run, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guarantee:
    """A theorem's bound, its conditions, and how much of it this run has used.

    Attributes:
        theorem: The id of the theorem, such as "ON-8".
        quantity: What is bounded, such as "mistakes", "regret" or "error".
        bound: The most that the quantity can be, or None where no bound applies.
        conditions: What must be true for the bound to hold; where there is no bound, why not.
        observed: The quantity so far, where the run can know it.
        delta: The chance that the bound fails; 0 for a bound that always holds.
    """

    theorem: str
    quantity: str
    bound: float | None
    conditions: tuple[str, ...] = ()
    observed: float | None = None
    delta: float = 0.0
