"""A model saved by a release opens, whole, in every later one. Add files to `saved`; never change one."""

import json
from pathlib import Path

import polars as pl
import pytest

from paclearn import load

SAVED = Path(__file__).parent / "saved"
TABLE = SAVED / "members.csv"  # Made-up rows.
MODELS = sorted(SAVED.glob("*.json"))


def test_there_is_a_file_of_each_kind_and_method():
    documents = [json.loads(path.read_text()) for path in MODELS]
    assert {document["model"]["kind"] for document in documents} == {"rules", "scorecard"}
    assert {document["certificate"]["method"] for document in documents} == {"holdout", "occam", "compression"}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_keeps_its_predictions_and_its_certificate(cli, path, tmp_path):
    expected = pl.read_csv(path.with_suffix(".csv"), schema_overrides={"prediction": pl.String})
    found, model = cli("predict", path, TABLE, "--json").json, load(path)
    assert found["predictions"][: expected.height] == expected["prediction"].to_list()
    assert found["probabilities"][: expected.height] == pytest.approx(expected["probability"].to_list())
    saved = json.loads(path.read_text())["certificate"]
    assert saved.items() <= model.certificate_.to_json().items()
    model.save(tmp_path / "again.json")
    assert cli("verify", path, TABLE).status == cli("verify", tmp_path / "again.json", TABLE).status == 0
