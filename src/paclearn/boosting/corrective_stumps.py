"""The stumps that a corrective booster may add: those that split one band of a column in two.

Rows are binned. The *regular* bins of a column are those that its stumps divide. On any other bin, such as that of
missing cells, a stump takes its own mean, so that those rows score as the average row does until a stump names them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel
from paclearn.boosting.corrective_loss import Floats
from paclearn.boosting.histograms import BIN_LIMIT

Flags = NDArray[np.bool_]

_FEW_RANGES, _THIN_SHARE = 4, 0.05  # Reviewers of scorecards commonly ask for 5% of the rows in a band.


def count_turns(rises: Iterable[bool]) -> int:
    """How often a shape changes direction, given whether each of its steps rises."""
    return sum(first != second for first, second in pairwise(rises))


@dataclass(frozen=True)
class Prices:
    """What a stump must earn, in nats, beyond the price of any stump.

    Attributes:
        column: For bringing in a new column.
        member: For each unordered bin that it names after the first.
        turns: For a column whose scores turn not at all, once, twice, and three times or more.
        contrary: For a column whose scores only run against its own trend.
        crowded: For each range past the first few of a column, times how far past it is.
        thin: For each range that lies between two others and holds few of the rows.
    """

    column: float = 0.0
    member: float = 0.0
    turns: tuple[float, ...] = (0.0,)
    contrary: float = 0.0
    crowded: float = 0.0
    thin: float = 0.0

    def of_shape(self, rises: list[bool], trend: int) -> float:
        price = self.crowded * sum(range(len(rises) + 2 - _FEW_RANGES))
        if trend and rises and (trend > 0) not in rises:
            return price + self.contrary
        turns = count_turns(rises)
        return price + self.turns[min(turns, len(self.turns) - 1)] * max(1, turns - len(self.turns) + 2)


@dataclass(frozen=True, eq=False)
class ColumnStumps:
    """The stumps of one column. A stump is given as its value in each bin.

    Attributes:
        counts: The rows in each bin.
        regular: The bins that stumps divide.
        nameable: The bins that may be put in a set or, in an ordered column, that a stump may name alone.
        ordered: Whether regular bins are divided at a cut. If not, a stump is a set of them.
        least_rows: The fewest rows in a band.
        most_in_set: The most bins in a set, which is also how many count as one condition.
        direction: 1 or -1 if the score may only rise or only fall along the bins, else 0.
        apart: The bins, none of them regular, that have a line of their own whenever the column is used.
        trend: 1 or -1 if, by itself, the column clearly raises or lowers the score, else 0.
    """

    counts: NDArray[np.int64]
    regular: Flags
    nameable: Flags
    ordered: bool
    least_rows: int = 1
    most_in_set: int = 4
    direction: int = 0
    apart: tuple[int, ...] = ()
    trend: int = 0
    _options: dict[tuple[bytes, Prices], Floats] = field(default_factory=dict)

    @cached_property
    def shares(self) -> Floats:
        """Each bin's share of the regular rows."""
        counts = self.counts * self.regular
        return counts / max(counts.sum(), 1)

    def stump(self, named: Flags) -> Floats:
        """The stump that holds in these bins."""
        return (
            np.where(self.regular, named, self.shares @ named) if (named & self.regular).any() else named.astype(float)
        )

    def cut_of(self, stump: Floats) -> int:
        """The bin at which a stump steps up, or 0 if it is no cut."""
        return int(np.argmax((stump == 1) & self.regular)) if self.ordered else 0

    def bands(self, stumps: Floats) -> NDArray[np.int64]:
        """A number for each bin, shared by those that these stumps treat alike. 0 is for those in none of them."""
        held = stumps == 1
        # Sets nest or are disjoint, so the smallest that holds a bin names its band.
        ranks = np.argsort(np.argsort(-held.sum(axis=1), kind="stable")) + 1
        return (held * ranks[:, None]).max(axis=0, initial=0)

    def size(self, stumps: Floats) -> int:
        """How many conditions the bands count as."""
        if self.ordered:
            return len(stumps) + sum(not (stumps[:, code] == 1).any() for code in self.apart)
        listed = np.bincount(self.bands(stumps)[1:][self.nameable[1:]], minlength=len(stumps) + 1)
        listed[0] *= not self.regular[-1]  # Then the first band is "any other".
        return int(np.maximum(-(-listed // self.most_in_set), 1).sum()) - 1

    def rises(self, stumps: Floats, weights: Floats) -> list[tuple[int, bool]]:
        """Each cut in order, and whether the score rises there."""
        cuts = zip(map(self.cut_of, stumps), (weights > 0).tolist(), strict=True)
        return sorted((cut, rises) for cut, rises in cuts if cut)

    @cached_property
    def _below(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum(self.counts * self.regular))

    def _is_thin(self, low: Any, high: Any) -> Any:
        """Whether the range between two cuts, or each of many, is an inner one with few rows."""
        return (low > 0) & (high < BIN_LIMIT) & (self._below[high] - self._below[low] < _THIN_SHARE * self._below[-1])

    def shape_price(self, steps: list[tuple[int, bool]], prices: Prices) -> float:
        """What these cuts cost together, as `rises` lists them."""
        thin = sum(self._is_thin(low, high) for (low, _), (high, _) in pairwise(steps))
        return prices.of_shape([rise for _, rise in steps], self.trend) + prices.thin * thin

    def options(self, stumps: Floats, weights: Floats, prices: Prices) -> Floats:
        """For each bin: the prices of a fall and of a rise there, its band if it may be named, the rows which that
        band can spare, and its share of the regular rows (-1 if it is not regular)."""
        key = stumps.tobytes() + (weights > 0).tobytes(), prices
        if key not in self._options:
            self._options[key] = self._listed_options(stumps, weights, prices)
        return self._options[key]

    def _listed_options(self, stumps: Floats, weights: Floats, prices: Prices) -> Floats:
        options, bands = np.full((5, BIN_LIMIT), np.inf), self.bands(stumps)
        options[4] = np.where(self.regular, self.shares, -1)
        if not self.ordered:
            options[2] = np.where(self.nameable, bands, -1)
            options[3] = np.bincount(bands, self.counts * self.regular)[bands] - self.least_rows
            return options
        options[2] = np.where(self.nameable & (bands == 0), 0, -1)
        taken = np.flatnonzero(self.shares)
        cuts = (taken[:-1] + 1 + taken[1:]) // 2  # Across a run of empty bins, the middle one.
        cuts = np.where(self.regular[cuts], cuts, taken[1:])
        below, steps = self._below, self.rises(stumps, weights)
        ends, rises = [0, *(cut for cut, _ in steps), BIN_LIMIT], [rise for _, rise in steps]
        for place in range(len(steps) + 1):
            low, high = ends[place : place + 2]
            inside = cuts[np.minimum(below[cuts] - below[low], below[high] - below[cuts]) >= self.least_rows]
            thinner = 1 * self._is_thin(low, inside) + self._is_thin(inside, high) - self._is_thin(low, high)
            for rise in (False, True) if not self.direction else (self.direction > 0,):
                shape = [*rises[:place], rise, *rises[place:]]
                dearer = prices.of_shape(shape, self.trend) - prices.of_shape(rises, self.trend)
                options[int(rise), inside] = dearer + prices.thin * thinner
        return options


@kernel
def _gain(inside: Floats, regular: Floats, mean: float, outputs: int, ridge: float) -> float:
    """The Newton estimate of the fall in loss, for a stump with these sums inside it and over all regular bins.

    The sums are the residuals, the curvature, and the overlap with each whitened feature already in the vote.
    What a stump shares with those features it need not pay for, as their weights will move to cancel it.
    """
    pull, overlap = 0.0, 0.0
    for k in range(outputs):
        pull += (inside[k] - mean * regular[k]) ** 2
    for k in range(outputs + 1, len(inside)):
        overlap += (inside[k] - mean * regular[k]) ** 2
    left = inside[outputs] * (1 - 2 * mean) + mean * mean * regular[outputs] - overlap
    return pull / ((left if left > 0 else 0.0) + ridge) / 2


@kernel
def best_stumps(
    sums: Floats,
    options: Floats,
    counts: NDArray[np.int64],
    most_in_sets: NDArray[np.int64],
    outputs: int,
    ridge: float,
    member_price: float,
    gains: Floats,
    named: Flags,
    scratch: Floats,
) -> None:
    """For each column, the bins of the stump that gains most beyond its price, and that net gain."""
    width, regular, running, tried = sums.shape[2], scratch[0], scratch[1], scratch[2]
    for column in range(len(sums)):
        bins, own = sums[column], options[column]
        for k in range(width):
            regular[k], running[k] = 0.0, 0.0
        for b in range(BIN_LIMIT):
            if own[4, b] > 0:
                for k in range(width):
                    regular[k] += bins[b, k]
        best, cut, mean = -np.inf, BIN_LIMIT, 0.0
        for b in range(BIN_LIMIT - 1, 0, -1):
            if own[4, b] > 0:
                mean += own[4, b]
                for k in range(width):
                    running[k] += bins[b, k]
            price = own[1, b] if running[0] > mean * regular[0] else own[0, b]
            if price < np.inf:
                gain = _gain(running, regular, mean, outputs, ridge) - price
                if gain > best:
                    best, cut = gain, b
        for b in range(cut, BIN_LIMIT):
            named[column, b] = own[4, b] >= 0
        for k in range(width):
            running[k] = 0.0
        band, rows, mean = -1.0, 0, 0.0
        for members in range(most_in_sets[column]):
            top, chosen = -np.inf, -1
            for b in range(BIN_LIMIT):
                if own[2, b] >= 0 and (band < 0 or own[2, b] == band) and rows + counts[column, b] <= own[3, b]:
                    for k in range(width):
                        tried[k] = running[k] + bins[b, k]
                    gain = _gain(tried, regular, mean + own[4, b] * (own[4, b] > 0), outputs, ridge)
                    if gain > top:
                        top, chosen = gain, b
            if chosen < 0:
                break
            band, rows, mean = own[2, chosen], rows + counts[column, chosen], mean + own[4, chosen]
            own[2, chosen] = -2  # Taken.
            for k in range(width):
                running[k] += bins[chosen, k]
            if top - members * member_price > best + 1e-9:
                best = top - members * member_price
                for b in range(BIN_LIMIT):
                    named[column, b] = own[2, b] == -2
        gains[column] = best
