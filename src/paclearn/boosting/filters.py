"""Oracles made from other oracles: capped, mixed, or filtered by rejection sampling."""

import math
from collections.abc import Callable

import numpy as np

from paclearn._base.errors import InputError
from paclearn.bounds import anytime_upper
from paclearn.concepts import Oracle
from paclearn.concepts.protocols import Labels, Points
from paclearn.concepts.samples import Bits

_LARGEST_BATCH = 1 << 16


class OutOfDraws(InputError):
    """A learner asked for more examples than it was allowed."""


class MeteredOracle:
    """Passes on another oracle's examples, up to a limit.

    Attributes:
        draws: The number of examples given so far.
    """

    def __init__(self, oracle: Oracle, limit: float = math.inf) -> None:
        self._oracle, self._limit = oracle, limit
        self.draws = 0

    def draw(self, count: int, /) -> tuple[Points, Labels]:
        if self.draws + count > self._limit:
            raise OutOfDraws(f"the learner asked for more than {self._limit:,} examples; raise max_draws")
        self.draws += count
        return self._oracle.draw(count)


class Starved(Exception):
    """A filter has proved that it passes less than its floor. It unwinds the learner that was drawing from it."""

    def __init__(self, culprit: "Filter") -> None:
        super().__init__(f"a filter passed only {culprit.passed:,} of {culprit.seen:,} examples")
        self.culprit = culprit


class Filter:
    """The examples of another oracle that pass a test.

    Every draw ends: it either finds its examples, or raises `Starved` once an anytime bound puts the pass rate below
    `floor`. If the true rate is at least the floor, that ever happens with probability at most delta.
    """

    def __init__(self, source: Oracle, keep: Callable[[Points, Labels], Bits], floor: float, delta: float) -> None:
        self._source, self._keep, self._floor, self._delta = source, keep, floor, delta
        self._waiting: list[tuple[Points, Labels]] = []
        self.seen = self.passed = self._given = 0

    def draw(self, count: int, /) -> tuple[Points, Labels]:
        while (missing := self._given + count - self.passed) > 0 or not self._waiting:
            if self.passed < self._floor * self.seen and self._proved_thin():
                raise Starved(self)
            expected = math.ceil(missing * (self.seen + 1) / (self.passed + 1))
            # At most doubling what has been seen keeps a starving filter from overdrawing.
            self._sift(max(16, min(expected, max(self.seen, missing), _LARGEST_BATCH)))
        points, labels = (np.concatenate(parts) for parts in zip(*self._waiting, strict=True))
        self._waiting = [(points[count:], labels[count:])]
        self._given += count
        return points[:count], labels[:count]

    def _proved_thin(self) -> bool:
        return anytime_upper(self.passed, self.seen, self._delta) < self._floor

    def _sift(self, count: int) -> None:
        points, labels = self._source.draw(count)
        kept = self._keep(points, labels)
        self._waiting.append((points[kept], labels[kept]))
        self.seen += count
        self.passed += int(kept.sum())


class EvenMixture:
    """For each example, a fair coin says which of two oracles supplies it."""

    def __init__(self, heads: Oracle, tails: Oracle, rng: np.random.Generator) -> None:
        self._heads, self._tails, self._rng = heads, tails, rng

    def draw(self, count: int, /) -> tuple[Points, Labels]:
        heads = int(self._rng.binomial(count, 0.5))
        both = self._heads.draw(heads), self._tails.draw(count - heads)
        points, labels = (np.concatenate(parts) for parts in zip(*both, strict=True))
        order = self._rng.permutation(count)
        return points[order], labels[order]
