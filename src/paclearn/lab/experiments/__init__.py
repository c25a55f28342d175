"""The experiments, a module for each family of theorems."""

from collections.abc import Callable
from typing import Any

Factory = Callable[..., Any]
"""A setting that holds the learner or formula under test, so that a broken one can take its place."""
