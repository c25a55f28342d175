"""Column names: making them distinct, and finding the one that a user means."""

import difflib
from collections.abc import Sequence

from paclearn._base.errors import InputError
from paclearn.tables.spelling import fold

MAX_COLUMNS = 20_000


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, over the limit of {MAX_COLUMNS:,}; keep only those you need")


def listed(items: Sequence[str], most: int = 8) -> str:
    """'a, b and 3 more'."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with repeats numbered: age, age (2)."""
    taken, copies, result = set(names), dict.fromkeys(names, 0), []
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name} ({copies[name]})" in taken:
            copies[name] += 1
        result.append(name if copies[name] == 1 else f"{name} ({copies[name]})")
    return result


class Finder:
    """Finds a name exactly or else regardless of case and outer spaces."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self._source = source
        self._exact = dict.fromkeys(names)
        self._folded: dict[str, list[str]] = {}
        for name in names:
            self._folded.setdefault(fold(name), []).append(name)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._folded

    def __call__(self, name: str) -> str:
        if name in self._exact:
            return name
        matches = self._folded.get(fold(name), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{name!r} could be the column {' or '.join(map(repr, matches[:8]))}; spell it exactly")
        if close := difflib.get_close_matches(fold(name), self._folded, n=3, cutoff=0.7):
            cure = f"did you mean {' or '.join(repr(self._folded[key][0]) for key in close)}?"
        else:
            cure = f"its columns are {listed([repr(known[:60]) for known in self._exact], 20)}"
        raise InputError(f"{self._source} has no column {name!r}; {cure}")
