"""Boosting on stumps that refits all weights each round, so that a few stumps do the work of hundreds.

Rows are binned: bin 0 holds the missing cells, and an ordered column's other bins rise with its values.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel
from paclearn.boosting.corrective_loss import Floats, LogisticLoss
from paclearn.boosting.histograms import BIN_LIMIT, histograms

_SHORTLIST = 24
_COLUMNS_AT_ONCE = 256
_LEAST_GAIN = 1e-3
_INTERCEPT_RIDGE = 1e-3


@dataclass(frozen=True)
class StumpSpace:
    """The stumps to choose from.

    Attributes:
        ordered: For each column, whether its bins are ordered. If not, a stump is a set of bins.
        last_bins: For each column, the highest bin that a stump may name.
        directions: For each column, 1 or -1 if the score may only rise or only fall with it, else 0.
        most_in_set: The most bins in a set.
    """

    ordered: NDArray[np.bool_]
    last_bins: NDArray[np.int64]
    directions: NDArray[np.int64]
    most_in_set: int


@dataclass(frozen=True)
class Vote:
    """A weighted sum of stumps.

    Attributes:
        columns: The column of each stump.
        passes: For each stump and bin, whether the stump holds there.
        weights: Of shape (outputs, 1 + stumps); the first is the intercept.
    """

    columns: NDArray[np.int64]
    passes: NDArray[np.bool_]
    weights: Floats

    def features(self, codes: NDArray[np.uint8]) -> Floats:
        """A row of ones, then a 0/1 row for each stump."""
        features = np.ones((1 + len(self.columns), codes.shape[1]))
        for feature, column, passes in zip(features[1:], self.columns, self.passes, strict=True):
            feature[:] = passes.take(codes[column])
        return features


@dataclass(frozen=True)
class _Fit:
    vote: Vote
    features: Floats
    loss: float


@dataclass(frozen=True)
class CorrectiveBooster:
    """Adds the stump that lowers the logistic loss most once all the other weights have made room for it.

    Attributes:
        codes: The bins, of shape (columns, rows).
        space: The stumps to choose from.
        loss: What to fit.
        ridge: The penalty on squared weights.
        searched_columns: The columns in which to look for stumps.
        kept_columns: Columns that every vote must use.
    """

    codes: NDArray[np.uint8]
    space: StumpSpace
    loss: LogisticLoss
    ridge: float
    searched_columns: NDArray[np.int64]
    kept_columns: tuple[int, ...] = ()

    def grow(self, most: int) -> Iterator[Vote]:
        """Votes of growing size, up to `most` stumps or until no stump helps."""
        weights = np.zeros((len(self.loss.targets), 1))
        empty = Vote(np.empty(0, np.int64), np.empty((0, BIN_LIMIT), bool), weights)
        fit = self._refit(empty, empty.features(self.codes))
        for column in self.kept_columns:
            fit = self._extend(fit, np.array([column])) or fit
        yield fit.vote
        # A stump that turns against its column's direction is dropped, so a round may fail to add one.
        for _ in range(2 * most):
            larger = self._extend(fit) if len(fit.vote.columns) < most else None
            if larger is None or larger.loss > fit.loss - _LEAST_GAIN:
                return
            fit = larger
            yield fit.vote

    def swap(self, vote: Vote, attempts: int) -> Vote:
        """Take out each stump in turn, the least useful first, and put back the best that the others leave."""
        fit = self._refit(vote, vote.features(self.codes))
        tried: set[tuple[int, bytes]] = set()
        for _ in range(attempts):
            stumps = [(int(c), p.tobytes()) for c, p in zip(fit.vote.columns, fit.vote.passes, strict=True)]
            index = next((i for i in np.argsort(self._worth(fit)) if stumps[i] not in tried), None)
            if index is None:
                break
            tried.add(stumps[index])
            only = np.array([stumps[index][0]]) if self._is_needed(fit.vote, index) else None
            changed = self._extend(self._without(fit, index), only)
            if changed is not None and changed.loss < fit.loss - _LEAST_GAIN and self._keeps(changed.vote, fit.vote):
                fit = changed
        return fit.vote

    def _is_needed(self, vote: Vote, index: int) -> bool:
        column = vote.columns[index]
        return column in self.kept_columns and np.count_nonzero(vote.columns == column) == 1

    def _keeps(self, after: Vote, before: Vote) -> bool:
        return all(column in after.columns for column in self.kept_columns if column in before.columns)

    def _penalties(self, features: Floats) -> Floats:
        penalties = np.full(len(features), self.ridge)
        penalties[0] = _INTERCEPT_RIDGE
        return penalties

    def _refit(self, vote: Vote, features: Floats) -> _Fit:
        weights, loss = self.loss.minimise(features, self._penalties(features), vote.weights)
        fit = _Fit(Vote(vote.columns, vote.passes, weights), features, loss)
        rises = vote.passes[:, -1].astype(int) - vote.passes[:, 1]
        agreement = self.space.directions[vote.columns] * rises * weights[0, 1:]
        return self._without(fit, int(agreement.argmin())) if (agreement < 0).any() else fit

    def _without(self, fit: _Fit, index: int) -> _Fit:
        vote = fit.vote
        weights = np.delete(vote.weights, 1 + index, axis=1)
        weights[:, 0] += vote.weights[:, 1 + index] * fit.features[1 + index].mean()
        smaller = Vote(np.delete(vote.columns, index), np.delete(vote.passes, index, axis=0), weights)
        return self._refit(smaller, np.delete(fit.features, 1 + index, axis=0))

    def _curvature(self, fit: _Fit) -> tuple[Floats, Floats, Floats]:
        """The residuals, one curvature for each row, and the Hessian that it gives."""
        residuals, curvature = self.loss.slopes(fit.vote.weights @ fit.features)
        # Outputs share one curvature: the mean over the classes that a typical row leaves in doubt.
        shared = curvature.sum(axis=0) / min(len(curvature), 2)
        return residuals, shared, (fit.features * shared) @ fit.features.T + np.diag(self._penalties(fit.features))

    def _worth(self, fit: _Fit) -> Floats:
        """For each stump, about how much the loss would rise without it."""
        spread = np.diag(np.linalg.inv(self._curvature(fit)[2]))
        return ((fit.vote.weights**2).sum(axis=0) / spread / 2)[1:]

    def _extend(self, fit: _Fit, columns: NDArray[np.int64] | None = None) -> _Fit | None:
        residuals, curvature, hessian = self._curvature(fit)
        weighted = fit.features * curvature
        if columns is None:
            columns = self.searched_columns
        if len(columns) > _SHORTLIST + len(fit.vote.columns):
            gains = self._search(columns, residuals, curvature, weighted[:1] / np.sqrt(hessian[0, 0]))[0]
            columns = np.union1d(columns[np.argsort(-gains, kind="stable")[:_SHORTLIST]], fit.vote.columns)
        whitened = np.linalg.inv(np.linalg.cholesky(hessian)) @ weighted
        gains, passes = self._search(columns, residuals, curvature, whitened)
        for column, held in zip(fit.vote.columns, fit.vote.passes, strict=True):
            # A second copy of a stump would only dodge the ridge, by splitting one weight in two.
            gains[(columns == column) & (passes == held).all(axis=1)] = 0
        if not len(gains) or gains.max() <= 0:
            return None
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        vote = Vote(
            np.append(fit.vote.columns, columns[best]),
            np.vstack([fit.vote.passes, passes[best]]),
            np.hstack([fit.vote.weights, np.zeros((len(residuals), 1))]),
        )
        larger = self._refit(vote, np.vstack([fit.features, passes[best].take(self.codes[columns[best]])]))
        return larger if self._keeps(larger.vote, fit.vote) else None

    def _search(
        self, columns: NDArray[np.int64], residuals: Floats, curvature: Floats, whitened: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """For each of the columns, the gain of its best stump, and that stump."""
        values = np.ascontiguousarray(np.vstack([residuals, curvature, whitened]).T)
        gains, passes = np.zeros(len(columns)), np.zeros((len(columns), BIN_LIMIT), dtype=bool)
        space = self.space
        for start in range(0, len(columns), _COLUMNS_AT_ONCE):
            part = slice(start, start + _COLUMNS_AT_ONCE)
            some = columns[part]
            layout = np.column_stack([space.ordered[some], space.last_bins[some], space.directions[some]])
            sums = histograms(self.codes[some], values)
            _best_stumps(sums, layout, len(residuals), self.ridge, space.most_in_set, gains[part], passes[part])
        return gains, passes


@kernel
def _gain(first: Floats, second: Floats, sign: float, outputs: int, ridge: float) -> float:
    """The Newton estimate of the fall in loss, for the stump whose sums are first + sign * second.

    The sums are the residuals, the curvature, and the overlap with each whitened feature already in the vote.
    What a stump shares with those features it need not pay for, as their weights will move to cancel it.
    """
    pull, overlap = 0.0, 0.0
    for k in range(outputs):
        pull += (first[k] + sign * second[k]) ** 2
    for k in range(outputs + 1, len(first)):
        overlap += (first[k] + sign * second[k]) ** 2
    curvature = first[outputs] + sign * second[outputs]
    return pull / (max(curvature - overlap, 0.0) + ridge) / 2


@kernel
def _best_stumps(
    sums: Floats,
    layout: NDArray[np.int64],
    outputs: int,
    ridge: float,
    most_in_set: int,
    gains: Floats,
    passes: NDArray[np.bool_],
) -> None:
    width = sums.shape[2]
    present, running = np.zeros(width), np.zeros(width)
    taken = np.zeros(BIN_LIMIT, dtype=np.bool_)
    for column in range(len(sums)):
        bins, last, direction = sums[column], layout[column, 1], layout[column, 2]
        for k in range(width):
            running[k], present[k] = 0.0, bins[BIN_LIMIT - 1, k]
        for b in range(1, last + 1):
            for k in range(width):
                present[k] += bins[b, k]
        has_missing = bins[0, outputs] > 0
        best = _gain(bins[0], running, 0.0, outputs, ridge)
        low, high = 0, 1
        if layout[column, 0]:
            for b in range(1, last):
                if bins[b, outputs] == 0:
                    continue
                for k in range(width):
                    running[k] += bins[b, k]
                # Of the cuts across a run of empty bins, take the middle one.
                after = b + 1
                while after <= last and bins[after, outputs] == 0:
                    after += 1
                if after > last:
                    break
                cut = (b + 1 + after) // 2
                gain = _gain(present, running, -1.0, outputs, ridge)
                if gain > best and direction * (present[0] - running[0]) >= 0:
                    best, low, high = gain, cut, BIN_LIMIT
                gain = _gain(running, running, 0.0, outputs, ridge) if has_missing else 0.0
                if gain > best and direction * running[0] <= 0:
                    best, low, high = gain, 1, cut
        for b in range(BIN_LIMIT):
            passes[column, b], taken[b] = low <= b < high, False
        for _ in range(0 if layout[column, 0] else min(most_in_set, last)):
            next_gain, next_bin = -1.0, 0
            for b in range(1, last + 1):
                if not taken[b] and bins[b, outputs] > 0:
                    gain = _gain(running, bins[b], 1.0, outputs, ridge)
                    if gain > next_gain:
                        next_gain, next_bin = gain, b
            if next_bin == 0:
                break
            taken[next_bin] = True
            for k in range(width):
                running[k] += bins[next_bin, k]
            if next_gain > best * (1 + 1e-9):
                best = next_gain
                for b in range(BIN_LIMIT):
                    passes[column, b] = taken[b]
        gains[column] = best
