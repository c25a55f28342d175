import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from paclearn._base.errors import InputError
from paclearn.concepts import Box, Boxes, Constant, Parities, Parity
from paclearn.oracles import ExampleOracle, ProductDistribution, TableOracle, UniformBox
from paclearn.pac import ConsistentLearner, pick_to_learn

TABLE = {"a": [0.0, 1.0, 2.0, 3.0], "kind": ["ham", "spam", "spam", "spam"], "b": [5, 6, 7, 8]}


def test_a_seed_fixes_the_examples_however_they_are_batched():
    one, other, third = (ExampleOracle(ProductDistribution(20), Parity([1, 2]), seed) for seed in (1, 1, 2))
    points, labels = one.draw(10)
    assert np.array_equal(points, np.vstack([other.draw(count)[0] for count in (3, 0, 7)]))
    assert not np.array_equal(points, third.draw(10)[0])
    assert np.array_equal(labels, points[:, 1] ^ points[:, 2])
    assert (one.draws, other.draws, one.error(Parity([1]))) == (10, 10, 0.5)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_drawn_from_uniformly(frame):
    oracle = TableOracle(frame(TABLE), "kind", positive="spam")
    points, labels = oracle.draw(4000)
    assert (oracle.columns, oracle.draws, oracle.error(Constant(1))) == (["a", "b"], 4000, 0.25)
    assert np.array_equal(labels, points[:, 0] > 0)
    assert np.bincount(points[:, 0].astype(int)) == pytest.approx(1000, abs=100)


def test_without_replacement_each_row_comes_once():
    oracle = TableOracle(np.arange(100), np.arange(100) % 2 * 2 - 1, replace=False)
    points = np.concatenate([oracle.draw(60)[0], oracle.draw(40)[0]]).tolist()
    assert sorted(points) == list(range(100)) != points
    with pytest.raises(InputError, match="101 rows are needed but the table has 100"):
        oracle.draw(1)


@pytest.mark.parametrize(
    ("table", "labels", "positive", "message"),
    [
        (pl.DataFrame(TABLE), "kind", None, "positive="),
        (pl.DataFrame(TABLE), "kind", "eggs", "no row has the label 'eggs'"),
        (pl.DataFrame(TABLE), "sort", None, "no column 'sort'"),
        (np.eye(2), "kind", None, "only a frame"),
        (np.eye(2), [1], None, "each of the 2 rows"),
        (np.eye(2), [1, np.nan], 1, "no label"),
        (np.eye(2), pd.array(["a", None], dtype="string"), "a", "no label"),
        ([[1, 2], [3]], [0, 1], None, "differ in length"),
        ([], [], None, "no rows"),
    ],
)
def test_bad_tables_name_their_cause(table, labels, positive, message):
    with pytest.raises(InputError, match=message):
        TableOracle(table, labels, positive=positive)


@pytest.mark.parametrize(
    ("concepts", "law", "target", "error"),
    [
        (Parities(50), ProductDistribution(50), Parity([7, 9]), 0.5),
        (Boxes(2), UniformBox([0, 0], [1, 1]), Box([0.5, 0.5], [1, 1]), 0.25),
    ],
)
def test_what_a_learner_returns_has_the_exact_error_of_its_hypothesis(concepts, law, target, error):
    oracle, sample = ExampleOracle(law, target), (np.zeros((1, concepts.n)), [0])
    for learned in (ConsistentLearner(concepts).fit(*sample), pick_to_learn(concepts.consistent, *sample)):
        assert oracle.error(learned) == law.error(learned, target) == error
