"""Example, noise and query oracles."""

from paclearn.oracles.distributions import Distribution, FiniteDistribution, ProductDistribution, UniformBox
from paclearn.oracles.examples import ExampleOracle, TableOracle
from paclearn.oracles.noisy import Impersonator, MaliciousOracle, NoisyOracle, flip_labels
from paclearn.oracles.queries import (
    BudgetExceeded,
    ExactQueries,
    QueryBudget,
    QueryOracle,
    SampledQueries,
    query_rows,
)

__all__ = [
    "BudgetExceeded",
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
    "query_rows",
]
