from fractions import Fraction

import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import FiniteClass, FiniteSets, boolean_cube
from paclearn.hardness.lower_bounds import BisectionAdversary, hard_problem, no_free_lunch
from paclearn.online import Memorizer, play


def mean(law):
    return sum(error * chance for error, chance in law.items())


@pytest.mark.parametrize("learner", [FiniteSets().consistent, FiniteClass(boolean_cube(4)[::-1]).consistent])
def test_every_learner_that_fits_its_sample_averages_9_in_32(learner):
    laws = no_free_lunch(learner, 4, 2).values()
    assert all(sum(law.values()) == 1 for law in laws)
    assert sum(map(mean, laws)) / 16 == Fraction(9, 32)
    worst = max(laws, key=mean)
    assert mean(worst) >= Fraction(1, 4)
    assert sum(chance for error, chance in worst.items() if error > Fraction(1, 8)) >= Fraction(1, 7)


def test_contradicting_the_sample_reaches_the_other_end():
    laws = no_free_lunch(lambda points, labels: FiniteSets().erm(points, 1 - labels), 4, 2).values()
    assert sum(map(mean, laws)) / 16 == 1 - Fraction(9, 32)


def test_the_memoriser_fails_on_the_hard_distribution():
    oracles = [hard_problem(33, 0.01, seed) for seed in range(100)]
    assert oracles[0].distribution.weights == pytest.approx([0.92] + [0.0025] * 32)
    assert sum(oracle.error(FiniteSets().erm(*oracle.draw(100))) > 0.01 for oracle in oracles) > 25
    assert not any(oracle.error(FiniteSets().erm(*oracle.draw(3000))) > 0.01 for oracle in oracles)


class Alternating(Memorizer):
    def predict_one(self, point):
        return self.mistakes_ % 2


def test_bisection_forces_a_mistake_every_round_and_never_lies():
    adversary = BisectionAdversary(200)
    game = play(Alternating(200), adversary)
    assert game.mistakes == 200
    assert game.labels == [point >= adversary.threshold for point in game.points]


@pytest.mark.parametrize(
    "action", [lambda: hard_problem(1, 0.01), lambda: hard_problem(5, 0.2), lambda: no_free_lunch(None, 12, 6)]
)
def test_input_outside_the_theorem_or_the_limit_is_refused(action):
    with pytest.raises(InputError):
        action()
