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
_NARROWEST_BEAM = 4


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
    def of(cls, labels: Indices, n_classes: int, rows: Indices | None = None) -> "Layout":
        """The layout of `rows`, or of all the rows, which keep their order within each class."""
        rows = np.arange(len(labels)) if rows is None else rows
        counts = np.bincount(labels[rows], minlength=n_classes)
        starts = np.append(0, np.cumsum(-(-counts // WORD)))
        shifts = WORD * starts[:-1] - (np.cumsum(counts) - counts)
        places = np.full(WORD * starts[-1], -1)
        places[np.arange(len(rows)) + shifts.repeat(counts)] = rows[np.argsort(labels[rows], kind="stable")]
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
) -> list[Term]:
    """Cover the rows with rules, each time taking the rule that costs the least for each row that it decides.

    A rule costs its errors and `price` for each test. Guarantee (Rivest 1987): with no price, beam or limit, if some
    list of conjunctions of at most `width` tests is consistent with the rows, so is the one returned. The first rule
    of that list to decide any remaining row makes no error on them, so a rule that costs nothing is always there.

    Args:
        tests: For each test, the rows that pass it, in the order of `layout`.
        layout: The rows and their classes.
        costs: For each class, the positive cost of an error on one of its rows.
        width: The most tests in a rule.
        price: What describing one test costs, in the units of `costs`.
        beam: How many conjunctions of each length are extended; None for all. The i-th rule gets 1/i of it, since
            the rows that earlier rules take away leave hints of an interaction.
        most_tests: The most tests in the whole list.

    Returns:
        The rules in order. The last has no tests, unless the others leave no row.
    """
    lengths: list[int] = []

    def cheapest(remaining: Bitsets) -> tuple[Term, Bitsets]:
        room = width if most_tests is None else min(width, most_tests - sum(lengths))
        kept = None if beam is None else max(beam // (len(lengths) + 1), min(beam, _NARROWEST_BEAM))
        term = _cheapest_term(tests, remaining, layout.starts, costs, room if len(tests) else 0, price, kept)
        lengths.append(len(term.tests))
        return term, np.bitwise_and.reduce(tests[list(term.tests)])

    return cover(layout.everything, cheapest)[0]


def _cheapest_term(
    tests: Bitsets, remaining: Bitsets, starts: Indices, costs: Floats, width: int, price: float, beam: int | None
) -> Term:
    weights = _class_weights(remaining, starts, costs)
    total = weights.sum()
    # Too little to excuse an error, but of two rules without errors it favours the one that decides more rows.
    fee = costs.min() ** 2 / total / 2
    best, lowest = Term((), int(weights.argmax())), (total - weights.max() + fee) / total
    nodes, paths = remaining[None], np.empty((1, 0), dtype=np.int64)
    for length in range(1, width + 1):
        rates, promise = np.empty((2, len(nodes) * len(tests)))
        _rate_extensions(nodes, tests, starts, costs, weights / total, fee + length * price, price, rates, promise)
        if rates[index := int(rates.argmin())] < lowest:
            node, test = divmod(index, len(tests))
            label = int(_class_weights(nodes[node] & tests[test], starts, costs).argmax())
            best, lowest = Term((*paths[node].tolist(), test), label), rates[index]
        if length == width or not len(chosen := np.flatnonzero(promise >= 0)):
            break
        # The same rows come up once for each order of the tests.
        if beam is not None and len(chosen) > length * beam:
            bar = np.partition(promise[chosen], -length * beam)[-length * beam]
            chosen = chosen[promise[chosen] >= bar][: 2 * length * beam]
        parents, added = np.divmod(chosen[np.argsort(-promise[chosen], kind="stable")], len(tests))
        children = nodes[parents] & tests[added]
        distinct = list({child.tobytes(): index for index, child in enumerate(children)}.values())[:beam]
        nodes, paths = children[distinct], np.column_stack([paths[parents], added])[distinct]
    return best


def _class_weights(rows: Bitsets, starts: Indices, costs: Floats) -> Floats:
    before = np.zeros(len(rows) + 1)
    np.cumsum(np.bitwise_count(rows), out=before[1:])
    return (before[starts[1:]] - before[starts[:-1]]) * costs


@kernel
def _rate_extensions(
    nodes: Bitsets,
    tests: Bitsets,
    starts: Indices,
    costs: Floats,
    shares: Floats,
    charge: float,
    price: float,
    rates: Floats,
    promise: Floats,
) -> None:
    """Rate each node joined with each test: its cost for each row, and how far its classes stray from `shares`.

    The promise is -1 where no longer conjunction can beat the best so far.
    """
    lowest = np.inf
    for node in range(len(nodes)):
        for test in range(len(tests)):
            total = largest = squares = 0.0
            for label in range(len(costs)):
                count = 0
                for word in range(np.uint64(starts[label]), np.uint64(starts[label + 1])):
                    count += popcount(nodes[node, word] & tests[test, word])
                if count:
                    weight = count * costs[label]
                    total += weight
                    squares += weight * weight / shares[label]
                    largest = weight if weight > largest else largest
            rate = (total - largest + charge) / total
            lowest = rate if rate < lowest else lowest
            rates[node * len(tests) + test] = rate
            hopeful = charge + price < lowest * largest
            promise[node * len(tests) + test] = abs(squares / total - total) if hopeful else -1.0
