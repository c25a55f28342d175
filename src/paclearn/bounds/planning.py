"""The planner: what each theorem asks for, side by side, and what no learner can do without (VC-12, CERT-16)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from paclearn._base.checks import MAX_ROWS, check_count, check_delta, check_fraction, check_range
from paclearn._base.errors import InputError
from paclearn.bounds import sample_sizes
from paclearn.bounds.description import occam
from paclearn.bounds.holdout_size import holdout_rows
from paclearn.bounds.numerics import LN2, as_rows, least_integer
from paclearn.bounds.vc import vapnik_upper, vc_upper

Task = Literal["certify", "learn", "agnostic"]


@dataclass(frozen=True)
class SampleSize:
    """What one theorem says about the number of rows.

    Attributes:
        task: "certify" a finished model on held-out rows; "learn" from a class in which some model is perfect; or,
            "agnostic", come within the error of the best model of a class.
        theorem: The id of the theorem.
        method: Its name, in a few words.
        rows: The number of rows.
        sufficient: True if so many rows are enough; False if fewer are too few, for any learner.
    """

    task: Task
    theorem: str
    method: str
    rows: int
    sufficient: bool = True


@dataclass(frozen=True)
class Plan:
    """The answer to "how many rows?".

    Attributes:
        task: "certify" or "learn", as in `SampleSize`.
        rows_needed: The least number that some theorem proves enough for that task; None if no number is.
        first_rows: With an expected error, the least size that has the power, though some larger ones lack it.
        lower_bound: With a VC dimension, the number below which every learner fails on some problem.
        comparison: What each theorem says, also about the neighbouring tasks.
    """

    task: Task
    rows_needed: int | None
    first_rows: int | None = None
    lower_bound: int | None = None
    comparison: tuple[SampleSize, ...] = ()

    @property
    def learnable(self) -> bool:
        """False only for a class of infinite VC dimension (VC-12)."""
        return self.rows_needed is not None


def plan(
    error: float,
    delta: float = 0.05,
    *,
    expected_error: float | None = None,
    vc: float | None = None,
    bits: float | None = None,
    power: float = 0.8,
) -> Plan:
    """How many rows it takes to show, with probability 1 - delta, a true error of at most `error`.

    Give at most one of `expected_error`, `vc` and `bits`. With none, the plan is to certify a model that makes no
    error on the held-out rows.

    Args:
        error: The goal.
        delta: The chance that the guarantee may fail.
        expected_error: Plan to certify a model whose true error is this (CERT-16).
        vc: Plan to learn a class of this VC dimension, which may be infinite (VC-12).
        bits: Plan to learn a model that a prefix code writes in this many bits (CERT-2, MDL-3).
        power: With `expected_error`, the chance that the certificate is to reach the goal.
    """
    error, delta, power = check_fraction("error", error), check_delta(delta), check_fraction("power", power)
    if sum(option is not None for option in (expected_error, vc, bits)) > 1:
        raise InputError("give at most one of the expected error, the VC dimension and the bits")
    if vc == math.inf:
        return Plan("learn", None)
    if vc is None and bits is None:
        first, stable = holdout_rows(error, delta, expected_error=expected_error or 0.0, power=power)
        sizes = _holdout_sizes(stable, error, delta, expected_error or 0.0, power)
        return Plan("certify", stable, first_rows=None if expected_error is None else first, comparison=tuple(sizes))
    if vc is not None:
        sizes = _vc_sizes(check_count("the VC dimension", vc), error, delta)
    elif bits is not None:
        sizes = _description_sizes(check_range("bits", bits, 0), error, delta)
    learning = [size for size in sizes if size.task == "learn"]
    return Plan(
        "learn",
        min(size.rows for size in learning if size.sufficient),
        lower_bound=max((size.rows for size in learning if not size.sufficient), default=None),
        comparison=tuple(sizes),
    )


def _holdout_sizes(exact: int, error: float, delta: float, expected: float, power: float) -> list[SampleSize]:
    sizes = [SampleSize("certify", "CERT-16", "exact binomial limit", exact)]
    # The observed error must stay within one radius of the truth, and the bound adds another to that.
    radii = math.sqrt(-math.log(delta) / 2) + (math.sqrt(-math.log1p(-power) / 2) if expected else 0)
    if not expected:
        sizes.append(
            SampleSize("certify", "PROB-4", "ln(1/delta) / error", sample_sizes.consistent_rows(0, error, delta))
        )
    return [*sizes, SampleSize("certify", "PROB-2", "Hoeffding", as_rows((radii / (error - expected)) ** 2))]


def _description_sizes(bits: float, error: float, delta: float) -> list[SampleSize]:
    classical = sample_sizes.consistent_rows(bits * LN2, error, delta)
    return [
        *_inverted("CERT-2", "exact Occam bound", lambda m: occam(0, m, bits, delta) <= error, classical),
        SampleSize("learn", "MDL-3", "classical Occam bound", classical),
        SampleSize("agnostic", "VC-11", "uniform convergence", sample_sizes.agnostic_rows(bits * LN2, error, delta)),
    ]


def _vc_sizes(d: int, error: float, delta: float) -> list[SampleSize]:
    textbook = sample_sizes.vc_rows_closed_form(d, error, delta)
    sizes = [
        *_inverted("CERT-5", "hypergeometric VC bound", lambda m: vc_upper(0, m, d, delta) <= error, textbook),
        SampleSize("learn", "VC-4", "double sampling", sample_sizes.vc_rows(d, error, delta)),
        *_inverted("CERT-5", "Vapnik's bound", lambda m: vapnik_upper(0, m, d, delta) <= error, 2 * textbook),
        SampleSize("learn", "VC-4", "double sampling, closed form", textbook),
        SampleSize("learn", "VC-10", "lower bound", sample_sizes.vc_rows_lower(d, error, delta), False),
        SampleSize("agnostic", "VC-11", "uniform convergence", sample_sizes.vc_agnostic_rows(d, error, delta)),
        SampleSize("agnostic", "VC-12", "lower bound", sample_sizes.vc_agnostic_rows_lower(d, error, delta), False),
    ]
    return [size for size in sizes if size.rows]


def _inverted(theorem: str, method: str, reaches_goal: Callable[[int], bool], most: int) -> list[SampleSize]:
    """The rows at which a certificate for a model without errors reaches the goal, if it does by `most`."""
    most = min(most, MAX_ROWS)
    return [SampleSize("learn", theorem, method, least_integer(reaches_goal, 0, most))] if reaches_goal(most) else []
