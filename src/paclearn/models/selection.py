"""Chooses the kind and size of a model by cross-validation on the learning rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from paclearn._base.workers import thread_map
from paclearn.models.card_learning import Constraints, card_path
from paclearn.models.rule_learning import rule_list_path
from paclearn.models.sample import Draft, Sample
from paclearn.models.teacher import teach

KINDS = ("auto", "rules", "scorecard")

_CARD_SIZES = (1, 2, 4, 8, 15)
_TAUGHT_SIZES = (8,)
_LEAST_UNITS_TO_VALIDATE = 10
_ROWS_TO_TEACH = range(20, 2500)
_MOST_COLUMNS_TO_TEACH = 150
_MOST_CLASSES_TO_TEACH = 10
_LEAST_CELLS_FOR_THREADS = 20_000


@dataclass(frozen=True)
class Family:
    """One way to learn, which gives drafts from the simplest up, as many for one sample as for another."""

    name: str
    path: Callable[[Sample], Sequence[Draft]]


@dataclass(frozen=True)
class Choice:
    """A place on a family's path, and its cost for each row as cross-validation estimates it."""

    family: Family
    step: int
    cost: float

    def draft(self, sample: Sample) -> Draft:
        return self.family.path(sample)[self.step]


@dataclass(frozen=True)
class Menu:
    """The models that may be chosen."""

    kind: str
    max_conditions: int
    constraints: Constraints = field(default_factory=Constraints)

    def families(self, sample: Sample) -> list[Family]:
        families = []
        constrained = self.constraints.directions or self.constraints.kept
        if sample.n_classes < 2 or (self.kind != "scorecard" and not constrained):
            families.append(Family("rules", partial(rule_list_path, max_conditions=self.max_conditions)))
        if sample.n_classes < 2:
            return families
        small = len(sample.codes) <= _MOST_COLUMNS_TO_TEACH and sample.n_classes <= _MOST_CLASSES_TO_TEACH
        taught = small and len(sample) in _ROWS_TO_TEACH
        if self.kind == 'rules' and taught:
            families.append(Family("taught rules", self._taught_rules))
        if self.kind != "rules":
            families += [Family("card", self._cards), Family("taught card", self._taught_cards)][: 1 + taught]
        return families

    def _sizes(self, ladder: Sequence[int]) -> list[int]:
        longer = [size for size in (25, 50, 100) if size < self.max_conditions]
        return [*(size for size in ladder if size < self.max_conditions), *longer, self.max_conditions]

    def _taught_rules(self, sample: Sample) -> Sequence[Draft]:
        lesson = teach(sample)
        labels = (lesson.shares * sample.costs[:, None]).argmax(axis=0)
        taught = replace(sample, codes=lesson.codes, labels=labels, units=np.arange(len(labels)))
        return rule_list_path(taught, self.max_conditions)

    def _cards(self, sample: Sample) -> Sequence[Draft]:
        return card_path(sample, self._sizes(_CARD_SIZES), self.constraints)

    def _taught_cards(self, sample: Sample) -> Sequence[Draft]:
        return card_path(sample, self._sizes(_TAUGHT_SIZES), self.constraints, teach(sample))


def validate(families: Sequence[Family], sample: Sample) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """For each family, the cost of each step on each validated row, and the mean size of each step."""
    units = np.unique(sample.units, return_inverse=True)[1]
    parts, tested = (5, 5) if len(sample) < 3000 else (3, 3) if len(sample) < 9000 else (3, 1)

    def run(task: tuple[Family, int]) -> tuple[NDArray[np.float64], list[int]]:
        family, fold = task
        unseen = sample.take(np.flatnonzero(units % parts == fold))
        drafts = family.path(sample.take(np.flatnonzero(units % parts != fold)))
        wrong = np.array([draft.predict(unseen.codes) != unseen.labels for draft in drafts])
        return wrong * sample.costs[unseen.labels], [draft.size for draft in drafts]

    tasks = [(family, fold) for family in families for fold in range(tested)]
    results = list(thread_map(run, tasks) if sample.codes.size >= _LEAST_CELLS_FOR_THREADS else map(run, tasks))
    by_family = [results[start : start + tested] for start in range(0, len(results), tested)]
    return [(np.hstack([c for c, _ in folds]), np.mean([s for _, s in folds], axis=0)) for folds in by_family]


def choose(menu: Menu, sample: Sample) -> Choice:
    families = menu.families(sample)
    if len(np.unique(sample.units)) < _LEAST_UNITS_TO_VALIDATE:
        return Choice(families[0], -1, 0.5)
    scored = []
    for family, (costs, sizes) in zip(families, validate(families, sample), strict=True):
        for step, (row, size) in enumerate(zip(costs, sizes, strict=True)):
            scored.append((row.sum() + 0.02 * size, Choice(family, step, float(row.mean()))))
    return min(scored, key=lambda pair: pair[0])[1]
