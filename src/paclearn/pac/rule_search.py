"""Rivest's decision-list learner, with a price on description length and a beam search over bitsets."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel, popcount
from paclearn.concepts.covering import cover

Bitsets = NDArray[np.uint64]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

WORD = 64
_NARROWEST_BEAM = 8


@dataclass(frozen=True)
class Layout:
    """Where each row stands in a bitset. Every class has words of its own, so one popcount a word counts them all.

    Attributes:
        rows: For each bit, its row; -1 for padding.
        starts: The first word of each class, and then the number of words.
    """

    rows: Indices
    starts: Indices

    @classmethod
    def of(cls, labels: Indices, n_classes: int) -> "Layout":
        """The layout of rows with these classes, which keep their order within each class."""
        counts = np.bincount(labels, minlength=n_classes)
        starts = np.append(0, np.cumsum(-(-counts // WORD)))
        shifts = WORD * starts[:-1] - (np.cumsum(counts) - counts)
        places = np.full(WORD * starts[-1], -1)
        places[np.arange(len(labels)) + shifts.repeat(counts)] = np.argsort(labels, kind="stable")
        return cls(places, starts)

    @property
    def everything(self) -> Bitsets:
        return packed(self.rows >= 0)


class Term(NamedTuple):
    """A rule: the indices of the tests that must all pass, and the class that it answers."""

    tests: tuple[int, ...]
    label: int


def packed(flags: NDArray[np.bool_] | NDArray[np.uint8]) -> Bitsets:
    """Flags as bitsets, along a last axis of whole words."""
    return np.ascontiguousarray(np.packbits(flags, axis=-1, bitorder="little")).view("<u8")


def greedy_decision_list(
    tests: Bitsets,
    layout: Layout,
    costs: Floats,
    *,
    width: int,
    price: float = 0.0,
    beam: int | None = None,
    most_tests: int | None = None,
    default: int | None = None,
) -> list[Term]:
    """Cover the rows with rules, each time taking the rule that costs the least for each row that it decides.

    A rule costs its errors and `price` for each test. Guarantee (Rivest 1987): with no other setting than
    `width`, if some list of conjunctions of at most `width` tests is consistent with the rows, so is the one returned.
    The first rule of that list to pass any remaining row makes no error on them, so a free rule is always there.

    Args:
        tests: For each test, the rows that pass it, in the order of `layout`.
        layout: The rows and their classes.
        costs: For each class, the positive cost of an error on one of its rows.
        width: The most tests in a rule.
        price: What describing one test costs, in the units of `costs`.
        beam: How many conjunctions of each length are extended; None for all. It narrows past two tests, and with
            each rule, since the rows that earlier rules take away leave hints of an interaction.
        most_tests: The most tests in the whole list.
        default: A class that only the last rule may answer. With two classes, the list is then a DNF.

    Returns:
        The rules in order. The last has no tests, unless the others leave no row.
    """
    search = _Search(tests, layout.starts, costs, price, -1 if default is None else default)
    lengths: list[int] = []

    def cheapest(remaining: Bitsets) -> tuple[Term, Bitsets]:
        room = width if most_tests is None else min(width, most_tests - sum(lengths))
        kept = _narrowed(beam, (len(lengths) + 1) ** 2)
        term = search.cheapest_term(remaining, room if len(tests) else 0, kept)
        lengths.append(len(term.tests))
        return term, np.bitwise_and.reduce(tests[list(term.tests)])

    return cover(layout.everything, cheapest)[0]


def _narrowed(beam: int | None, factor: int) -> int | None:
    return beam and max(beam // factor, min(beam, _NARROWEST_BEAM))


@dataclass(frozen=True)
class _Search:
    tests: Bitsets
    starts: Indices
    costs: Floats
    price: float
    default: int

    def cheapest_term(self, remaining: Bitsets, width: int, beam: int | None) -> Term:
        weights = self._weights(remaining)
        total, label = weights.sum(), int(weights.argmax())
        # Too little to excuse an error, but of two rules without errors it favours the one that decides more rows.
        fee = self.costs.min() ** 2 / total / 2
        best, lowest = Term((), label), 0.5 if label == self.default else (total - weights[label] + fee) / total
        nodes, paths = remaining[None], np.empty((1, 0), dtype=np.int64)
        for length in range(1, width + 1):
            promise = np.empty(len(nodes) * len(self.tests))
            prices = (fee + length * self.price, self.price, lowest)
            lowest, index, label = _rate_extensions(
                nodes, self.tests, self.starts, self.costs, weights / total, self.default, prices, promise
            )
            if index >= 0:
                node, test = divmod(index, len(self.tests))
                best = Term((*paths[node].tolist(), test), label)
            if length == width or not len(chosen := np.flatnonzero(promise >= 0)):
                break
            beam = _narrowed(beam, 8) if length > 2 else beam
            # The same rows come up once for each order of the tests.
            if beam is not None and len(chosen) > length * beam:
                bar = np.partition(promise[chosen], -length * beam)[-length * beam]
                chosen = chosen[promise[chosen] >= bar]
            chosen = chosen[np.argsort(-promise[chosen], kind="stable")][: beam and length * beam]
            parents, added = np.divmod(chosen, len(self.tests))
            children = nodes[parents] & self.tests[added]
            distinct = np.sort(np.unique(children.view(f"V{remaining.nbytes}"), return_index=True)[1])[:beam]
            nodes, paths = children[distinct], np.column_stack([paths[parents], added])[distinct]
        return best

    def _weights(self, rows: Bitsets) -> Floats:
        before = np.zeros(len(rows) + 1)
        np.cumsum(np.bitwise_count(rows), out=before[1:])
        return (before[self.starts[1:]] - before[self.starts[:-1]]) * self.costs


@kernel
def _rate_extensions(
    nodes: Bitsets,
    tests: Bitsets,
    starts: Indices,
    costs: Floats,
    shares: Floats,
    default: int,
    prices: tuple[float, float, float],
    promise: Floats,
) -> tuple[float, int, int]:
    """Join each node with each test, and return the lowest cost for each row, with its index and label.

    `prices` holds the charge for a rule of this length, the price of one more test, and the cost to beat; the index
    is -1 if nothing does. `promise` gets how far the classes stray from `shares`, or -1 where no extension can win.
    """
    charge, price, lowest = prices
    best, best_label = -1, -1
    for node in range(len(nodes)):
        for test in range(len(tests)):
            total = largest = squares = barred = 0.0
            answer, index = -1, node * len(tests) + test
            for label in range(len(costs)):
                count = 0
                for word in range(np.uint64(starts[label]), np.uint64(starts[label + 1])):
                    count += popcount(nodes[node, word] & tests[test, word])
                if count:
                    weight = count * costs[label]
                    total += weight
                    squares += weight * weight / shares[label]
                    if label == default:
                        barred = weight / shares[label]
                    elif weight > largest:
                        largest, answer = weight, label
            if total - largest + charge < lowest * total * (1 - 1e-12):
                lowest, best, best_label = (total - largest + charge) / total, index, answer
            if charge + price >= lowest * largest:
                promise[index] = -1.0
            else:
                promise[index] = abs(squares / total - total) if barred <= total else 0.0
    return lowest, best, best_label
