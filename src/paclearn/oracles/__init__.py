"""Example, noise and query oracles."""

from paclearn.oracles.distributions import Distribution, FiniteDistribution, ProductDistribution, UniformBox
from paclearn.oracles.examples import ExampleOracle, TableOracle

__all__ = ["Distribution", "ExampleOracle", "FiniteDistribution", "ProductDistribution", "TableOracle", "UniformBox"]
