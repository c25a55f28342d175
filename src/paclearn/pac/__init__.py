"""Batch learners and their guarantees."""
