import numpy as np
import pytest

from paclearn import bounds
from paclearn._base.errors import InputError
from paclearn.boosting.stumps import best_stump
from paclearn.concepts import Constant
from paclearn.pac.pick_to_learn import pick_to_learn


def distance(stump, points, labels):
    return abs(points[:, stump.column] - max(stump.threshold, 0))


@pytest.mark.parametrize("options", [{}, {"max_rows": 4}, {"max_rows": 5, "loss": distance}, {"initial": Constant(0)}])
@pytest.mark.parametrize("seed", range(5))
def test_shuffling_and_deleting_other_rows_changes_nothing(seed, options):
    rng = np.random.default_rng(seed)
    points = rng.integers(6, size=(50, 2))  # Many ties and copies.
    labels = (points[:, 0] > 2) ^ (rng.random(50) < 0.1)
    whole = pick_to_learn(best_stump, points, labels, **options)
    rows = list(whole.rows)
    for share in (0, 0.5, 1):
        kept = rng.permutation(np.union1d(rows, np.flatnonzero(rng.random(50) < share)))
        part = pick_to_learn(best_stump, points[kept], labels[kept], **options)
        again = kept[list(part.rows)]
        assert part.hypothesis == whole.hypothesis
        assert np.array_equal(points[again], points[rows])
        assert np.array_equal(labels[again], labels[rows])
    others = np.delete(whole.predict(points) != labels, rows).sum()
    assert whole.other_errors == others
    assert whole.guarantee.bound == bounds.preferent_compression(len(rows) + others, 50, 0.05)


def test_a_clean_threshold_needs_few_rows_and_beats_the_plain_compression_bound():
    points = np.random.default_rng(0).random((2000, 1))
    picked = pick_to_learn(best_stump, points, points[:, 0] > 0.3)
    assert picked.other_errors == 0
    assert abs(picked.hypothesis.threshold - 0.3) < picked.guarantee.bound < 0.02
    assert picked.guarantee.bound < bounds.compression(0, 2000, len(picked.rows), 0, 0.05) / 2


def test_the_row_with_the_largest_loss_is_picked():
    points = np.arange(9.0)
    picked = pick_to_learn(best_stump, points, points < 7, initial=Constant(0), loss=lambda h, x, y: x, max_rows=2)
    assert picked.rows == (6, 8)


@pytest.mark.parametrize(("points", "labels"), [([], []), ([1, 2], [0]), ([1], [[0]])])
def test_a_malformed_sample_is_refused(points, labels):
    with pytest.raises(InputError, match="one label for each point"):
        pick_to_learn(best_stump, points, labels)
