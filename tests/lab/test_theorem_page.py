import re
from pathlib import Path
from pkgutil import resolve_name

from paclearn.lab import list_experiments

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "theorems.md").read_text(encoding="utf-8")


def test_every_theorem_has_a_row_that_names_real_code_and_its_own_experiment():
    rows = re.findall(r"^\| ([A-Z]+-\d+) \| .+ \| (`.+`) \| ([\w, -]+) \|$", PAGE, re.MULTILINE)
    covered = {experiment.name: experiment.theorems for experiment in list_experiments()}
    assert sorted(theorem for theorem, _, _ in rows) == sorted({t for ids in covered.values() for t in ids})
    for theorem, code, experiments in rows:
        assert all(resolve_name(f"paclearn.{name}") for name in re.findall(r"`([\w.]+)`", code))
        assert all(theorem in covered[name] for name in experiments.split(", "))
