"""A rule list that still speaks of bins, and the tidying that it gets before anyone reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paclearn.models.rule_list import Rule, RuleList
from paclearn.models.sample import Sample
from paclearn.tables.binning import MISSING_BIN, UNLISTED_BIN, BinnedColumn
from paclearn.tables.conditions import CATEGORIES_PER_CONDITION


class BinTest(NamedTuple):
    """A condition, as the bins of one column that pass it.

    Attributes:
        column: The index of the column.
        flags: One byte for each of the 256 bins.
        listed: How many categories it names; 1 for any other test.
    """

    column: int
    flags: bytes
    listed: int = 1

    @property
    def passes(self) -> NDArray[np.bool_]:
        return np.frombuffer(self.flags, dtype=bool)

    @property
    def size(self) -> int:
        return -(-self.listed // CATEGORIES_PER_CONDITION)

    def holds(self, codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return np.frombuffer(codes[self.column].tobytes().translate(self.flags), dtype=bool)


Conjunction = tuple[BinTest, ...]


def bin_range(column: int, start: int, stop: int = UNLISTED_BIN + 1) -> BinTest:
    """The test that passes the bins from `start` up to `stop`."""
    return BinTest(column, bytes(start) + b"\1" * (stop - start) + bytes(UNLISTED_BIN + 1 - stop))


def bin_set(column: int, bins: Sequence[int], *, negated: bool) -> BinTest:
    """The test that passes these bins, or all the others but the missing one."""
    flags = bytearray(b"\0" + bytes([negated]) * UNLISTED_BIN)
    for code in bins:
        flags[code] = not negated
    return BinTest(column, bytes(flags), len(bins))


@dataclass(frozen=True)
class RuleDraft:
    """Rules in order, with one more label for the rows that pass none."""

    rules: tuple[Conjunction, ...]
    labels: tuple[int, ...]

    @property
    def size(self) -> int:
        return sum(test.size for rule in self.rules for test in rule)

    def outcomes(self, codes: NDArray[np.uint8]) -> NDArray[np.int64]:
        outcomes = np.full(codes.shape[1], len(self.rules))
        for index in reversed(range(len(self.rules))):
            outcomes[reduce(and_, (test.holds(codes) for test in self.rules[index]))] = index
        return outcomes

    def predict(self, codes: NDArray[np.uint8]) -> NDArray[np.int64]:
        return np.array(self.labels).take(self.outcomes(codes))

    def finish(self, sample: Sample) -> RuleList:
        cells = self.outcomes(sample.codes) * sample.n_classes + sample.labels
        counts = np.bincount(cells, minlength=len(self.labels) * sample.n_classes).reshape(len(self.labels), -1)
        columns = sample.binning.columns
        return RuleList(
            tuple(
                Rule(tuple(columns[test.column].condition(test.passes) for test in rule), label, tuple(row))
                for rule, label, row in zip((*self.rules, ()), self.labels, counts.tolist(), strict=True)
            )
        )


class Tidier:
    """Makes drafts that cost no more on the learning rows, and say nothing needless. Sets of rows are Python ints."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._everything = (1 << len(sample)) - 1
        self._classes = [_as_int(sample.labels == label) for label in range(sample.n_classes)]
        self._costs = sample.costs.tolist()
        self._passing: dict[BinTest, int] = {}

    def draft(self, rules: Sequence[Conjunction]) -> RuleDraft:
        """The tidy form of a list."""
        draft = self._simplified(self._labelled(tuple(rules)))
        centred = self._labelled(self._centred(draft))
        return draft if centred == draft else self._simplified(centred)

    def _rows(self, rule: Conjunction) -> int:
        rows = self._everything
        for test in rule:
            if test not in self._passing:
                self._passing[test] = _as_int(test.holds(self._sample.codes))
            rows &= self._passing[test]
        return rows

    def _decided(self, rules: Sequence[Conjunction]) -> Iterator[int]:
        left = self._everything
        for rule in (*rules, ()):
            rows = left & self._rows(rule)
            left ^= rows
            yield rows

    def _labelled(self, rules: tuple[Conjunction, ...]) -> RuleDraft:
        labels = []
        for rows in self._decided(rules):
            weights = [(rows & own).bit_count() * cost for own, cost in zip(self._classes, self._costs, strict=True)]
            labels.append(weights.index(max(weights)))
        return RuleDraft(rules, tuple(labels))

    def _stakes(self, draft: RuleDraft, index: int) -> int:
        """The rows that reach a rule and would get another answer from the later rules."""
        rules, label = draft.rules[:index] + draft.rules[index + 1 :], draft.labels[index]
        later = list(self._decided(rules))[index:]
        return sum(rows for rows, other in zip(later, draft.labels[index + 1 :], strict=True) if other != label)

    def _simplified(self, draft: RuleDraft) -> RuleDraft:
        """Take away rules, conditions and categories for as long as no learning row's answer changes."""
        while True:
            rules = draft.rules
            for index in reversed(range(len(rules))):
                stakes = self._stakes(draft, index)
                before, rule, after = draft.rules[:index], draft.rules[index], draft.rules[index + 1 :]
                if not (kept := stakes & self._rows(rule)):
                    draft = self._labelled(before + after)
                elif kept == stakes:
                    draft = self._labelled(before)
                elif plainer := next((r for r in self._plainer(rule) if stakes & self._rows(r) == kept), None):
                    draft = self._labelled((*before, plainer, *after))
            if draft.rules == rules:
                return draft

    def _plainer(self, rule: Conjunction) -> Iterator[Conjunction]:
        for index in range(len(rule)):
            yield rule[:index] + rule[index + 1 :]
        for index, test in enumerate(rule):
            binned = self._sample.binning.columns[test.column]
            if binned.ordered or test.flags[MISSING_BIN]:
                continue
            negated, bins = bool(test.flags[UNLISTED_BIN]), range(1, binned.last_bin + 1)
            named = [code for code in bins if test.flags[code] != negated]
            others = [code for code in bins if test.flags[code] == negated]
            forms = [
                bin_set(test.column, named[:at] + named[at + 1 :], negated=negated)
                for at in range(len(named))
                if len(named) > 1
            ]
            if 0 < len(others) < len(named) + negated:
                forms.append(bin_set(test.column, others, negated=not negated))
            for form in forms:
                yield (*rule[:index], form, *rule[index + 1 :])

    def _centred(self, draft: RuleDraft) -> tuple[Conjunction, ...]:
        """Move each threshold to a central, round one of those that give the learning rows the same answers."""
        for index in range(len(draft.rules)):
            rule, stakes = list(draft.rules[index]), self._stakes(draft, index)
            for at, test in enumerate(rule):
                binned = self._sample.binning.columns[test.column]
                if not binned.ordered or test.flags[1] == test.flags[UNLISTED_BIN]:
                    continue
                rows = _as_flags(stakes & self._rows((*rule[:at], *rule[at + 1 :])), len(self._sample))
                taken = (
                    np.bincount(self._sample.codes[test.column][rows], minlength=UNLISTED_BIN + 1)
                    .astype(bool)
                    .tobytes()
                )
                edge = test.flags.index(test.flags[UNLISTED_BIN], 1)
                low, high = max(taken.rfind(1, 1, edge), 1) + 1, taken.find(1, edge)
                edge = _round_edge(binned, low, binned.last_bin if high < 0 else high)
                rule[at] = bin_range(test.column, edge) if test.flags[UNLISTED_BIN] else bin_range(test.column, 1, edge)
            draft = RuleDraft((*draft.rules[:index], tuple(rule), *draft.rules[index + 1 :]), draft.labels)
        return draft.rules


def _round_edge(binned: BinnedColumn, low: int, high: int) -> int:
    """Of the bins `low` to `high`, one in the middle half whose lower cut has the fewest digits."""
    margin = (high - low + 1) // 4

    def plainness(edge: int) -> tuple[int, bool, float]:
        cut = binned.cuts[edge - 2]
        digits, exponent = np.format_float_scientific(abs(cut), trim="-").replace(".", "").split("e")
        last_place = int(exponent) - len(digits) if cut else 999
        return last_place, digits.endswith("5"), -abs(edge - (low + high) / 2)

    if low == high or binned.column.kind == "date":
        return (low + high) // 2
    return max(range(low + margin, high - margin + 1), key=plainness)


def _as_int(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _as_flags(rows: int, count: int) -> NDArray[np.bool_]:
    raw = np.frombuffer(rows.to_bytes(-(-count // 8), "little"), dtype=np.uint8)
    return np.unpackbits(raw, count=count, bitorder="little").view(bool)
