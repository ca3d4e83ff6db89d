"""Turns a chunk of samples into series: the values of one cell over time, stored as steps.

Neighbouring values of one cell are alike, and their differences are small, so DuckDB packs them
into a few bits each. A cell that never changes is stored once.
"""

import json
import pickle
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter, sub
from typing import Any, NamedTuple

from nucmon.formats.text import clean
from nucmon.metrics.schema import Row, Sample, Table
from nucmon.recording.schema import TOTALS

Packed = Mapping[str, Sequence[Sequence[Any]]]
"""A sample's tables, each row as its values in declared order."""

ROW_COUNT = 0
"""The row number of the series that counts a table's rows. Real rows are numbered from 1."""

KEYFRAME_SAMPLES = 128
"""Every so many samples, one is also stored whole, which is several times as quick to read.

The diagnosis of a long run reads the samples whose numbers are multiples of a power of two.
"""

_LARGEST_KEYFRAME_BYTES = 2**28
_LIMIT = 2**62  # on a number's size, so that any step fits a BIGINT


class Series(NamedTuple):
    """A row of `totals` or `details`."""

    chunk: int
    table_name: str
    row_number: int
    column_name: str
    base: int | None
    steps: Sequence[int | None] | None
    texts: Sequence[str | None] | None


class Compact(Packed):
    """A packed sample that is kept for a while. As bytes, it takes far less memory."""

    def __init__(self, packed: Packed) -> None:
        self._tables = {name: pickle.dumps(rows) for name, rows in packed.items()}

    def __getitem__(self, name: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = pickle.loads(self._tables[name])
        return rows

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def number_sql(of: str, i: str) -> str:
    """SQL for the `i`-th number, from 1, of the series called `of`."""
    first_steps = f"list_resize({of}.steps, {i})"  # twice as fast as a slice
    return (
        f"CASE WHEN {of}.steps IS NULL THEN {of}.base WHEN {of}.steps[{i}] IS NOT NULL "
        f"THEN ({of}.base + list_sum({first_steps}))::BIGINT END"
    )


def pack(tables: Iterable[Table], sample: Sample) -> Packed:
    packed = {}
    for table in tables:
        if table.name in sample.tables:
            names = [column.name for column in table.columns]
            packed[table.name] = _in_order(names, sample.tables[table.name])
    return packed


def _in_order(names: Sequence[str], rows: Sequence[Row]) -> list[Sequence[Any]]:
    if len(names) > 1:
        with suppress(KeyError):  # most rows have every column, and this is four times as fast
            return list(map(itemgetter(*names), rows))
    return [tuple(map(row.get, names)) for row in rows]


def unpack(tables: Iterable[Table], t: float, packed: Packed) -> Sample:
    rows = {}
    for table in tables:
        if table.name in packed:
            names = [column.name for column in table.columns]
            rows[table.name] = [dict(zip(names, row, strict=True)) for row in packed[table.name]]
    return Sample(t, rows)


def packed_from_json(tables: Iterable[Table], text: str) -> Packed:
    """A row of `pending`. A value of the wrong kind is unknown, and text is cleaned."""
    data = json.loads(text)
    packed = {}
    for table in tables:
        if table.name in data:
            rows = data[table.name]
            columns = zip(table.columns, zip(*rows, strict=True), strict=True) if rows else ()
            checked = [_checked(values, column.unit == "text") for column, values in columns]
            packed[table.name] = list(zip(*checked, strict=True))
    return packed


def _checked(values: Sequence[Any], is_text: bool) -> Iterable[Any]:
    if not is_text:
        return values if _are_numbers(values) else map(_number, values)
    is_clean = set(map(type, values)) == {str} and "".join(values).isprintable()
    return values if is_clean else map(_text, values)


def packed_to_json(packed: Packed) -> str:
    return json.dumps(dict(packed), separators=(",", ":"), check_circular=False)


def to_keyframe(packed: Packed) -> bytes:
    return zlib.compress(packed_to_json(packed).encode())


def keyframe_json(keyframe: bytes) -> str:
    """Raises ValueError if it is damaged."""
    try:
        return zlib.decompressobj().decompress(keyframe, _LARGEST_KEYFRAME_BYTES).decode()
    except zlib.error as error:
        raise ValueError(f"a keyframe cannot be read: {error}") from None


def to_series(
    tables: Iterable[Table], chunk: int, samples: Sequence[Packed]
) -> Mapping[str, list[Series]]:
    """The rows for `totals` and for `details`."""
    stored: dict[str, list[Series]] = {"totals": [], "details": []}
    for table in tables:
        target = stored["totals" if table.name in TOTALS else "details"]
        target.extend(_table_series(table, chunk, [each.get(table.name) for each in samples]))
    for series in stored.values():
        series.sort(key=_width)
    return stored


def _table_series(
    table: Table, chunk: int, history: Sequence[Sequence[Sequence[Any]] | None]
) -> Iterator[Series]:
    counts = [None if rows is None else len(rows) for rows in history]
    yield Series(chunk, table.name, ROW_COUNT, "", *_steps(counts), None)
    for position, over_time in enumerate(_rows_over_time([rows or () for rows in history])):
        for column, values in zip(table.columns, zip(*over_time, strict=True), strict=True):
            place = (chunk, table.name, position + 1, column.name)
            if column.unit == "text":
                yield Series(*place, None, None, _texts(values))
            else:
                yield Series(*place, *_steps(values), None)


def _rows_over_time(
    history: Sequence[Sequence[Sequence[Any]]],
) -> Iterator[Iterable[Sequence[Any]]]:
    lengths = set(map(len, history))
    yield from zip(*history, strict=False)  # the rows that every sample has
    for position in range(min(lengths), max(lengths)):
        yield _row_over_time(history, position)


def _row_over_time(
    history: Sequence[Sequence[Sequence[Any]]], position: int
) -> Iterator[Sequence[Any]]:
    """One row's values in each sample.

    Where a sample has fewer rows, a neighbour's values fill in. They pack well and are never read.
    """
    row = next(rows[position] for rows in history if position < len(rows))
    for rows in history:
        if position < len(rows):
            row = rows[position]
        yield row


def _steps(values: Sequence[Any]) -> tuple[int | None, list[int | None] | None]:
    """The first known value, and each value's difference from the known one before it."""
    if values.count(values[0]) == len(values):
        return _number(values[0]), None
    if _are_numbers(values):
        return values[0], [0, *map(sub, values[1:], values)]
    numbers = [_number(value) for value in values]
    base = latest = next((number for number in numbers if number is not None), 0)
    steps = []
    for number in numbers:
        steps.append(None if number is None else number - latest)
        latest = latest if number is None else number
    return base, steps


def _texts(values: Sequence[Any]) -> list[str | None]:
    cleaned = {value: _text(value) for value in set(values)}
    return list(cleaned.values()) if len(cleaned) == 1 else [cleaned[value] for value in values]


def _width(series: Series) -> tuple[int, int]:
    """The key that sorts series of a similar width together.

    DuckDB packs each 2,048 values at the width of the widest, so this makes the file smaller.
    """
    known = [step for step in set(series.steps or ()) if step is not None] or [0]
    lowest = min(known)
    return (max(known) - lowest).bit_length(), lowest


def _are_numbers(values: Sequence[Any]) -> bool:
    return set(map(type, values)) == {int} and min(values) >= -_LIMIT and max(values) < _LIMIT


def _number(value: object) -> int | None:
    if isinstance(value, float) and abs(value) < _LIMIT:
        return round(value)
    return value if type(value) is int and -_LIMIT <= value < _LIMIT else None


def _text(value: object) -> str | None:
    return clean(value) if isinstance(value, str) else None
