"""Noise-tolerant and statistical-query learners."""
