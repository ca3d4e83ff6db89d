"""Reads samples, events and changes out of a recording, by the numbers they were written with."""

import threading
import typing
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from nucmon.formats.text import clean
from nucmon.metrics.schema import Sample, Table
from nucmon.recording.database import RecordingFile, reading
from nucmon.recording.schema import TOTALS, read_value
from nucmon.recording.series import ROW_COUNT, number_sql, packed_from_json, text_sql, unpack
from nucmon.source import Change, Event, EventKind, Level

_LEVELS = typing.get_args(Level)
_KINDS = typing.get_args(EventKind)

_SANE_TIME = "t BETWEEN 0 AND 1e10"

# A row for each sample, table and column, with that column's values and their row numbers.
_CELLS = f"""
    SELECT sample, table_name, column_name, list(row_number),
           list({number_sql("s", "i")}) FILTER (texts IS NULL),
           list({text_sql("s", "i")}) FILTER (texts IS NOT NULL)
    FROM (SELECT * FROM recording.{{table}} WHERE chunk BETWEEN $low AND $high) s
    JOIN (SELECT sample, sample // $size AS chunk, sample % $size + 1 AS i
          FROM unnest($samples::BIGINT[]) wanted(sample)) USING (chunk)
    GROUP BY ALL
"""


class Store:
    """Reads one recording. Any thread may call it, even while the recording is being written."""

    def __init__(self, database: RecordingFile) -> None:
        self.database = database
        self._cursor = database.connection.cursor()
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._cursor.close()

    def extent(self) -> range:
        """The numbers of the samples. It starts above 0 once a size cap has dropped the oldest."""
        [(first, last, count, sane)] = self._fetch(
            f"SELECT min(sample), max(sample), count(*), count(*) FILTER ({_SANE_TIME}) "
            "FROM recording.intervals"
        )
        with reading(self.database.path):
            if count and (first < 0 or not last + 1 - first == count == sane):
                raise ValueError("its table intervals has gaps or impossible times")
        return range(first, last + 1) if count else range(0)

    def number_at(self, t: float) -> int | None:
        """The last sample at or before `t`."""
        query = "SELECT max(sample) FROM recording.intervals WHERE t <= ?"
        return typing.cast(int | None, self._fetch(query, [t])[0][0])

    def samples(self, numbers: Sequence[int], *, totals_only: bool = False) -> list[Sample]:
        """The samples of these numbers, which must lie within the extent."""
        if not numbers:
            return []
        tables = self.database.run.description.tables
        wanted = {"low": min(numbers), "high": max(numbers), "samples": list(numbers)}
        chosen = "WHERE sample BETWEEN $low AND $high AND sample IN (SELECT unnest($samples))"
        times = dict(self._fetch(f"SELECT sample, t FROM recording.intervals {chosen}", wanted))
        # Read `pending` first, so that a sample which moves to the series meanwhile is not missed.
        pending = dict(
            self._fetch(f"SELECT sample, tables FROM recording.pending {chosen}", wanted)
        )
        if totals_only:
            tables = tuple(table for table in tables if table.name in TOTALS)
        with reading(self.database.path):
            cells = self._cells(sorted(set(numbers) - pending.keys()), totals_only)
            if not times.keys() >= set(numbers):
                raise ValueError("a sample is missing")
            return [
                unpack(tables, times[n], packed_from_json(tables, pending[n]))
                if n in pending
                else Sample(times[n], _assemble(tables, cells[n]))
                for n in numbers
            ]

    def events(self, start: int, stop: int | None = None) -> dict[int, Event]:
        """Events by number. A size cap leaves gaps where it dropped old messages."""
        rows = self._fetch(
            "SELECT number, t, id, level, text, kind, nucleus FROM recording.events "
            f"WHERE number >= ? AND number < ? AND {_SANE_TIME} ORDER BY number",
            [start, 2**62 if stop is None else stop],
        )
        return {
            number: Event(
                t,
                clean(name or ""),
                level if level in _LEVELS else "info",
                clean(text or ""),
                kind if kind in _KINDS else "message",
                nucleus,
            )
            for number, t, name, level, text, kind, nucleus in rows
        }

    def changes(self) -> list[Change]:
        rows = self._fetch(
            "SELECT t, author, name, old, new, nucleus FROM recording.changes "
            f"WHERE {_SANE_TIME} ORDER BY number"
        )
        return [
            Change(t, clean(author or ""), clean(name or ""), read_value(old), read_value(new), at)
            for t, author, name, old, new, at in rows
        ]

    def _cells(self, numbers: Sequence[int], totals_only: bool) -> dict[int, dict[Any, Any]]:
        cells: dict[int, dict[Any, Any]] = defaultdict(dict)
        if not numbers:
            return cells
        size = self.database.chunk_samples
        values = {"low": numbers[0] // size, "high": numbers[-1] // size, "size": size}
        for table in ("totals",) if totals_only else ("totals", "details"):
            rows = self._fetch(_CELLS.format(table=table), {**values, "samples": numbers})
            for number, table_name, column_name, *lists in rows:
                cells[number][table_name, column_name] = lists
        return cells

    def _fetch(self, query: str, values: object = ()) -> list[tuple[Any, ...]]:
        with self._lock, reading(self.database.path):
            return self._cursor.execute(query, values).fetchall()


def _assemble(tables: Sequence[Table], cells: dict[Any, Any]) -> dict[str, list[dict[str, Any]]]:
    """Build a sample's tables from its cells. Raises ValueError if they do not fit `tables`."""
    assembled = {}
    for table in tables:
        if (table.name, "") not in cells:
            raise ValueError(f"a sample lacks its table {table.name}")
        [count] = cells[table.name, ""][1]
        if count is None:
            continue
        columns = []
        for column in table.columns if count else ():
            positions, numbers, texts = cells.get((table.name, column.name), ((), (), ()))
            values = _cleaned(texts) if column.unit == "text" else numbers
            by_position = dict(zip(positions, values, strict=True))
            if count > len(by_position):
                raise ValueError(f"a sample lacks rows of {table.name}")
            columns.append(map(by_position.get, range(ROW_COUNT + 1, count + 1)))
        names = [column.name for column in table.columns]
        rows = zip(*columns, strict=True)
        assembled[table.name] = list(map(dict, map(zip, repeat(names), rows)))
    return assembled


def _cleaned(texts: Sequence[str | None]) -> Iterable[str | None]:
    """Few texts of a column differ, so each of those is cleaned once."""
    return map({text: text and clean(text) for text in set(texts)}.get, texts)
