import functools
import itertools

import numpy as np
import pytest

from paclearn.dimension import LittlestoneCalculator, littlestone_dimension, vc_dimension


@functools.cache
def game_value(concepts):
    """The mistakes that best play gives: the adversary picks a point, the learner a guess, the adversary a label."""
    value = 0
    for point in range(len(concepts[0])):
        sides = [tuple(concept for concept in concepts if concept[point] == label) for label in (0, 1)]
        if all(sides):
            after = [game_value(side) for side in sides]
            value = max(value, min(max((guess != label) + after[label] for label in (0, 1)) for guess in (0, 1)))
    return value


def test_equals_the_value_of_the_game_for_every_class_on_three_points():
    labellings = list(itertools.product([0, 1], repeat=3))
    for size in range(1, 9):
        for concepts in itertools.combinations(labellings, size):
            assert littlestone_dimension(concepts) == game_value(concepts)


def test_equals_the_value_of_the_game_for_random_classes_with_repeated_rows():
    rng = np.random.default_rng(0)
    for _ in range(150):
        matrix = rng.random((rng.integers(1, 40), 6)) < rng.random()
        assert vc_dimension(matrix).lower <= littlestone_dimension(matrix) == game_value(tuple(map(bytes, matrix)))


@pytest.mark.parametrize("n", [1, 2, 3, 6, 7, 8, 100, 255])
def test_thresholds_and_singletons(n):
    assert littlestone_dimension(np.tri(n + 1, n, -1)) == (n + 1).bit_length() - 1
    assert littlestone_dimension(np.eye(n + 1)) == 1


def test_no_concept_and_one_concept():
    assert littlestone_dimension(np.zeros((0, 3))) == -1
    assert littlestone_dimension([[0, 1], [0, 1]]) == 0
    assert LittlestoneCalculator([[0, 1], [0, 1]]).hardest_point(1) is None


def test_the_hardest_point_costs_the_adversary_at_most_one_level():
    rng = np.random.default_rng(1)
    for _ in range(30):
        calculator = LittlestoneCalculator(rng.random((30, 8)) < 0.3)
        space = calculator.everything
        while (point := calculator.hardest_point(space)) is not None:
            sides = [calculator.restrict(space, point, label) for label in (0, 1)]
            assert min(map(calculator.dimension, sides)) == calculator.dimension(space) - 1
            space = sides[rng.integers(2)]
        assert space.bit_count() == 1


def test_bounds_under_a_time_limit_enclose_the_value_and_spoil_nothing():
    matrix = np.random.default_rng(0).random((200, 20)) < 0.25
    calculator, dimension = LittlestoneCalculator(matrix), littlestone_dimension(matrix)
    assert calculator.bounds(time_limit=0) == (0, 7)
    lower, upper = calculator.bounds(time_limit=0.002)
    assert lower <= dimension <= upper
    assert calculator.bounds() == (dimension, dimension)
