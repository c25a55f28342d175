"""Noise-tolerant and statistical-query learners."""

from paclearn.noise.classification import (
    clean_error,
    minimise_disagreement,
    noisy_disagreement,
    noisy_rows,
    noisy_rows_lower,
)
from paclearn.noise.malicious import (
    learn_despite_malice,
    malicious_failure_chance,
    malicious_rate_limit,
    malicious_rows,
)
from paclearn.noise.parities import (
    ParityLearner,
    closest_parity,
    full_rank_probability,
    learn_noisy_parity,
    learn_parity,
    noisy_parity_rows,
)
from paclearn.noise.simulation import SQLearner, learn_by_queries
from paclearn.noise.sq_learners import SQConjunctionLearner, SQDecisionListLearner, SQDisjunctionLearner
from paclearn.noise.unknown_rate import NoisePlan, learn_from_noisy_sample, learn_through_noise, noise_plan

__all__ = [
    "NoisePlan",
    "ParityLearner",
    "SQConjunctionLearner",
    "SQDecisionListLearner",
    "SQDisjunctionLearner",
    "SQLearner",
    "clean_error",
    "closest_parity",
    "full_rank_probability",
    "learn_by_queries",
    "learn_despite_malice",
    "learn_from_noisy_sample",
    "learn_noisy_parity",
    "learn_parity",
    "learn_through_noise",
    "malicious_failure_chance",
    "malicious_rate_limit",
    "malicious_rows",
    "minimise_disagreement",
    "noise_plan",
    "noisy_disagreement",
    "noisy_parity_rows",
    "noisy_rows",
    "noisy_rows_lower",
]
