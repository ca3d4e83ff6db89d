"""Writes a `Run` as the JSON header of a recording, and reads it back with checks.

The keys and their types are declared in stored_header.py.
"""

import dataclasses
import math
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from typing import Any

import msgspec

from nucmon.formats.text import clean
from nucmon.metrics.schema import Table
from nucmon.metrics.tables import standard_form
from nucmon.recording.stored_header import StoredForm, StoredRun
from nucmon.recording.timeline import Run
from nucmon.source.checks import check_description

_FORMS = StoredForm.__subclasses__()


def run_to_json(run: Run) -> dict[str, Any]:
    return {**_to_json(run), "started": run.started.isoformat()}


def run_from_json(data: object) -> Run:
    """Read a header that may come from anywhere. Raises ValueError if it describes no valid run."""
    try:
        stored = msgspec.convert(data, StoredRun)
    except msgspec.ValidationError as error:
        raise ValueError(f"its header has a mistake: {clean(str(error))}") from None
    run: Run = dataclasses.replace(_restore(stored), started=_time(stored.started))
    tables = run.description.tables
    if not run.interval_s > 0:
        raise ValueError("its sampling interval is not above 0")
    _check_unique([table.name for table in tables])
    for table in tables:
        _check_unique([column.name for column in table.columns])
        _check_standard(table)
    check_description(run.description)
    return run


def _to_json(value: object) -> Any:
    if isinstance(value, tuple | list):
        return [_to_json(item) for item in value]
    if isinstance(value, Mapping):
        return dict(value)
    if not dataclasses.is_dataclass(value):
        return value
    form = next(form for form in _FORMS if isinstance(value, form.stores))
    names = zip(form.__struct_encode_fields__, form.__struct_fields__, strict=True)
    return {key: _to_json(getattr(value, attribute)) for key, attribute in names}


def _restore(value: object) -> Any:
    """Turn stored forms into the classes that they store, and make all text safe to show."""
    match value:
        case StoredForm():
            fields = msgspec.structs.asdict(value)
            return value.stores(**{name: _restore(item) for name, item in fields.items()})
        case tuple():
            return tuple(map(_restore, value))
        case dict():
            return {clean(key): _restore(item) for key, item in value.items()}
        case str() if not isinstance(value, Enum):
            return clean(value)
        case int() | float() if not math.isfinite(value):
            raise ValueError("its header has a number that is not finite")
    return value


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    if time.tzinfo is None or not 1900 < time.year < 9000:
        raise ValueError("its start is not a time with a zone")
    return time


def _check_unique(names: list[str]) -> None:
    if len({name.lower() for name in names if name}) < len(names):
        raise ValueError("its description has a name that is empty or repeated")


def _check_standard(table: Table) -> None:
    """Screens and figures compute with counters and standard numbers, so those cannot be text."""
    standard = {column.name: column for column in (standard_form(table) or table).columns}
    for column in table.columns:
        expected = standard.get(column.name, column)
        numeric = column.kind in ("counter", "delta") or expected.unit != "text"
        if numeric == (column.unit == "text"):
            raise ValueError(f"its column {table.name}.{column.name} has the wrong unit")
