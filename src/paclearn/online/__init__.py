"""Mistake-bound learners, experts and adversaries."""
