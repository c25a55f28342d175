"""Checks what was read from a file against the annotations of the dataclass that holds it."""

import math
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

_annotations = cache(get_type_hints)


def check_type(value: Any, annotation: Any, name: str) -> None:
    """Raise `ValueError` unless it is as annotated. Knows `X | None`, dataclasses, mappings and `tuple[X, ...]`."""
    container, inner = get_origin(annotation), get_args(annotation)
    if container is UnionType:
        if value is not None:
            check_type(value, inner[0], name)
    elif not _is_instance(value, container or annotation):
        raise ValueError(f'"{name}" cannot be {value!r:.40}')
    elif is_dataclass(value):
        for field, field_annotation in _annotations(annotation).items():
            check_type(getattr(value, field), field_annotation, field)
    elif container:
        for item in value if container is tuple else value.values():
            check_type(item, inner[0] if container is tuple else inner[1], name)


def _is_instance(value: Any, kind: type) -> bool:
    if kind is float:
        return type(value) in (int, float) and math.isfinite(value)
    return type(value) is int if kind is int else isinstance(value, kind)
