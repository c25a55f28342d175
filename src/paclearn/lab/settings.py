"""An experiment's settings as text: read from `KEY=VALUE`, and written back."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from paclearn._base.errors import InputError
from paclearn.lab.experiment import Experiment


def check_names(experiments: Sequence[Experiment], names: Iterable[str]) -> None:
    """Refuse a setting that none of these experiments has."""
    known = dict.fromkeys(name for experiment in experiments for name in experiment.settings)
    for name in names:
        if name in known:
            continue
        if len(experiments) > 1:
            raise InputError(f"none of these experiments has the setting {name!r}; run one to see its settings")
        raise InputError(f"{experiments[0].name} has no setting {name!r}; it has {', '.join(known) or 'none'}")


def read_settings(experiments: Sequence[Experiment], assignments: Iterable[str]) -> list[dict[str, Any]]:
    """For each experiment, those of the `KEY=VALUE` texts that it has a setting for, typed like its defaults."""
    texts = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as runs=50, not {assignment!r}")
        texts[name.strip().replace("-", "_")] = text
    check_names(experiments, texts)
    return [
        {name: _read(name, texts[name], default) for name, default in experiment.settings.items() if name in texts}
        for experiment in experiments
    ]


def _read(name: str, text: str, default: Any) -> Any:
    if isinstance(default, tuple | list | range) and default:
        # One fraction among the defaults shows that fractions are allowed.
        like = next((item for item in default if isinstance(item, float)), min(default, key=lambda item: item != 0))
        return tuple(_read(name, item, like) for item in text.strip("()[] ").rstrip(",").split(","))
    if type(default) not in (int, float):
        raise InputError(f"the setting {name!r} is not a number; give it from Python, with paclearn.lab.run")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    least = min(default, 1 if isinstance(default, int) else 0)
    if not least <= number < math.inf or (isinstance(default, int) and not number.is_integer()):
        kind = "whole numbers" if isinstance(default, int) else "numbers"
        raise InputError(f"the setting {name!r} takes {kind} from {least:g} up, such as {default}, not {text!r}")
    return type(default)(number)


def plain(value: Any) -> Any:
    """A setting as JSON holds it. Learners and formulas go by their names."""
    if isinstance(value, str | bool | None):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, tuple | list | range):
        return [plain(item) for item in value]
    inner = getattr(value, "func", value)  # Looks through functools.partial.
    return getattr(inner, "__name__", type(inner).__name__)


def spelled(settings: Mapping[str, Any]) -> list[str]:
    """Each setting as `KEY=VALUE`."""
    values = {name: plain(value) for name, value in settings.items()}
    return [f"{name}={','.join(map(str, v)) if isinstance(v, list) else v}" for name, v in values.items()]
