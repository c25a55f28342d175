"""Concept classes and their hypotheses."""
