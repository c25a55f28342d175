"""Plumbing that every layer shares: errors, compilation, files, workers and progress."""
