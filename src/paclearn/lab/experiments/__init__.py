"""The experiments, a module for each family of theorems."""
