import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from paclearn._base.errors import InputError
from paclearn.estimators.adaboost import AdaBoostClassifier


@parametrize_with_checks([AdaBoostClassifier(n_estimators=10)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
def test_equals_scikit_learn_where_every_value_has_its_own_bin(classes):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(20, size=(600, 5)), rng.random(600)
    y = np.digitize(X[:, :3].sum(axis=1) + rng.normal(0, 4, 600), [28] if classes == 2 else [20, 28, 36])
    ours = AdaBoostClassifier(40).fit(X, y, weights)
    theirs = ensemble.AdaBoostClassifier(n_estimators=40, random_state=0).fit(X, y, weights)
    assert [step.error for step in ours.rounds_] == pytest.approx(theirs.estimator_errors_)
    assert [2 * step.alpha for step in ours.rounds_] == pytest.approx(theirs.estimator_weights_)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    assert np.array_equal(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))
    assert ours.guarantee_.observed == pytest.approx(1 - ours.score(X, y, weights))


def test_the_model_is_the_same_on_any_number_of_threads():
    X = np.random.default_rng(0).normal(size=(30_000, 41))
    y = (X[:, :10] ** 2).sum(axis=1) > 9.3
    one, *others = (AdaBoostClassifier(30, n_jobs=jobs).fit(X, y).decision_function(X) for jobs in (1, 3, -1))
    assert all(np.array_equal(one, other) for other in others)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_with_text_and_missing_values(frame):
    colours, sizes = ["red", "blue", "green", None] * 30, [1.0, 2.0, 3.0, 4.0, None] * 24
    y = [
        "spam" if colour == "blue" or size in (None, 4) else "ham" for colour, size in zip(colours, sizes, strict=True)
    ]
    model = AdaBoostClassifier(30).fit(frame({"colour": colours, "size": sizes, "idle": [0] * 120}), y)
    assert model.guarantee_.observed == 0
    fresh = frame({"size": [1.0, None, 9.0, 2.0], "colour": ["blue", "red", None, "never seen"]})
    assert model.predict(fresh).tolist() == ["spam", "spam", "spam", "ham"]


def test_a_value_first_missing_at_prediction_goes_to_the_heavier_side():
    X = [[1], [2], [3]]
    assert AdaBoostClassifier().fit(X, [3, 3, 7]).predict([[np.nan]]) == [3]
    assert AdaBoostClassifier().fit(X, [3, 7, 7]).predict([[np.nan]]) == [7]


def test_every_number_has_a_prediction():
    model = AdaBoostClassifier().fit([[0.3], [0.1 + 0.2], [0.7], [0.9]], [3, 7, 7, 7])
    assert model.predict([[-1e9], [0.3], [0.1 + 0.2], [0.5], [1e9]]).tolist() == [3, 3, 7, 7, 7]


def test_a_perfect_stump_ends_the_fit_and_a_row_of_weight_zero_changes_nothing():
    X, y, grid = [[1], [2], [3], [4]], [0, 0, 1, 1], np.linspace(0, 5, 101)[:, None]
    plain = AdaBoostClassifier().fit(X, y)
    padded = AdaBoostClassifier().fit([*X, [2.2]], [*y, 1], [1, 1, 1, 1, 0])
    assert (len(plain.rounds_), plain.predict(X).tolist()) == (1, y)
    assert "no mistake" in plain.stopped_
    assert np.array_equal(plain.predict_proba(grid), padded.predict_proba(grid))


def test_xor_stops_and_says_why():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    with pytest.warns(ConvergenceWarning, match="no better than guessing"):
        model = AdaBoostClassifier().fit(X, [0, 1, 1, 0])
    assert model.predict_proba(X).tolist() == [[0.5, 0.5]] * 4


def test_five_thousand_rounds_stay_finite():
    X = [[1], [2], [3]]
    model = AdaBoostClassifier(5000).fit(X, [0, 1, 0])
    assert len(model.rounds_) == 5000
    assert model.decision_function(X) == pytest.approx([-1 / 3, 1 / 3, -1 / 3], abs=1e-3)
    assert model.predict_proba(X).tolist() == [[1, 0], [0, 1], [1, 0]]


def test_probabilities_approach_the_shares_of_the_labels():
    model = AdaBoostClassifier(100).fit([[0]] * 10 + [[1]] * 10, [0] * 9 + [1] * 8 + [0] * 3)
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.1, 0.7], abs=1e-3)


def test_unlabelled_rows_and_weightless_classes_play_no_part():
    model = AdaBoostClassifier().fit([[1], [2], [3], [4]], ["a", "b", None, "c"], [1, 0, 1, 1])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict([[1], [4]]).tolist() == ["a", "c"]
    assert model.predict_proba([[2]])[0, 1] == 0


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"n_estimators": 0}, [0, 1] * 150, "n_estimators"),
        ({"n_jobs": 0}, [0, 1] * 150, "n_jobs"),
        ({}, [0, 1], "a label for each"),
        ({}, np.arange(300) // 2, "limit of 100"),
    ],
)
def test_bad_input_is_refused(settings, y, message):
    with pytest.raises(InputError, match=message):
        AdaBoostClassifier(**settings).fit(np.arange(300)[:, None], y)
