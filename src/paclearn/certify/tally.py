"""Counts of right and wrong answers. They add across partitions, so a table of any size streams by once."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paclearn._base.errors import InputError
from paclearn._base.progress import track
from paclearn._base.text import counted
from paclearn._base.workers import Mapper, thread_map
from paclearn.certify.split import Split, Units, order_keys
from paclearn.models.model import MOST_CLASSES, Model
from paclearn.tables import Categories, Column, Partition, Table, fingerprint, label_column
from paclearn.tables.reader import Reader, ReadingNotes

MOST_SUBGROUPS = 100


class Cell(NamedTuple):
    """A kind of trial row. Labels and subgroups go by their keys; None stands for a missing one."""

    label: str
    answer: str | None
    band: int
    subgroup: str | None

    @property
    def wrong(self) -> bool:
        return self.label != self.answer


@dataclass
class Tally:
    """All that a certificate needs to know about a table.

    Attributes:
        cells: How many trial rows there are of each kind.
        groups: For grouped rows, from each partition, a label and an array of (group, errors, rows) for it.
        labels: The spelling of every label in the table, by key, learning rows included.
        answers: The same for the answers.
        subgroups: The same for the subgroups.
        only_wrong: Where there is a rival, the trial rows on which it is right and the answer wrong.
        only_rival_wrong: The reverse.
        unlabelled: How many rows have no label.
        notes: What to say about the reading.
        fingerprint: The sum of the hashes of all cells.
    """

    cells: Counter[Cell] = field(default_factory=Counter)
    groups: list[tuple[str, NDArray[np.int64]]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    subgroups: dict[str, str] = field(default_factory=dict)
    only_wrong: int = 0
    only_rival_wrong: int = 0
    unlabelled: int = 0
    notes: ReadingNotes = field(default_factory=ReadingNotes)
    fingerprint: int = 0

    def add(self, other: "Tally") -> None:
        self.cells.update(other.cells)
        self.groups += other.groups
        self.labels = other.labels | self.labels
        self.answers = other.answers | self.answers
        self.subgroups = other.subgroups | self.subgroups
        self.only_wrong += other.only_wrong
        self.only_rival_wrong += other.only_rival_wrong
        self.unlabelled += other.unlabelled
        self.notes.add(other.notes)
        self.fingerprint += other.fingerprint

    @property
    def data_hash(self) -> str:
        return f"{self.fingerprint % 2**128:032x}"

    def note_lines(self) -> list[str]:
        left_out = [f"left out {counted(self.unlabelled, 'row')} with no label"] if self.unlabelled else []
        strays = [
            f"the labels {self.labels[key[:-1]]!r} and {label!r} differ only by a final period, and stay apart"
            for key, label in sorted(self.labels.items())
            if key.endswith(".") and key[:-1] in self.labels
        ]
        return [*self.notes.lines(), *left_out, *strays[:1]]

    def group_error_rates(self) -> NDArray[np.float64]:
        """The error rate of each group that has trial rows, in the order of the groups' numbers."""
        group, errors, rows = self._group_counts()
        sizes = np.bincount(group, rows)
        return np.bincount(group, errors)[sizes > 0] / sizes[sizes > 0]

    def label_weights(self) -> Counter[str]:
        """How many trials have each label. A group is one trial, which its rows share."""
        weights: Counter[Any] = Counter()
        if self.groups:
            sizes = np.bincount(*self._group_counts()[::2])
            for label, (group, _, rows) in self.groups:
                weights[label] += math.fsum(rows / sizes[group])  # type: ignore[assignment]
        else:
            for cell, count in self.cells.items():
                weights[cell.label] += count
        return weights

    def _group_counts(self) -> NDArray[np.int64]:
        return np.concatenate([np.empty((3, 0), np.int64), *(counts for _, counts in self.groups)], axis=1)


@dataclass(frozen=True)
class Trials:
    """Which rows of a table are trials: the labelled ones that were neither learned from nor kept in a description."""

    table: Table
    units: Units
    split: Split = field(default_factory=Split)
    kept_rows: tuple[int, ...] = ()
    learned_from: bool = False  # The table then keeps the reading that its learning rows gave.

    def reader(self, columns: Iterable[Column]) -> Reader:
        return Reader(self.table, columns, learned_from=self.learned_from)

    def parts(self) -> Iterator["_Part"]:
        last_key = self.split.last_learning_key(self.units.count)
        for partition in self.table.partitions:
            end = partition.offset + partition.rows
            groups = None if self.units.of_rows is None else self.units.of_rows[partition.offset : end]
            kept = [row - partition.offset for row in self.kept_rows if partition.offset <= row < end]
            yield _Part(partition, groups, self.split.seed, last_key, kept)


@dataclass(frozen=True)
class _Part:
    """One task for a worker."""

    partition: Partition
    groups: NDArray[np.int32] | None
    seed: int
    last_learning_key: int
    kept_rows: list[int]

    def trial_rows(self, labels: Categories) -> NDArray[np.intp]:
        is_trial = ~labels.missing
        if self.last_learning_key >= 0:
            units = np.arange(self.partition.rows) + self.partition.offset if self.groups is None else self.groups
            is_trial &= order_keys(self.seed, units) > np.uint64(self.last_learning_key)
        is_trial[self.kept_rows] = False
        return np.flatnonzero(is_trial)


