import math

import numpy as np
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import Conjunction, Parity, SearchExhausted, boolean_cube
from paclearn.online import ConjunctionLearner
from paclearn.oracles import ExampleOracle, ProductDistribution, TableOracle
from paclearn.pac import AssumptionFailed, SurvivorLearner, ValidatedLearner, halving_bound


class LastLabel:
    """States no bound, answers in -1 and +1, and would change on every example."""

    def __init__(self):
        self.seen = [0]

    def predict_one(self, point):
        return 2 * self.seen[-1] - 1

    def learn_one(self, point, label):
        self.seen.append(label)


class Script:
    def __init__(self, labels):
        self.labels = list(labels)

    def draw(self, count):
        drawn, self.labels = self.labels[:count], self.labels[count:]
        return np.zeros(count), np.array(drawn)


def test_sample_sizes_from_the_learners_own_bound():
    survivor, validated = (convert(lambda: ConjunctionLearner(9)) for convert in (SurvivorLearner, ValidatedLearner))
    assert (survivor.streak(0.1, 0.05), survivor.rows(0.1, 0.05)) == (54, 594)
    assert validated.stages(0.1, 0.05) == (850, 731)


@pytest.mark.parametrize("convert", [SurvivorLearner, ValidatedLearner])
def test_a_conjunction_is_learned(convert):
    oracle, learner = (
        ExampleOracle(ProductDistribution(9), Conjunction([1], [2])),
        convert(lambda: ConjunctionLearner(9)),
    )
    learned = learner(oracle, 0.1, 0.05)
    assert learned.draws == oracle.draws <= learner.rows(0.1, 0.05)
    assert oracle.error(learned) <= learned.guarantee.bound == 0.1


def test_one_short_of_the_streak_is_not_enough_and_only_mistakes_are_shown():
    learned = SurvivorLearner(LastLabel, 10)(Script([0] * 53 + [1] * 100), 0.1, 0.05)
    assert (learned.draws, learned.hypothesis.learner.seen) == (53 + 1 + 54, [0, 1])


def test_with_no_bound_each_hypothesis_must_survive_longer():
    learner = SurvivorLearner(LastLabel, max_draws=2000)
    assert learner(Script([1, 0] + [0] * 100), 0.1, 0.05).draws == 2 + math.ceil(math.log(3 * 4 / 0.05) / 0.1)
    with pytest.raises(SearchExhausted):
        learner(TableOracle([0, 0], [0, 1]), 0.1, 0.05)


def test_validation_does_not_just_take_the_last_hypothesis():
    learner = ValidatedLearner(LastLabel, 10)
    learned = learner(Script([1] * 849 + [0] + [1] * 731), 0.1, 0.05)
    assert learned.predict([0]).tolist() == [1]


def test_a_fixed_sample_returns_the_longest_survivor():
    labels = [0] * 5 + [1] * 201 + [0] * 20
    learned = SurvivorLearner(LastLabel, 4).fit(np.zeros(len(labels)), labels)
    assert learned.predict([0]).tolist() == [1]
    assert learned.guarantee.bound == pytest.approx(1 - (0.05 / 5) ** (1 / 200))


@pytest.mark.parametrize("convert", [SurvivorLearner, ValidatedLearner])
def test_one_mistake_too_many_is_reported(convert):
    assert convert(LastLabel, 2)(Script([1] + [0] * 2000), 0.1, 0.05).predict([0]) == 0
    with pytest.raises(AssumptionFailed, match="bound of 2"):
        convert(LastLabel, 2)(Script([1, 0] + [1] * 2000), 0.1, 0.05)
    with pytest.raises(AssumptionFailed):
        convert(lambda: ConjunctionLearner(3))(ExampleOracle(ProductDistribution(3), Parity([0, 1])), 0.1, 0.05)


def test_misuse_is_explained():
    with pytest.raises(InputError, match="fresh learner"):
        SurvivorLearner(LastLabel())
    with pytest.raises(InputError, match="no mistake bound"):
        ValidatedLearner(LastLabel).rows(0.1, 0.05)


@pytest.mark.parametrize("d", range(9))
def test_halving_pays_for_the_subsets_of_at_most_d_points(d):
    assert halving_bound(d, 8) == math.floor(math.log2((boolean_cube(8).sum(axis=1) <= d).sum()))
