import csv
import math

import numpy as np
import pytest

from paclearn.tables import table as tables

NUMERIC, VOTING = ["ml-poly", "adahedge"], ["weighted-majority", "randomized-majority"]


@pytest.fixture
def aggregate(cli, tmp_path):
    def run(text, *flags):
        (tmp_path / "in.csv").write_text(text)
        done = cli("aggregate", tmp_path / "in.csv", "--target", "y", "--json", "--out", tmp_path / "out.csv", *flags)
        return done.json, [] if done.status else list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return run


def forecasts(scale=1.0, shift=0.0):
    rng = np.random.default_rng(0)
    values = (
        50_000 + 4000 * rng.normal(size=(150, 1)) + rng.normal(size=(150, 4)) * [0, 500, 900, 3000] + [0, -800, 900, 0]
    )
    return values, "y,a,b,c\n" + "".join(",".join(map(repr, row)) + "\n" for row in (values * scale + shift).tolist())


@pytest.mark.parametrize("method", NUMERIC)
def test_the_figures_follow_from_the_output(aggregate, method):
    values, text = forecasts()
    result, rows = aggregate(text, "--method", method)
    said = np.array([float(row["forecast"]) for row in rows])
    weights = np.array([[float(row[f"weight_{name}"]) for name in "abc"] for row in rows])
    own, best = np.sum((said - values[:, 0]) ** 2), np.sum((values[:, 1] - values[:, 0]) ** 2)
    assert said == pytest.approx((weights * values[:, 1:]).sum(axis=1))
    assert weights[0].tolist() == [1 / 3] * 3
    assert (result["rmse"], result["best_expert_rmse"]) == pytest.approx(np.sqrt([own / 150, best / 150]))
    assert result["regret"] == pytest.approx(own - best)
    assert result["regret"] < 0 < result["regret_bound"]


@pytest.mark.parametrize("method", NUMERIC)
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1.8, 32)])
def test_units_do_not_matter(aggregate, method, scale, shift):
    plain, other = (aggregate(forecasts(*units)[1], "--method", method)[0] for units in ((), (scale, shift)))
    assert other["rmse"] / scale == pytest.approx(plain["rmse"])
    assert other["regret_bound"] / scale**2 == pytest.approx(plain["regret_bound"])
    assert other["weights"] == pytest.approx(plain["weights"])


def test_partitions_do_not_matter(aggregate, monkeypatch):
    whole = aggregate(forecasts()[1])
    monkeypatch.setattr(tables, "partition_rows", lambda width: 7)
    assert aggregate(forecasts()[1]) == whole


def test_missing_experts_and_unknown_targets(aggregate):
    result, rows = aggregate("day,y,a,=b\n=mon,10,10,20\ntue,10,,30\nwed,10,,\nthu,,12,22\n")
    assert [row["forecast"] for row in rows] == ["15.0", "30.0", "", "12.0"]
    assert [row["weight_=b"] for row in rows] == ["0.5", "1.0", "0.0", "0.0"]
    assert [row["day"] for row in rows] == ["'=mon", "tue", "wed", "thu"]
    assert (result["rows"], result["learned_rows"], result["best_expert"], result["regret"]) == (4, 2, "a", 25)
    assert result["rmse"] == math.sqrt(425 / 2)
    assert len(result["warnings"]) == 3


@pytest.mark.parametrize("method", NUMERIC + VOTING)
def test_no_target_is_known_yet(aggregate, method):
    result, rows = aggregate("y,a,forecast\n,1,1\n", "--method", method)
    assert (result["rmse"], float(rows[0]["forecast"])) == (None, 1)


@pytest.mark.parametrize("method", VOTING)
def test_votes(aggregate, method):
    rng = np.random.default_rng(0)
    votes = rng.choice(["Up", "Down"], size=(200, 5))
    votes[10:, 1] = votes[10:, 0]
    text = "id,y,a,b,c,d\n" + "".join(f"{i},{','.join(row)}\n" for i, row in enumerate(votes))
    result, rows = aggregate(text, "--method", method)
    best = int((votes[:, 0] != votes[:, 1]).sum())
    assert result["mistakes"] == sum(row["forecast"] != row["y"] for row in rows)
    assert (list(result["weights"]), result["best_expert"], result["best_expert_mistakes"]) == ([*"abcd"], "a", best)
    factor = 1 / math.log2(4 / 3) if method == "weighted-majority" else 2 * math.log(2)
    assert result["regret"] <= result["regret_bound"] == pytest.approx(factor * (best + 2) - best)
    assert (result["mistake_bound"] is None) == (method == "randomized-majority")
    assert aggregate(text, "--method", method) == (result, rows)


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("y,a\nup,1\ndown,2\n", (), "weighted-majority"),
        ("y,a\n1,x\n2,z\n", (), "nothing to combine"),
        ("y,a\n", (), "no rows"),
        ("y,a\n1,2\n1,1e200\n", (), "row 2"),
        ("y,a\n1,2\n", ("--beta", "0.5"), "no rate"),
        ("y,a\n1,1\n", ("--method", "weighted-majority", "--beta", "1"), "between 0 and 1"),
        (forecasts()[1], ("--method", "weighted-majority"), "ml-poly"),
    ],
    ids=range(7),
)
def test_refusals(aggregate, tmp_path, text, flags, cause):
    assert cause in aggregate(text, *flags)[0]["error"]
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("method", NUMERIC + VOTING)
def test_the_text_names_the_best_expert(cli, tmp_path, method):
    (tmp_path / "in.csv").write_text("y,good,bad\n1,1,0\n0,0,1\n")
    assert "Best expert  good" in cli("aggregate", tmp_path / "in.csv", "--target", "y", "--method", method).out


def test_real_electricity(cli, shared):
    result = cli("aggregate", shared("data/experts/electricity.csv"), "--target", "target", "--json").json
    assert (result["rmse"], result["best_expert_rmse"]) == pytest.approx((1056.9, 1476.4), abs=0.05)
