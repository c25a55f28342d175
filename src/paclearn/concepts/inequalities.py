"""Systems of homogeneous linear inequalities, decided exactly (VC-8).

HiGHS proposes an answer in floating point. Only a proof accepts it: an error bound where that is enough, and integer
arithmetic where it is not.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paclearn.concepts.samples import Bits, Indices, Reals

Number = int | float | Fraction

_UNDERFLOW = 1e-290
_NARROW = 12  # Below this many columns, integer pivoting is quicker than a second try in floating point.


@dataclass(frozen=True)
class Rows:
    """A matrix of rational numbers.

    Attributes:
        floats: The cells, each a product of fewer factors than there are columns, rounded at every step.
        exact: The true cells of row i.
    """

    floats: Reals
    exact: Callable[[int], Sequence[Number]]

    @classmethod
    def of(cls, floats: Reals) -> "Rows":
        """The matrix whose cells are just these floats."""
        return cls(floats, lambda i: floats[i].tolist())

    @property
    def slack(self) -> float:
        """A bound on the relative error of a cell and of a sum over a row, together."""
        return 4 * (self.floats.shape[1] + 2) * float(np.finfo(float).eps)

    def signs(self, weights: Sequence[Number]) -> NDArray[np.int64]:
        """The exact sign of each row's product with the weights."""
        whole = _whole(weights)
        scaled = _shrunk(whole)
        with np.errstate(all="ignore"):
            scores = self.floats @ scaled
            error = self.slack * (np.abs(self.floats) @ (np.abs(scaled) + _UNDERFLOW) + _UNDERFLOW)
            signs = np.where(scores > 0, 1, -1)
            doubtful = np.flatnonzero(~(np.abs(scores) > error)).tolist()
        for i in doubtful:
            score = sum(map(operator.mul, whole, _whole(self.exact(i))))
            signs[i] = (score > 0) - (score < 0)
        return signs

    def untangled(self, chosen: Indices) -> "Rows":
        """The chosen rows in other coordinates, with the same linear relations among them.

        A column that nearly depends on others, as one-hot columns and totals do, gives way to its exact difference
        from them, or is dropped if that is 0.
        """
        from scipy.linalg import qr, solve_triangular

        floats = self.floats[chosen]
        scale = 2.0 ** (np.frexp(np.abs(floats).max(axis=0))[1] - 1)
        triangle, order = qr(floats / scale, mode="r", pivoting=True)
        rank = int(np.count_nonzero(np.abs(triangle.diagonal()) > 1e-11))
        mixes = solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
        cells = np.array([self.exact(i) for i in chosen], dtype=object)
        columns, as_fractions = [cells[:, order[:rank]]], np.frompyfunc(Fraction, 1, 1)
        for j, mix in zip(order[rank:], mixes, strict=True):
            used = np.abs(mix) > 1e-9
            parts = np.append(j, order[:rank][used])
            shares = [1, *(-Fraction(share).limit_denominator(10**6) for share in mix[used])]
            difference = as_fractions(cells[:, parts]) @ (shares / as_fractions(scale[parts]))
            if difference.any():
                columns.append(difference / np.abs(difference).max())
        exact = np.column_stack(columns)
        return Rows(
            np.column_stack([floats[:, order[:rank]], exact[:, rank:].astype(float)]), lambda i: exact[i].tolist()
        )


