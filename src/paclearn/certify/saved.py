"""A model with its certificate and the record of how that was made, in memory and as a file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from paclearn._base.files import PathLike, load_document, refusing_damage, save_document
from paclearn.bounds.certificate import Certificate
from paclearn.certify.claims import Claims, require_count
from paclearn.certify.issuing import Basis
from paclearn.certify.split import Split
from paclearn.models.model import Model
from paclearn.tables import Column

VERSION = 1
EDITED = "the model file was edited after it was certified, so it has no certificate"


@dataclass(frozen=True)
class Evidence:
    """What it takes to recount a certificate from its table.

    Attributes:
        rows: How many rows the table of trials has.
        data_hash: The hash of its typed cells.
        split: Which of its rows were learned from.
        claims: What was asked for.
        basis: What the bound pays for.
    """

    rows: int
    data_hash: str
    split: Split
    claims: Claims
    basis: Basis

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "Evidence":
        split = Split(**body["split"])
        basis = Basis(**{**body["basis"], "kept_rows": tuple(body["basis"]["kept_rows"])})
        for count in (body["rows"], split.learning_units, basis.bits, basis.candidates - 1, *basis.kept_rows):
            require_count("each count of the evidence", count, least=0)
        return cls(body["rows"], body["data_hash"], split, Claims(**body["claims"]), basis)


@dataclass(frozen=True)
class Fitted:
    """The result of the main job.

    Attributes:
        model: The very model that the certificate is about.
        schema: Every column that the learner was offered, with the way that it was read.
        labels: Every label in the table, those that only held-out rows have included.
        certificate: None if none was asked for, or the model was written or edited by hand.
        evidence: How the certificate was made.
        warnings: What looks false or misleading.
        notes: How the table was read, where there was a choice.
        learned_from: The hash of the table that was learned from, which must never be taken for fresh rows.
        typed_labels: For a model fitted in Python, the labels as the numbers or booleans that they were.
        inputs: For a model fitted in Python, the names of all columns of X, ignored ones included.
        edited: Whether it was read from a file whose certificate no longer matches the rest.
    """

    model: Model
    schema: tuple[Column, ...]
    labels: tuple[str, ...]
    certificate: Certificate | None = None
    evidence: Evidence | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    learned_from: str | None = None
    typed_labels: tuple[Any, ...] | None = None
    inputs: tuple[str, ...] | None = None
    edited: bool = False

    def save(self, path: PathLike) -> None:
        model = self.model.to_json()
        body = {
            "model": model,
            "certificate": self.certificate and self.certificate.to_json(),
            "evidence": self.evidence and asdict(self.evidence),
            "schema": [column.to_json() for column in self.schema],
            "labels": self.labels,
            "typed_labels": self.typed_labels,
            "inputs": self.inputs,
            "warnings": self.warnings,
            "notes": self.notes,
            "learned_from": self.learned_from,
            "model_hash": _digest(model),
        }
        save_document(path, "model", VERSION, body | {"file_hash": _digest(body)})


def load_model(path: PathLike) -> Fitted:
    """Read a saved model. One that was edited or written by hand comes back without a certificate."""
    document = load_document(path, "model", VERSION)
    with refusing_damage(path, "model"):
        model = Model.from_json(document["model"])
        schema = tuple(Column.from_json(column) for column in document.get("schema", ()))
        learned_from = document.get("learned_from")
        body = {key: value for key, value in document.items() if key not in ("format", "version", "file_hash")}
        if document.get("file_hash") != _digest(body) or document["model_hash"] != _digest(document["model"]):
            edited = document.get("certificate") is not None
            known = {column.name for column in schema}
            schema += tuple(column for column in model.columns if column.name not in known)
            return Fitted(model, schema, model.classes, learned_from=learned_from, edited=edited)
        return Fitted(
            model,
            schema,
            tuple(document["labels"]),
            document["certificate"] and Certificate.from_json(document["certificate"]),
            document["evidence"] and Evidence.from_json(document["evidence"]),
            tuple(document["warnings"]),
            tuple(document["notes"]),
            learned_from,
            document["typed_labels"] and tuple(document["typed_labels"]),
            document["inputs"] and tuple(document["inputs"]),
        )


def _digest(body: Any) -> str:
    """A hash that does not change when a JSON tool reorders keys, reindents, or writes 1.0 as 1."""
    plain = json.loads(json.dumps(body), parse_float=lambda text: int(x) if (x := float(text)).is_integer() else x)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
