"""The evidence behind a linear learner's bound, in bounded memory.

The theorems compare a learner with a fixed rule, the witness, which may be chosen afterwards. An audit keeps the
first rows, so that it can look for a good one. When they fill its record it settles on a witness, forgets them, and
from then on only adds up that witness's loss.

The loss is counted on every round, not only on updates, although the theorems allow that. On the updates alone, the
zero vector would "prove" a bound equal to the count itself.
"""

import copy
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from paclearn.concepts.samples import Reals
from paclearn.online.features import Features, Named, Rows, as_named
from paclearn.online.kernels import Signs, linear_scores

RECORD_VALUES = 100_000
"""The most that is kept: each row counts one, and one more for each value that is not zero."""

Search = Callable[[Any, Reals], Reals]


class Audit:
    """Follows one stream.

    Args:
        witness: A rule to follow from the start, if the user knows one.
        track: Whether to settle on a witness when the record is full, or else to give up.
        negative_margin: A negative row costs nothing from this far below 0: 1 for the hinge loss, 0 for attribute
            errors. A positive row always needs a score of 1.

    Attributes:
        active: Whether there is still a record or a witness.
    """

    def __init__(self, witness: Named | None, *, track: bool, negative_margin: float) -> None:
        self.witness, self.track, self.negative_margin = witness, track, negative_margin
        self.active = True
        self.loss = 0.0
        self.points: list[Named] = []
        self.signs: list[float] = []
        self.size = 0
        self._by_slot = np.zeros(0)

    def __copy__(self) -> "Audit":
        twin = Audit.__new__(Audit)
        vars(twin).update(vars(self), points=copy.copy(self.points), signs=copy.copy(self.signs))
        return twin

    def observe(self, point: Named, sign: float, search: Search) -> None:
        """Take in one row, which nobody may change afterwards."""
        if self.witness is not None:
            self.loss += self._loss(self.witness, point, sign)
            return
        if not all(point.values()):
            point = {name: value for name, value in point.items() if value}
        self.points.append(point)
        self.signs.append(sign)
        self.size += len(point) + 1
        if self.size > RECORD_VALUES:
            if self.track:
                self.witness, self.loss = self.evidence(search)
            self._drop_record()

    def observe_rows(self, rows: Rows, signs: Signs, features: Features, search: Search) -> None:
        """The same as `observe` on each row."""
        first = 0
        while self.active and self.witness is None and first < len(signs):
            slots, values = rows.row(first)
            point = dict(zip(map(features.name, slots.tolist()), values.tolist(), strict=True))
            self.observe(point, float(signs[first]), search)
            first += 1
        if self.witness is not None:
            signs = signs[first:]
            scores = linear_scores(self._slotted(self.witness, features), *rows.after(first)[:3])
            losses = np.maximum(np.where(signs > 0, 1, self.negative_margin) - signs * scores, 0)
            self.loss = float(np.cumsum(np.append(self.loss, losses))[-1])  # In order, as `observe` adds them.

    def expect(self, size: int) -> None:
        """Give up at once, rather than fill a record that is going to be dropped."""
        if self.witness is None and not self.track and self.size + size > RECORD_VALUES:
            self._drop_record()

    def evidence(self, search: Search) -> tuple[Named, float]:
        """A witness, and its loss on all rows so far."""
        if self.witness is not None:
            return self.witness, self.loss
        names, matrix = self.matrix()
        weights = search(matrix, np.array(self.signs)).tolist() if names else []
        witness = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
        loss = 0.0
        for point, sign in zip(self.points, self.signs, strict=True):
            loss += self._loss(witness, point, sign)
        return witness, loss

    def matrix(self) -> tuple[list[Hashable], Any]:
        """The names in the record, and its rows as a CSR array."""
        from scipy.sparse import csr_array

        columns: dict[Hashable, int] = {}
        indices = [columns.setdefault(name, len(columns)) for point in self.points for name in point]
        values = np.array([value for point in self.points for value in point.values()], dtype=float)
        starts = np.cumsum([0, *map(len, self.points)])
        return list(columns), csr_array(
            (values, np.array(indices, dtype=int), starts), (len(self.points), len(columns))
        )

    def to_state(self) -> dict[str, Any]:
        rows = zip(self.points, self.signs, strict=True)
        return {
            "active": self.active,
            "witness": None if self.witness is None else list(self.witness.items()),
            "loss": self.loss,
            "record": [[sign, list(point), [float(value) for value in point.values()]] for point, sign in rows],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.witness = None if state["witness"] is None else as_named(dict(state["witness"]))
        self.active, self.loss = bool(state["active"]), float(state["loss"])
        self._by_slot = np.zeros(0)
        self.points = [as_named(dict(zip(names, values, strict=True))) for _, names, values in state["record"]]
        self.signs = [float(sign) for sign, _, _ in state["record"]]
        self.size = sum(len(point) + 1 for point in self.points)
        if not 0 <= self.loss < np.inf or not set(self.signs) <= {-1, 1} or self.size > RECORD_VALUES:
            raise ValueError("the evidence for the bound is out of range")

    def _loss(self, witness: Named, point: Named, sign: float) -> float:
        score = 0.0
        for name, value in point.items():
            if name in witness:
                score += witness[name] * float(value)
        return max((1 if sign > 0 else self.negative_margin) - sign * score, 0.0)

    def _slotted(self, witness: Named, features: Features) -> Reals:
        if len(self._by_slot) != len(features):
            slots, unseen = features.locate(witness)
            weights = np.zeros(len(features) + len(unseen))
            weights[slots] = list(witness.values())
            self._by_slot = weights[: len(features)]
        return self._by_slot

    def _drop_record(self) -> None:
        self.points, self.signs, self.size = [], [], 0
        self.active = self.witness is not None
