"""What a run was started with, as JSON and back. JSON from outside is checked and cleaned."""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from typing import Any

from nucmon.formats.text import clean
from nucmon.metrics.schema import Table
from nucmon.metrics.tables import STANDARD
from nucmon.recording.timeline import Run
from nucmon.source.checks import check_description


def run_to_json(run: Run) -> dict[str, Any]:
    plain = dataclasses.replace(run, settings=dict(run.settings))
    return {**dataclasses.asdict(plain), "started": run.started.isoformat()}


def run_from_json(data: object) -> Run:
    """Raises ValueError for anything that no source could have described."""
    run: Run = _restore(Run, data, "run")
    tables = run.description.tables
    if not run.interval_s > 0:
        raise ValueError("its interval is not a length of time")
    _check_unique([table.name for table in tables])
    for table in tables:
        _check_unique([column.name for column in table.columns])
        _check_standard(table)
    check_description(run.description)
    return run


def _restore(kind: Any, value: Any, place: str) -> Any:
    """The value as the annotated type. Unknown keys are left out, so that fields can be added."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        kind = type(value) if type(value) in inner else inner[0]
    if kind is str and isinstance(value, str):
        return clean(value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return value
    if kind in (int, bool, types.NoneType) and type(value) is kind:
        return value
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(_restore(inner[0], item, place) for item in value)
    if origin is Mapping and isinstance(value, dict):
        return {clean(key): _restore(inner[1], item, place) for key, item in value.items()}
    if kind is datetime and isinstance(value, str):
        return _time(value)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(value)
    if hasattr(kind, "__dataclass_fields__") and isinstance(value, dict):
        known = {name: hint for name, hint in _hints(kind).items() if name in value}
        fields = {name: _restore(hint, value[name], name) for name, hint in known.items()}
        try:
            return kind(**fields)
        except TypeError:
            raise ValueError(f"its {place} is incomplete") from None
    raise ValueError(f"its {place} holds a value of the wrong kind")


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    if time.tzinfo is None or not 1900 < time.year < 9000:
        raise ValueError("its start is not a time with a zone")
    return time


def _check_unique(names: list[str]) -> None:
    if len({name.lower() for name in names if name}) < len(names):
        raise ValueError("its description has a name that is empty or repeated")


def _check_standard(table: Table) -> None:
    """Screens and figures compute with the standard columns, so numbers must be numbers."""
    standard = {c.name: c for each in STANDARD if each.name == table.name for c in each.columns}
    for column in table.columns:
        expected = standard.get(column.name, column)
        numeric = column.kind in ("counter", "delta") or expected.unit != "text"
        if numeric == (column.unit == "text"):
            raise ValueError(f"its column {table.name}.{column.name} has the wrong unit")
