"""Learn rule lists: a greedy cover to start from, then annealing at each of a few prices on description length."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paclearn.models.rule_annealing import BINS, DRAWS_PER_STEP, EMPTY, OVERDRAFT, Pool, Rows, Scratch, anneal, mark
from paclearn.models.rule_draft import BinTest, Conjunction, Tidier, bin_range, bin_set
from paclearn.models.sample import Draft, Sample
from paclearn.pac.rule_search import Floats, Indices, Layout, greedy_decision_list, packed
from paclearn.tables.binning import MISSING_BIN

P = dict(
    ladder=(2.0, 1.4, 1.0, 0.7, 0.45, 0.08),
    steps=600,
    heat=0.3,
    power=16.0,
    cover=0.12,
    pick=1,
    thr=0.7,
    beam=2e6,
    width=4,
)
_WIDEST_RULE = 10
_MOST_COLUMNS = 192
_ROWS_FOR_COVER = 4096


class _Found(NamedTuple):
    rules: tuple[Conjunction, ...]
    cost: float
    bits: float


def rule_list_path(sample: Sample, max_conditions: int) -> list[Draft]:
    """Rule lists of at most `max_conditions` conditions, one for each of a fixed ladder of prices, simplest first."""
    tidier = Tidier(sample)
    search = _Search(sample, max_conditions) if max_conditions and len(sample.codes) and np.ptp(sample.labels) else None
    if search is None:
        return [tidier.draft(())] * len(P["ladder"])
    found = [search.improve((), 0.0, 0), search.improve(search.greedy(), 0.0, 0)]
    own = []
    for weight in P["ladder"]:
        start = min(found, key=lambda item: search.length(item, weight))
        if P.get("cov2") and weight == P["ladder"][0]:
            found.append(search.improve(found[1].rules, search.bit_price(found[1], P["ladder"][2]), P["steps"]))
            start = min(found, key=lambda item: search.length(item, weight))
        found.append(search.improve(start.rules, search.bit_price(start, weight), P["steps"]))
    chosen = [min(found, key=lambda item: search.length(item, weight)).rules for weight in P["ladder"]]
    drafts = {rules: tidier.draft(rules) for rules in set(chosen)}
    return [drafts[rules] for rules in chosen]


class _Search:
    def __init__(self, sample: Sample, limit: int) -> None:
        classes, self.labels, counts = np.unique(sample.labels, return_inverse=True, return_counts=True)
        costs = sample.costs[classes]
        self.costs = costs * (counts @ costs) / (counts @ costs**2)
        self.total = float(counts @ self.costs)
        self.sample, self.limit, self.random = sample, min(limit, 4 * len(sample)), np.random.default_rng(0)
        self.order = self.random.permutation(len(sample))
        self.columns = _telling_columns(sample, self.labels, self.costs)
        self.places = {int(column): place for place, column in enumerate(self.columns)}
        layout = Layout.of(self.labels, len(classes), self.order)
        codes = sample.codes[self.columns].take(layout.rows, axis=1)
        last_bins, ordered = sample.binning.last_bins[self.columns], sample.binning.ordered[self.columns]
        choices = np.log2(np.maximum(last_bins, 2))
        bits = np.column_stack(
            [math.log2(len(sample.codes)) + 1 + np.where(ordered, 1 + P["thr"] * (choices - 1), choices), choices / 2]
        )
        planes = np.stack([packed(codes & (1 << digit)) for digit in range(8)], axis=1)
        self.data = Rows(
            np.ascontiguousarray(codes.T),
            planes,
            layout.everything,
            layout.starts,
            self.costs,
            last_bins,
            ordered,
            bits,
        )
        most, words = self.limit + OVERDRAFT, layout.starts[-1]
        slots = 2 * most + 4 * _WIDEST_RULE
        self.pool = Pool(
            np.zeros(slots, np.int64),
            np.zeros((slots, BINS), bool),
            np.ones(slots, np.int64),
            np.zeros((slots, words), np.uint64),
        )
        self.scratch = Scratch(
            np.zeros((most + 3, words), np.uint64),
            np.zeros((most + 2, len(classes))),
            np.zeros(len(sample), np.int64),
            np.zeros(len(sample)),
            np.zeros((len(codes), BINS + 8)),
            np.zeros(slots + 1, bool),
        )
        self.lists = np.full((3, most + 2, _WIDEST_RULE), EMPTY)
        self.size_price = 0.0

    def length(self, found: _Found, weight: float) -> float:
        wrong = min(max(found.cost / self.total, 1e-12), 1 - 1 / len(self.costs))
        each = wrong * math.log2((len(self.costs) - 1) / wrong) - (1 - wrong) * math.log2(1 - wrong)
        return self.total * each + weight * found.bits

    def bit_price(self, found: _Found, weight: float) -> float:
        wrong = (found.cost + 1) / (self.total + 2)
        return weight / max(math.log2((len(self.costs) - 1) * (1 - wrong) / wrong), 1.0)

    def greedy(self) -> tuple[Conjunction, ...]:
        layout = Layout.of(self.labels, len(self.costs), self.order[:_ROWS_FOR_COVER])
        codes = self.sample.codes[self.columns].take(layout.rows, axis=1)
        tests = []
        for place in range(len(codes)):
            counts = np.bincount(codes[place][layout.rows >= 0], minlength=BINS)
            last = int(self.data.last_bins[place])
            if counts[MISSING_BIN]:
                tests += [bin_range(place, 0, 1), bin_range(place, 1)]
            if self.data.ordered[place]:
                below = np.cumsum(counts[1:last])
                if len(below):
                    for edge in np.unique(
                        np.abs(below - counts[1:].sum() * np.array([[0.1], [0.3], [0.5], [0.7], [0.9]])).argmin(axis=1)
                    ).tolist():
                        tests += [bin_range(place, 1, edge + 2), bin_range(place, edge + 2)]
            else:
                tests += [
                    bin_set(place, [code], negated=negated)
                    for code in range(1, min(last, 10) + 1)
                    for negated in (False, True)[: 1 + (last > 2)]
                ]
        if not tests:
            return ()
        rows = packed(np.array([test.holds(codes) for test in tests]))
        n = min(len(self.order), _ROWS_FOR_COVER)
        beam = int(min(P["beam"] / (len(tests) * (rows.shape[1] + 8)), n / 4)) + 4
        terms = greedy_decision_list(
            rows,
            layout,
            self.costs,
            width=P["width"],
            price=P["cover"] * math.sqrt(n) * self.total / len(self.order),
            beam=beam,
            most_tests=self.limit,
        )
        return tuple(
            tuple(tests[i]._replace(column=int(self.columns[tests[i].column])) for i in term.tests)
            for term in terms
            if term.tests
        )

    def improve(self, rules: tuple[Conjunction, ...], bit_price: float, steps: int) -> _Found:
        pool, slot = self.pool, 0
        self.lists[0] = EMPTY
        for index, rule in enumerate(rules):
            for cell, test in enumerate(rule):
                self.lists[0, index, cell] = slot
                pool.column[slot], pool.passes[slot], pool.listed[slot] = (
                    self.places[test.column],
                    test.passes,
                    test.listed,
                )
                mark(self.data.planes[pool.column[slot]], pool.passes[slot], pool.rows[slot])
                slot += 1
        draws = self.random.random((steps, DRAWS_PER_STEP))
        count, cost, bits, self.size_price = anneal(
            self.data,
            pool,
            self.scratch,
            self.lists,
            len(rules),
            draws,
            bit_price,
            self.limit,
            P["heat"],
            P["power"],
            self.size_price,
        )
        best = tuple(
            tuple(
                BinTest(int(self.columns[pool.column[slot]]), pool.passes[slot].tobytes(), int(pool.listed[slot]))
                for slot in rule
                if slot != EMPTY
            )
            for rule in self.lists[2, :count].tolist()
        )
        return _Found(best, cost, bits)


def _telling_columns(sample: Sample, labels: Indices, costs: Floats) -> Indices:
    return np.arange(len(sample.codes))