@dataclass(frozen=True)
class System:
    """Asks for weights w with `row · w > 0` on the rows marked `strict`, and `row · w >= 0` on the others."""

    rows: Rows
    strict: Bits

    def violated(self, weights: Sequence[Number]) -> Indices:
        """The rows that these weights fail."""
        return np.flatnonzero(self.rows.signs(weights) < self.strict)

    def solve(self) -> list[Number] | Indices:
        """A list of weights that satisfy every row, or an array of the positions of some rows that no weights do."""
        weights, support = self._propose()
        if weights is not None:
            return weights
        if self._surely_conflicting(support):
            return support
        count, width = self.rows.floats.shape
        if width >= _NARROW and np.isfinite(self.rows.floats).all():
            for chosen in (support, np.union1d(support, np.arange(0, count, count // (20 * width) + 1))):
                if (conflict := self._untangled_conflict(chosen)) is not None:
                    return conflict
        answer = self._pivot(support)
        return np.array(sorted(answer)) if isinstance(answer, dict) else answer

    def refute(self, conflict: Indices) -> dict[int, Fraction]:
        """For rows that `solve` named, positive shares that sum to 1 and mix some of them into the zero vector."""
        shares = self._pivot(conflict)
        assert isinstance(shares, dict)
        return shares

    def whitened(self) -> tuple[Reals, Reals]:
        """Well-conditioned rows of length 1, and the matrix that turns weights for them into weights for these."""
        floats = np.nan_to_num(self.rows.floats)
        scale = np.maximum(np.abs(floats).max(axis=0, initial=0), _UNDERFLOW)
        _, spread, axes = np.linalg.svd(floats / scale, full_matrices=False)
        kept = spread > 1e-14 * spread.max(initial=0)
        change = axes[kept].T / spread[kept]
        rows = floats / scale @ change
        change *= (floats.any(axis=0) / scale)[:, None]
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _UNDERFLOW), change

    def _propose(self) -> tuple[list[Number] | None, Indices]:
        """Proven weights of wide margin if HiGHS finds some, and the rows that bind. Rows join as they are violated."""
        from scipy.optimize import linprog

        rows, change = self.whitened()
        count, width = rows.shape
        batch = 10 * width + 50
        working = np.arange(0, count, count // (2 * batch) + 1)
        while width:
            result = linprog(
                np.append(np.zeros(width), -1),
                A_ub=np.column_stack([-rows[working], np.ones(len(working))]),
                b_ub=np.zeros(len(working)),
                bounds=[(-1, 1)] * width + [(None, None)],
                options={"presolve": False},
            )
            if not result.success:
                break
            support, weights = working[result.ineqlin.marginals < 0], change @ result.x[:-1]
            if result.x[-1] <= 0 or not np.isfinite(weights).all():
                return None, support
            violated = self.violated(weights.tolist())
            if not violated.size:
                return weights.tolist(), support
            fresh = np.setdiff1d(violated, working)
            if not fresh.size:
                return None, support
            working = np.append(working, fresh[np.argsort(rows[fresh] @ result.x[:-1])[:batch]])
        return None, working[:0]

    def _untangled_conflict(self, chosen: Indices) -> Indices | None:
        """A conflict among these rows that floating point proves once their columns are independent."""
        while len(chosen) > 1:
            system = System(self.rows.untangled(chosen), self.strict[chosen])
            weights, support = system._propose()
            if system._surely_conflicting(support):
                return chosen[support]
            if weights is not None or len(support) == len(chosen):
                break
            chosen = chosen[support]
        return None

    def _surely_conflicting(self, support: Indices) -> bool:
        """Whether floating point alone proves that the origin lies strictly inside the simplex of these rows."""
        if len(support) != self.rows.floats.shape[1] + 1 or not self.strict[support].any():
            return False
        with np.errstate(all="ignore"):
            basis = np.vstack([self.rows.floats[support].T, np.ones(len(support))])
            try:
                inverse = np.linalg.inv(basis)
            except np.linalg.LinAlgError:
                return False
            defect = np.abs(np.eye(len(basis)) - inverse @ basis)
            defect += self.rows.slack * np.abs(inverse) @ (np.abs(basis) + _UNDERFLOW)
            # With a defect d < 1/2 in the row-sum norm, each true share is within 2 d max|shares| of the computed one.
            shares = inverse[:, -1]
            return bool(shares.min() > 3 * defect.sum(axis=1).max() * np.abs(shares).max())

    def _pivot(self, preferred: Indices) -> list[Number] | dict[int, Fraction]:
        """The revised simplex method in integers, seeking shares that mix the rows into 0. Its duals are weights.

        The tableau is the basic solution beside the inverse basis, times the determinant. The lexicographic ratio
        test keeps it from cycling.
        """
        width = self.rows.floats.shape[1]
        identity = np.eye(width + 1, dtype=int).astype(object)
        tableau, determinant = np.column_stack([identity[:, -1], identity]), 1
        basis = np.full(width + 1, -1)  # The row that stands at each place; -1 for an artificial variable.
        while (duals := tableau[basis < 0].sum(axis=0))[0]:
            weights: list[Number] = (-duals[1:-1] // (math.gcd(*duals[1:-1]) or 1)).tolist()
            violated = self.violated(weights)
            if not violated.size:
                return weights
            candidates = favourites if (favourites := np.intersect1d(violated, preferred)).size else violated
            with np.errstate(all="ignore"):
                entering = candidates[np.argmin(self.rows.floats[candidates] @ _shrunk(_whole(weights)))]
            column = tableau[:, 1:] @ np.array([*_whole(self.rows.exact(entering)), int(self.strict[entering])], object)
            leaving = _least_ratio(tableau, column)
            kept = tableau[leaving]
            tableau = (tableau * column[leaving] - np.outer(column, kept)) // determinant
            tableau[leaving], determinant, basis[leaving] = kept, column[leaving], entering
        shares = {
            int(row): value * _denominator(self.rows.exact(row))
            for row, value in zip(basis, tableau[:, 0], strict=True)
            if value
        }
        total = sum(shares.values())
        return {row: Fraction(share, total) for row, share in shares.items()}


def _least_ratio(tableau: NDArray[Any], column: NDArray[Any]) -> int:
    tied = np.flatnonzero(column > 0).tolist()
    for cells in tableau.T:
        if len(tied) == 1:
            break
        least = tied[0]
        for i in tied:
            if cells[i] * column[least] < cells[least] * column[i]:
                least = i
        tied = [i for i in tied if cells[i] * column[least] == cells[least] * column[i]]
    return int(tied[0])


def _denominator(numbers: Sequence[Number]) -> int:
    return math.lcm(*(number.as_integer_ratio()[1] for number in numbers))


def _whole(numbers: Sequence[Number]) -> list[int]:
    """The numbers times their common denominator."""
    common = _denominator(numbers)
    return [top * (common // bottom) for top, bottom in (number.as_integer_ratio() for number in numbers)]


def _shrunk(whole: list[int]) -> Reals:
    largest = max(map(abs, whole), default=0) or 1
    return np.array([number / largest for number in whole])
