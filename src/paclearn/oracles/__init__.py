"""Example, noise and query oracles."""
