"""Malicious noise: how much defeats every learner, and how much a finite class tolerates (NOISE-4, NOISE-5)."""

from paclearn._base.checks import check_count, check_delta, check_fraction, check_noise_rate
from paclearn._base.errors import InputError
from paclearn.bounds import Guarantee, consistent_rows
from paclearn.bounds.numerics import as_upper
from paclearn.concepts import EnumerableClass, Oracle
from paclearn.concepts.learned import Learned
from paclearn.noise.classification import TARGET_IN_CLASS, least_wrong
from paclearn.pac.learned import sampling_condition


def malicious_rate_limit(epsilon: float) -> float:
    """epsilon / (1 + epsilon): above this rate, no learner reaches error epsilon with delta below 1/2 (NOISE-4)."""
    return check_fraction("epsilon", epsilon) / (1 + epsilon)


def malicious_rows(log_size: float, epsilon: float, delta: float) -> int:
    """Examples that `learn_despite_malice` draws, for ln |H| = log_size (NOISE-5)."""
    if check_fraction("epsilon", epsilon) > 0.5:
        raise InputError(f"this bound needs an epsilon of at most 1/2, not {epsilon}")
    return consistent_rows(log_size, epsilon / 13, delta)


def malicious_failure_chance(m: int, delta: float, rate: float) -> float:
    """delta + m rate: the most that any PAC learner of m examples fails under malicious noise (NOISE-5)."""
    return as_upper(check_delta(delta) + check_count("m (the number of examples)", m) * check_noise_rate(rate))


def learn_despite_malice(concepts: EnumerableClass, oracle: Oracle, epsilon: float, delta: float = 0.05) -> Learned:
    """The member of a finite class that disagrees least with examples of which some are forged (NOISE-5).

    Guarantee: if the class holds the target and the malicious rate is at most epsilon / 4, then with probability
    1 - delta the error on clean examples is at most epsilon, whatever the adversary does. If the examples refute the
    conditions, there is no bound.
    """
    size = malicious_rows(concepts.log_size, epsilon, delta)
    malice = f"an adversary supplies each example with probability at most {epsilon / 4:g}; the error is on clean ones"
    conditions = (sampling_condition(oracle), TARGET_IN_CLASS, malice)
    guarantee = Guarantee("NOISE-5", "error", epsilon, conditions, delta=delta)
    return least_wrong(concepts, oracle, size, guarantee, epsilon / 4)
