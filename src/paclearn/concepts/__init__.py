"""Concept classes and their hypotheses."""

from paclearn.concepts.boolean import CNFs, Conjunctions, DecisionLists, Disjunctions, DNFs
from paclearn.concepts.finite import EnumerableClass, FiniteClass, Labelling, count_errors
from paclearn.concepts.formulas import CNF, DNF, Conjunction, Constant, DecisionList, Disjunction, Parity
from paclearn.concepts.linear import Halfspace
from paclearn.concepts.parities import Parities, ParityBasis
from paclearn.concepts.protocols import BatchLearner, ConceptClass, Hypothesis, OnlineLearner, Oracle
from paclearn.concepts.samples import boolean_cube

__all__ = [
    "CNF",
    "DNF",
    "BatchLearner",
    "CNFs",
    "ConceptClass",
    "Conjunction",
    "Conjunctions",
    "Constant",
    "DNFs",
    "DecisionList",
    "DecisionLists",
    "Disjunction",
    "Disjunctions",
    "EnumerableClass",
    "FiniteClass",
    "Halfspace",
    "Hypothesis",
    "Labelling",
    "OnlineLearner",
    "Oracle",
    "Parities",
    "Parity",
    "ParityBasis",
    "boolean_cube",
    "count_errors",
]
