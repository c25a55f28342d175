"""Linear threshold functions whose predictions do not depend on rounding."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paclearn._base.errors import InputError
from paclearn.concepts.protocols import Labels
from paclearn.concepts.samples import as_reals

Number = int | float | Fraction


@dataclass(frozen=True)
class Halfspace:
    """Label 1 where `weights · x + bias >= 0`.

    The weights and the bias may be floats, fractions or integers of any length. The sign is exact: a point too close
    to the boundary for floating point is worked out in fractions.
    """

    weights: Sequence[Number]
    bias: Number = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", tuple(map(_number, self.weights)))
        object.__setattr__(self, "bias", _number(self.bias))

    def predict(self, points: ArrayLike, /) -> Labels:
        rows = as_reals(points, len(self.weights))
        exact = [Fraction(number) for number in (*self.weights, self.bias)]
        largest = max(map(abs, exact)) or 1
        scaled = np.array([float(number / largest) for number in exact])
        with np.errstate(all="ignore"):
            scores = rows @ scaled[:-1] + scaled[-1]
            size = np.abs(rows) @ (np.abs(scaled[:-1]) + 1e-290) + abs(scaled[-1]) + 1e-290
            doubtful = ~(np.abs(scores) > (len(exact) + 2) * np.finfo(float).eps * size)
        labels = (scores >= 0).astype(np.int64)
        if doubtful.any():
            distinct, inverse = np.unique(rows[doubtful], axis=0, return_inverse=True)
            signs = [
                sum(w * Fraction(x) for w, x in zip(exact, [*row, 1], strict=True) if x) >= 0
                for row in distinct.tolist()
            ]
            labels[doubtful] = np.array(signs)[inverse.ravel()]
        return labels

    def __str__(self) -> str:
        terms = [f"{weight} x{j}" for j, weight in enumerate(self.weights) if weight]
        return " + ".join([*terms, str(self.bias)]).replace("+ -", "- ") + " >= 0"


def _number(value: Any) -> Number:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Fraction):
        return value
    if isinstance(value, Real) and np.isfinite(float(value)):
        return float(value)
    raise InputError(f"weights must be finite numbers, not {value!r}")