@dataclass(frozen=True)
class Counting:
    """What to count.

    Attributes:
        target: The true labels.
        answers: A model, or a column that holds anyone's predictions.
        by: The name of the column of subgroups.
        schema: The columns to hash, and to check for cells that do not fit.
        rival: A second column of predictions, to compare with.
    """

    target: Column
    answers: Model | Column
    by: str | None = None
    schema: tuple[Column, ...] = ()
    rival: Column | None = None

    def over(self, trials: Trials, mapper: Mapper = thread_map) -> Tally:
        total = Tally()
        reader = trials.reader([self.target, *self.schema, *self._used, *filter(None, [self._subgroups, self.rival])])
        tallies = mapper(partial(self._count, reader), trials.parts())
        for tally in track(tallies, "Counting errors", len(trials.table.partitions)):
            total.add(tally)
            self._check_limits(len(total.labels), len(total.subgroups))
        return total

    @property
    def _used(self) -> list[Column]:
        return self.answers.columns if isinstance(self.answers, Model) else [self.answers]

    @property
    def _subgroups(self) -> Column | None:
        return None if self.by is None else label_column(self.by, self.target.exact_text)

    def _check_limits(self, labels: int, subgroups: int) -> None:
        check_class_count(self.target.name, labels)
        if subgroups > MOST_SUBGROUPS:
            raise InputError(f"{self.by!r} has more than {MOST_SUBGROUPS} values, the limit for --by; band it first")

    def _count(self, reader: Reader, part: _Part) -> Tally:
        by, used = self._subgroups, self._used
        needed, hashed = {self.target, by, self.rival, *used}, {self.target, *self.schema}
        tally, values = Tally(), dict[Column, Any]()
        for column, cells in reader.read(part.partition, tally.notes):
            if column in hashed:
                name = "" if column == self.target else column.name  # An array of labels has no name.
                tally.fingerprint += fingerprint(cells, name, part.partition.offset)
            if column in needed:
                values[column] = cells

        labels = values[self.target]
        tally.labels, tally.unlabelled = _spellings(labels), int(labels.missing.sum())
        tally.subgroups = _spellings(values[by]) if by else {}
        self._check_limits(len(tally.labels), len(tally.subgroups))
        rows = part.trial_rows(labels)
        zeros = np.zeros(len(rows), np.int64)
        if isinstance(model := self.answers, Model):
            outcomes = model.body.outcomes({column.name: values[column] for column in used}, len(labels))[rows]
            answers, bands = model.body.labels(outcomes), model.body.bands(outcomes)
            tally.answers = dict(zip(model.class_keys, model.classes, strict=True))
        else:
            answers, bands = values[model].codes[rows], zeros
            tally.answers = _spellings(values[model])
            check_class_count(model.name, len(tally.answers))

        # A missing answer or subgroup has the code -1, which wraps round to the None at the end.
        names: list[Sequence[Any]] = [labels.keys, [*tally.answers, None], range(int(bands.max(initial=0)) + 1)]
        names.append([*tally.subgroups, None])
        shape = [max(1, len(axis)) for axis in names]
        codes = labels.codes[rows], answers, bands, values[by].codes[rows] if by else zeros
        flat = np.ravel_multi_index(codes, shape, mode="wrap")
        kinds, counts = np.unique(flat, return_counts=True)
        for index, count in zip(np.transpose(np.unravel_index(kinds, shape)).tolist(), counts.tolist(), strict=True):
            tally.cells[Cell._make(axis[i] for axis, i in zip(names, index, strict=True))] = count
        if self.rival:
            wrong, rival = wrong_answers(labels, rows, list(tally.answers), answers), values[self.rival]
            rival_wrong = wrong_answers(labels, rows, rival.keys, rival.codes[rows])
            tally.only_wrong, tally.only_rival_wrong = (
                int((wrong > rival_wrong).sum()),
                int((wrong < rival_wrong).sum()),
            )
        if part.groups is not None:
            wrong = wrong_answers(labels, rows, list(tally.answers), answers)
            for code in np.unique(labels.codes[rows]):
                own = labels.codes[rows] == code
                groups, member, sizes = np.unique(part.groups[rows[own]], return_inverse=True, return_counts=True)
                errors = np.bincount(member[wrong[own]], minlength=len(groups))
                tally.groups.append((labels.keys[code], np.array([groups, errors, sizes])))
        return tally


def count_found(models: Sequence[Model], positive: str, trials: Trials, mapper: Mapper) -> tuple[list[int], int]:
    """How many of the trials' positives each model finds, and how many there are."""
    target = models[0].target
    reader = trials.reader([target, *(column for model in models for column in model.columns)])

    def count(part: _Part) -> list[int]:
        cells: dict[str, Any] = {column.name: values for column, values in reader.read(part.partition, ReadingNotes())}
        labels = cells[target.name]
        rows = part.trial_rows(labels)
        rows = rows[np.array([key == target.key(positive) for key in labels.keys], dtype=bool)[labels.codes[rows]]]
        cells = {name: values.take(rows) for name, values in cells.items()}
        return [int((m.predict(cells, len(rows)) == m.classes.index(positive)).sum()) for m in models] + [len(rows)]

    counts = track(mapper(count, trials.parts()), "Counting positives", len(trials.table.partitions))
    *found, positives = (sum(column) for column in zip(*counts, strict=True))
    return found, positives


def check_class_count(name: str, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise InputError(
            f"{name!r} has more than {MOST_CLASSES} different values, the limit for classes, so it looks like a "
            "measurement or an id; name a column of classes, or cut this one into bands first"
        )


def _spellings(values: Categories) -> dict[str, str]:
    return dict(zip(values.keys, values.spellings, strict=True))


def wrong_answers(
    labels: Categories, rows: NDArray[np.intp], keys: list[str], answers: NDArray[Any]
) -> NDArray[np.bool_]:
    """Whether each of the rows has another label than its answer, which is a place in `keys` or -1."""
    places = {key: place for place, key in enumerate(keys)}
    return np.array([places.get(key, -2) for key in labels.keys], dtype=np.int64)[labels.codes[rows]] != answers
