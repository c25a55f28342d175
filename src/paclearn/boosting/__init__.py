"""Boosters for any weak learner."""
