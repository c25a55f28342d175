"""How many rows to learn from, decided from the rows read so far and never from the others (CERT-11)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from paclearn._base.errors import InputError
from paclearn._base.workers import Mapper
from paclearn.certify.claims import Claims
from paclearn.certify.split import Indices, Split, Units, first_units
from paclearn.certify.tally import check_class_count
from paclearn.models.learning import Learner, Recipe
from paclearn.models.learning_rows import LearningRows
from paclearn.tables import Table

# A model of a few dozen conditions gains next to nothing from more rows than this, unless a class is rare.
_AMPLE_ROWS = 30_000
_AMPLE_MINORITY = 1_000
_MOST_ROWS = 200_000
_MOST_CELLS = 24_000_000
_FIRST_SHARE = 0.36


@dataclass(frozen=True)
class Reading:
    """Reads the units of a table in the split's order, and stops where the rows so far say to."""

    table: Table
    units: Units
    seed: int
    features: Sequence[str]
    kinds: Mapping[str, str]
    recipe: Recipe
    mapper: Mapper

    def everything(self) -> Learner:
        """A learner on every row, or on a uniform sample of a table that has more than any model could use."""
        return self._with_ample_minority(self.units.count, self.units.count)[0]

    def share(self, claims: Claims, *, adaptive: bool) -> tuple[Learner, Split]:
        """A learner on half of the units or, if adaptive, on as many as promise the lowest bound."""
        total = self.units.count
        first = max(1, round(total * (_FIRST_SHARE if adaptive else 0.5)))
        learner, read = self._with_ample_minority(first, max(1, total // 2))
        return learner, Split(self.seed, read)

    @cached_property
    def _fetched(self) -> tuple[pl.DataFrame, Indices, Indices]:
        """Raw rows as far as reading could ever go, in one pass over the table. Only `_rows` looks at them."""
        names = [*self.features, self.recipe.target.name]
        most = max(1000, min(_MOST_ROWS, _MOST_CELLS // len(names)))
        positions, ranks = self.units.rows_of(first_units(self.seed, self.units.count, most))
        # The group that crosses the limit is read in part, and the rest of it is not held out either.
        return self.table.take(positions[:most], names, self.mapper), positions[:most], ranks[:most]

    def _readable(self, wanted: int) -> int:
        return min(wanted, int(self._fetched[2][-1]) + 1)

    def _with_ample_minority(self, wanted: int, most: int) -> tuple[Learner, int]:
        """Read `wanted` units or an ample number, whichever is less; then on, while too few rows teach anything."""
        raw, _, ranks = self._fetched
        read = self._readable(min(wanted, int(ranks[:_AMPLE_ROWS][-1]) + 1))
        target = self.recipe.target
        while True:
            labels = target.read(raw[target.name][: int(np.searchsorted(ranks, read))])
            counts = np.bincount(labels.codes[~labels.missing])  # type: ignore[union-attr]
            minority = counts.sum() - counts.max(initial=0)
            if not counts.sum():
                limit = self.units.count
            else:
                limit = most if not minority else wanted if minority < _AMPLE_MINORITY else read
            if self._readable(limit) <= read:
                break
            read = self._readable(min(2 * read, limit))
        if not counts.sum():
            raise InputError(f"the column {target.name!r} holds no labels; name the column with the answers")
        check_class_count(target.name, len(counts))
        return self._learner(read), read

    def _learner(self, read: int) -> Learner:
        raw, positions, ranks = self._fetched
        end = int(np.searchsorted(ranks, read))
        rows = LearningRows.typed(raw.head(end), positions[:end], ranks[:end], self.recipe.target, self.kinds)
        return Learner(rows, self.recipe)
