"""Halfspaces, in the space of the points or of their features, by linear programming (VC-5, VC-8)."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from paclearn._base.checks import check_count, settle_count
from paclearn._base.errors import InputError
from paclearn.bounds import sauer
from paclearn.concepts.conflicts import GeometricClass
from paclearn.concepts.inequalities import Number, Rows, System
from paclearn.concepts.linear import FeatureHalfspace, FeatureMap, Halfspace, Monomials, lift, with_constant
from paclearn.concepts.protocols import Hypothesis, Labels, Points
from paclearn.concepts.samples import Bits, Indices, Reals, as_reals

Demands = Sequence[Sequence[Number]]


@dataclass(frozen=True)
class Inseparable:
    """The proof that no halfspace fits a sample (VC-8).

    Attributes:
        shares: A fraction λ >= 0 for each example. They sum to 1, and with labels y of -1 and +1 the sum of
            λ y φ(x) is exactly the zero vector, where φ(x) is (x, 1) for an ordinary halfspace.
    """

    shares: tuple[Fraction, ...]


class LinearClass(GeometricClass):
    """A class whose members are signs of weighted sums of features."""

    _has_constant = True

    @abstractmethod
    def _features(self, points: Reals) -> Rows: ...

    @abstractmethod
    def _member(self, weights: Sequence[Number]) -> Hypothesis: ...

    def _system(self, points: Reals, positive: Bits, demands: Demands = ()) -> System:
        """A row for each example, then the `demands`: further rows whose product with the weights must be above 0."""
        features, signs, count = self._features(points), np.where(positive, 1, -1), len(points)

        def exact(i: int) -> Sequence[Number]:
            return [int(signs[i]) * cell for cell in features.exact(i)] if i < count else demands[i - count]

        floats = np.vstack([features.floats * signs[:, None], *np.array(demands, dtype=float)])
        # A score of 0 means label 1. A constant feature can always lift such a score clear of 0.
        strict = np.append(~positive | self._has_constant, np.ones(len(demands), dtype=bool))
        return System(Rows(floats, exact), strict)

    def _attempt(self, points: Reals, positive: Bits) -> Hypothesis | Indices:
        answer = self._system(points, positive).solve()
        return answer if isinstance(answer, np.ndarray) else self._member(answer)

    def _hints(self, points: Reals, positive: Bits, counts: Indices) -> list[Bits]:
        """What is on the right side after descending ever sharper smooth versions of the number of errors."""
        from scipy.optimize import minimize
        from scipy.special import expit

        rows, _ = self._system(points, positive).whitened()

        def smooth_errors(weights: Reals, sharpness: float) -> tuple[float, Reals]:
            length = np.linalg.norm(weights)
            wrong = expit(-sharpness / length * (rows @ weights))
            slope = -sharpness / length * (counts * wrong * (1 - wrong)) @ rows
            return counts @ wrong, slope - weights * (slope @ weights) / length**2

        hints, weights = [], counts @ rows
        if weights.any():
            for sharpness in 2.0 ** np.arange(1, 11):
                weights = minimize(smooth_errors, weights / np.linalg.norm(weights), (sharpness,), jac=True).x
                hints.append(rows @ weights > 0)
        return sorted(hints, key=lambda right: -counts[right].sum())[:2]


class _Unconstrained(LinearClass):
    def separate(self, points: Points, labels: Labels, /) -> Hypothesis | Inseparable:
        """A member that fits every example, or the exact proof that there is none (VC-8)."""
        system = self._system(*self._sample(points, labels))
        answer = system.solve()
        if not isinstance(answer, np.ndarray):
            return self._member(answer)
        shares = system.refute(answer)
        return Inseparable(tuple(shares.get(i, Fraction(0)) for i in range(len(system.strict))))

    def unrealisable_labelling(self, points: Points, /) -> Labels:
        """Labels that no member gives these points, from a linear dependence among their features (VC-5)."""
        features = self._features(as_reals(points, self.n))
        count, width = features.floats.shape
        echelon: list[tuple[int, Points]] = []
        for i in range(min(count, width + 1)):
            # Beside its features, each row carries the multiples of the points that were summed to make it.
            row = np.array([*(Fraction(cell) for cell in features.exact(i)), *(-int(j == i) for j in range(width + 1))])
            for column, earlier in echelon:
                row = row - row[column] / earlier[column] * earlier
            if not row[:width].any():
                return np.array([int(j > i or row[width + j] >= 0) for j in range(count)])
            echelon.append((int(np.flatnonzero(row)[0]), row))
        raise InputError("the features of these points are linearly independent, so every labelling is realised")


@dataclass(frozen=True)
class Halfspaces(_Unconstrained):
    """The halfspaces of R^n, or only those whose boundary passes `through_origin` (VC-5, VC-8)."""

    n: int
    through_origin: bool = False

    def __post_init__(self) -> None:
        settle_count(self, "n", 1)
        object.__setattr__(self, "_has_constant", not self.through_origin)

    @property
    def vc_dimension(self) -> int:
        return self.n + (not self.through_origin)

    def shattered_points(self) -> Points:
        """As many shattered points as the VC dimension."""
        return np.eye(self.vc_dimension, self.n)

    def growth(self, m: int) -> int:
        """The number of labellings of m points in general position, by weights that are not all 0 (VC-2)."""
        m = check_count("m", m)
        return 2 * sauer(self.vc_dimension - 1, m - 1) if m else 1

    def _features(self, points: Reals) -> Rows:
        return Rows.of(points) if self.through_origin else with_constant(points)

    def _member(self, weights: Sequence[Number]) -> Halfspace:
        return Halfspace(weights[: self.n], *weights[self.n :])


@dataclass(frozen=True)
class FeatureHalfspaces(_Unconstrained):
    """Signs of weighted sums of any features (VC-5). For a bias, include a constant feature.

    Attributes:
        n: The number of coordinates of a point.
        feature_map: From an array with a row for each point to one with a row of features for each.
        vc_dimension: The number of features. The true dimension is lower if they are linearly dependent.
    """

    n: int
    feature_map: FeatureMap
    vc_dimension: int

    _has_constant = False

    def __post_init__(self) -> None:
        settle_count(self, "n", 1)
        settle_count(self, "vc_dimension", 1)

    def _features(self, points: Reals) -> Rows:
        return lift(self.feature_map, points, self.vc_dimension)

    def _member(self, weights: Sequence[Number]) -> FeatureHalfspace:
        return FeatureHalfspace(self.feature_map, weights)


class Polynomials(FeatureHalfspaces):
    """Signs of polynomials of at most some degree in n variables; the VC dimension is C(n + degree, degree) (VC-5)."""

    feature_map: Monomials
    _has_constant = True

    def __init__(self, n: int, degree: int) -> None:
        monomials = Monomials(n, degree)
        super().__init__(n, monomials, monomials.dimension)

    def shattered_points(self) -> Points:
        """As many shattered points as the VC dimension: the exponents of the monomials."""
        return np.array([[factors.count(j) for j in range(self.n)] for factors in self.feature_map.factors])
