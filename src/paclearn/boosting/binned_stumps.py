"""The fast weak learner: the purest split of one column of bins. Bin 0 holds the missing cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel
from paclearn.boosting.histograms import BIN_LIMIT, ClassHistograms
from paclearn.boosting.stumps import TIE
from paclearn.concepts.protocols import Labels, Points


@dataclass(frozen=True, eq=False)
class BinnedStump:
    """Gives the class `answers[b]` to the rows whose cell in `column` lies in bin b."""

    column: int
    answers: NDArray[np.uint8]

    def predict(self, points: Points, /) -> Labels:
        """A class for each row of bins."""
        return _look_up(self.answers, np.ascontiguousarray(points[:, self.column]))


class BinnedStumpLearner:
    """A weak learner for one fixed sample, which `histograms` holds. Each side answers its heaviest class.

    The split has the least Gini impurity. That predicts new rows better than the least weighted error does, and it
    finds an edge whenever some stump has one. An ordered column is cut in two, with its missing cells on the better
    side or, if it has none, the heavier. Of any other column, one bin is set against the rest.

    Args:
        histograms: The sample.
        ordered: For each column, whether its bins are in order.
    """

    def __init__(self, histograms: ClassHistograms, ordered: NDArray[np.bool_]) -> None:
        self._histograms, self._ordered = histograms, ordered

    def __call__(self, _points: Points, _labels: Labels, weights: NDArray[np.float64], /) -> BinnedStump:
        sums = self._histograms.update(weights)
        column, cut, with_missing = _purest_split(sums, self._ordered, np.empty((2, sums.shape[1])))
        bins = np.arange(BIN_LIMIT)
        inside = bins <= cut if self._ordered[column] else bins == cut
        inside[0] = with_missing or cut == 0
        sides = sums[column] @ np.stack([~inside, inside], axis=1)
        if not sums[column, :, 0].any():
            inside[0] = sides[:, 1].sum() > sides[:, 0].sum() + TIE
        answers = np.argmax(sides >= sides.max(axis=0) - TIE, axis=0).astype(np.uint8)
        return BinnedStump(column, np.where(inside, answers[1], answers[0]))


@kernel
def _purest_split(
    sums: NDArray[np.float64], ordered: NDArray[np.bool_], scratch: NDArray[np.float64]
) -> tuple[int, int, bool]:
    """The column, the last bin of one side (-1 for no split), and whether the missing cells join that side."""
    columns, classes, bins = sums.shape
    totals, inside = scratch[0], scratch[1]
    best, purest = (0, -1, False), -1.0
    for column in range(columns):
        has_missing = False
        for label in range(classes):
            total = 0.0
            for code in range(bins):
                total += sums[column, label, code]
            totals[label] = total
            has_missing |= sums[column, label, 0] != 0
        for with_missing in range(2 if has_missing and ordered[column] else 1):
            for label in range(classes):
                inside[label] = 0.0
            for cut in range(-1, bins):
                mass_in = mass_out = squares_in = squares_out = 0.0
                for label in range(classes):
                    if cut >= 0:
                        keeps = ordered[column] and (with_missing == 1 or cut > 1)
                        inside[label] = keeps * inside[label] + sums[column, label, cut]
                    # Rounding can leave an empty side with a trace of either sign.
                    part, rest = max(inside[label], 0.0), max(totals[label] - inside[label], 0.0)
                    mass_in, squares_in = mass_in + part, squares_in + part * part
                    mass_out, squares_out = mass_out + rest, squares_out + rest * rest
                purity = squares_in / (mass_in + 1e-300) + squares_out / (mass_out + 1e-300)
                if purity > purest + TIE:
                    best, purest = (column, cut, with_missing == 1), purity
    return best


@kernel
def _look_up(answers: NDArray[np.uint8], codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    found = np.empty(len(codes), np.uint8)
    for row in range(len(codes)):
        found[row] = answers[codes[row]]
    return found
