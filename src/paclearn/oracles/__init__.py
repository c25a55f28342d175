"""Example, noise and query oracles."""

from paclearn.oracles.distributions import Distribution, FiniteDistribution, ProductDistribution, UniformBox
from paclearn.oracles.examples import ExampleOracle, TableOracle
from paclearn.oracles.noisy import Impersonator, MaliciousOracle, NoisyOracle, flip_labels
from paclearn.oracles.queries import (
    BudgetExceeded,
    CountedQueries,
    ExactQueries,
    QueryBudget,
    QueryOracle,
    SampledQueries,
)

__all__ = [
    "BudgetExceeded",
    "CountedQueries",
    "Distribution",
    "ExactQueries",
    "ExampleOracle",
    "FiniteDistribution",
    "Impersonator",
    "MaliciousOracle",
    "NoisyOracle",
    "ProductDistribution",
    "QueryBudget",
    "QueryOracle",
    "SampledQueries",
    "TableOracle",
    "UniformBox",
    "flip_labels",
]
