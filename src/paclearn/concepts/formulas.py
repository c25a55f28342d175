"""Hypotheses on {0, 1}^n. Variables are numbered from 0, like the columns of the points."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paclearn._base.checks import check_count
from paclearn._base.errors import InputError
from paclearn.concepts.protocols import Hypothesis, Labels, Points
from paclearn.concepts.samples import Bits, as_bit, as_bits


@dataclass(frozen=True)
class Constant:
    """One label, 0 or 1, for every point of any domain."""

    label: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", as_bit(self.label))

    def predict(self, points: Points, /) -> Labels:
        return np.full(len(points), self.label)

    def __str__(self) -> str:
        return "TRUE" if self.label else "FALSE"


class Formula:
    """A hypothesis on bits. Formulas inside formulas share one check of the points."""

    def predict(self, points: ArrayLike, /) -> Labels:
        """The label, 0 or 1, of each row."""
        return self.holds(as_bits(points)).astype(np.int64)

    def holds(self, bits: Bits) -> Bits:
        """Where the formula is true, for rows of booleans."""
        raise NotImplementedError


@dataclass(frozen=True)
class _Literals(Formula):
    positive: Sequence[int] = ()
    negative: Sequence[int] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "positive", _variables(self.positive))
        object.__setattr__(self, "negative", _variables(self.negative))

    @property
    def literals(self) -> list[tuple[int, int]]:
        """Each literal as a variable and the value that makes it true."""
        return sorted([(j, 1) for j in self.positive] + [(j, 0) for j in self.negative])

    def _joined(self, word: str) -> str:
        return f" {word} ".join(f"x{j}" if value else f"NOT x{j}" for j, value in self.literals)


class Conjunction(_Literals):
    """An AND of literals; with none it is always true.

    Attributes:
        positive: The variables that must be 1.
        negative: The variables that must be 0.
    """

    def holds(self, bits: Bits) -> Bits:
        return np.logical_and(_columns(bits, self.positive).all(axis=1), ~_columns(bits, self.negative).any(axis=1))

    def __str__(self) -> str:
        return "FALSE" if set(self.positive) & set(self.negative) else self._joined("AND") or "TRUE"


class Disjunction(_Literals):
    """An OR of literals; with none it is always false.

    Attributes:
        positive: The variables that make it true by being 1.
        negative: The variables that make it true by being 0.
    """

    def holds(self, bits: Bits) -> Bits:
        return np.logical_or(_columns(bits, self.positive).any(axis=1), ~_columns(bits, self.negative).all(axis=1))

    def __str__(self) -> str:
        return "TRUE" if set(self.positive) & set(self.negative) else self._joined("OR") or "FALSE"


@dataclass(frozen=True)
class DNF(Formula):
    """An OR of conjunctions, its `terms`."""

    terms: Sequence[Conjunction]

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", tuple(self.terms))

    def holds(self, bits: Bits) -> Bits:
        truth = np.zeros(len(bits), dtype=bool)
        for term in self.terms:
            truth |= term.holds(bits)
        return truth

    def to_cnf(self) -> "CNF":
        """The same function as an AND of clauses, each with one literal from every term (PAC-9)."""
        clauses = {Disjunction(): None}
        for term in self.terms:
            clauses = dict.fromkeys(
                Disjunction([*clause.positive, *[j] * value], [*clause.negative, *[j] * (1 - value)])
                for clause in clauses
                for j, value in term.literals
                if j not in (clause.negative if value else clause.positive)  # Else the clause is always true.
            )
        return CNF(list(clauses))

    def __str__(self) -> str:
        return " OR ".join(f"({term})" for term in self.terms) or "FALSE"


@dataclass(frozen=True)
class CNF(Formula):
    """An AND of disjunctions, its `clauses`."""

    clauses: Sequence[Disjunction]

    def __post_init__(self) -> None:
        object.__setattr__(self, "clauses", tuple(self.clauses))

    def holds(self, bits: Bits) -> Bits:
        bits = np.asfortranarray(bits)
        truth = np.ones(len(bits), dtype=bool)
        for clause in self.clauses:
            truth &= clause.holds(bits)
        return truth

    def __str__(self) -> str:
        return " AND ".join(f"({clause})" for clause in self.clauses) or "TRUE"


@dataclass(frozen=True)
class Parity(Formula):
    """The sum modulo 2 of some `variables`."""

    variables: Sequence[int] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", _variables(self.variables))

    def holds(self, bits: Bits) -> Bits:
        return np.logical_xor.reduce(_columns(bits, self.variables), axis=1)

    def __str__(self) -> str:
        return " XOR ".join(f"x{j}" for j in self.variables) or "FALSE"


@dataclass(frozen=True)
class DecisionList:
    """The label of the first rule whose test is true, or else the default.

    Attributes:
        rules: Pairs of a test, usually a `Conjunction`, and a label, 0 or 1.
        default: The label where no test is true.
    """

    rules: Sequence[tuple[Hypothesis, int]]
    default: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple((test, as_bit(label)) for test, label in self.rules))
        object.__setattr__(self, "default", as_bit(self.default))

    def predict(self, points: Points, /) -> Labels:
        labels = np.full(len(points), self.default)
        for test, label in reversed(self.rules):
            labels[test.predict(points) == 1] = label
        return labels

    def __str__(self) -> str:
        return "\nELSE ".join([*(f"IF {test} THEN {label}" for test, label in self.rules), str(self.default)])


def _variables(variables: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted({check_count("a variable", variable) for variable in variables}))


def _columns(bits: Bits, variables: Sequence[int]) -> Bits:
    if variables and variables[-1] >= bits.shape[1]:
        raise InputError(f"the formula uses x{variables[-1]}, but the points have only {bits.shape[1]} columns")
    return bits[:, list(variables)]
