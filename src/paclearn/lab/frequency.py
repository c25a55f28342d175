"""The frequency test that every "with probability 1 - delta" theorem is put to."""

from collections.abc import Sequence

from paclearn.bounds import allowed_violations
from paclearn.lab.experiment import Comparison


def failure_shares(
    title: str,
    x_label: str,
    x: Sequence[float] | Sequence[str],
    violations: Sequence[int],
    runs: int,
    delta: float | Sequence[float],
    *,
    log_x: bool = False,
) -> Comparison:
    """Set the share of runs that failed in each case beside the largest share that delta can explain.

    If the theorem is true, the comparison fails with probability below 1e-6, over all its cases together.

    Args:
        title: The claim, in a few words.
        x_label: What varies between the cases.
        x: The cases.
        violations: In each case, the number of runs in which the claim was false.
        runs: The number of independent runs in each case.
        delta: The chance of failure that the theorem allows, for all cases or for each.
        log_x: Whether to plot the cases on a logarithmic axis.
    """
    deltas = [delta] * len(x) if isinstance(delta, float) else delta
    return Comparison(
        title,
        x_label,
        f"share of {runs:,} runs that failed",
        x,
        [int(count) / runs for count in violations],
        [allowed_violations(runs, chance, 1e-6 / len(x)) / runs for chance in deltas],
        log_x=log_x,
    )
