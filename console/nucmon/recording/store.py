"""Reads samples, events and changes out of a recording, by the numbers they were written with."""

import threading
import typing
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

from nucmon.formats.text import clean
from nucmon.metrics.schema import Sample, Table
from nucmon.recording.database import RecordingFile, reading
from nucmon.recording.schema import SERIES, TOTALS, quote_name, read_value
from nucmon.recording.series import (
    KEYFRAME_SAMPLES,
    ROW_COUNT,
    keyframe_json,
    packed_from_json,
    unpack,
)
from nucmon.source import Change, Event, EventKind, Level

_LEVELS = typing.get_args(Level)
_KINDS = typing.get_args(EventKind)

_SANE_TIME = "t BETWEEN 0 AND 1e10"

_LONGEST_RUN = 8
_TOTALS_AT_ONCE, _DETAILS_AT_ONCE = 128, 4  # runs in one query

_Cells = dict[tuple[str, str], tuple[Sequence[Any], Sequence[Any]]]
"""A sample's numbers and texts by table and column, in the order of their rows."""


class Store:
    """Reads one recording. Any thread may call it, even while the recording is being written."""

    def __init__(self, database: RecordingFile) -> None:
        self.database = database
        self._cursor = database.connection.cursor()
        self._lock = threading.Lock()
        self._times = database.intervals("sample", "t")

    def close(self) -> None:
        with self._lock:
            self._cursor.close()

    def extent(self) -> range:
        """The numbers of the samples. It starts above 0 once a size cap has dropped the oldest."""
        [(first, last, count, sane)] = self._fetch(
            f"SELECT min(sample), max(sample), count(*), count(*) FILTER ({_SANE_TIME}) "
            f"FROM {self._times}"
        )
        with reading(self.database.path):
            if count and (first < 0 or not last + 1 - first == count == sane):
                raise ValueError("its table intervals has gaps or impossible times")
        return range(first, last + 1) if count else range(0)

    def number_at(self, t: float) -> int | None:
        """The last sample at or before `t`."""
        query = f"SELECT max(sample) FROM {self._times} WHERE t <= ?"
        return typing.cast(int | None, self._fetch(query, [t])[0][0])

    def samples(self, numbers: Sequence[int], *, totals_only: bool = False) -> list[Sample]:
        """The samples of these numbers, which must lie within the extent."""
        if not numbers:
            return []
        tables = self.database.run.description.tables
        times = self._look_up("t", self._times, numbers)
        # Read `pending` first, so that a sample which moves to the series meanwhile is not missed.
        whole = self._look_up("tables", "recording.pending", numbers)
        if totals_only:
            tables = tuple(table for table in tables if table.name in TOTALS)
        with reading(self.database.path):
            if not totals_only and self.database.has("keyframes"):
                framed = [n for n in numbers if n and not n % KEYFRAME_SAMPLES]
                keyframes = self._look_up("tables", "recording.keyframes", framed)
                whole |= {number: keyframe_json(each) for number, each in keyframes.items()}
            cells = self._cells(sorted(set(numbers) - whole.keys()), totals_only)
            if not times.keys() >= set(numbers):
                raise ValueError("a sample is missing")
            return [
                unpack(tables, times[n], packed_from_json(tables, whole[n]))
                if n in whole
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

    def peaks(self, names: Sequence[str], edges_s: Sequence[float]) -> list[list[float | None]]:
        """The highest stored value of some figures, in each step from one time to the next."""
        found: list[list[float | None]] = [[None] * len(names) for _ in edges_s[1:]]
        if set(names) <= self.database.columns["intervals"].keys():
            highest = ", ".join(f"max({quote_name(name)})::DOUBLE" for name in names)
            for step, *values in self._fetch(
                f"SELECT step, {highest} FROM {self.database.intervals('t', *names)} i ASOF JOIN "
                "unnest($starts::DOUBLE[]) WITH ORDINALITY steps(start, step) ON t > start "
                "WHERE t > $first AND t <= $last GROUP BY step",
                {"starts": list(edges_s[:-1]), "first": edges_s[0], "last": edges_s[-1]},
            ):
                found[step - 1] = values
        return found

    def _look_up(self, column: str, table: str, numbers: Sequence[int]) -> dict[int, Any]:
        if not numbers:
            return {}
        chosen = _among("sample", numbers)
        return dict(self._fetch(f"SELECT sample, {column} FROM {table} WHERE {chosen}"))

    def _cells(self, numbers: Sequence[int], totals_only: bool) -> dict[int, _Cells]:
        cells: dict[int, _Cells] = defaultdict(dict)
        size = self.database.chunk_samples
        runs = _runs(numbers, size)
        firsts = sorted(runs, key=runs.__getitem__)
        most = _TOTALS_AT_ONCE if totals_only else _DETAILS_AT_ONCE
        for batch in (firsts[start : start + most] for start in range(0, len(firsts), most)):
            by_column = defaultdict(list)
            for row in self._fetch(_cells_sql(totals_only, batch, runs[batch[-1]], size)):
                by_column[row[:3]].append(row)
            for (first, table_name, column_name), rows in by_column.items():
                rows.sort(key=itemgetter(3))
                _, _, _, positions, *values = zip(*rows, strict=True)
                start = ROW_COUNT if column_name == "" else ROW_COUNT + 1
                if positions != tuple(range(start, start + len(rows))):
                    raise ValueError(f"a sample lacks rows of {table_name}")
                for n in range(runs[first]):
                    cells[first + n][table_name, column_name] = values[2 * n], values[2 * n + 1]
        return cells

    def _fetch(self, query: str, values: object = ()) -> list[tuple[Any, ...]]:
        with self._lock, reading(self.database.path):
            return self._cursor.execute(query, values).fetchall()


def _runs(numbers: Iterable[int], chunk_samples: int) -> dict[int, int]:
    """Group ascending numbers into runs of neighbours within a chunk, by first and length."""
    runs: dict[int, int] = {}
    first = -1
    for number in numbers:
        length = runs.get(first, 0)
        if not (0 < length < _LONGEST_RUN and number == first + length and number % chunk_samples):
            first = number
        runs[first] = number - first + 1
    return runs


def _cells_sql(totals_only: bool, firsts: Sequence[int], length: int, size: int) -> str:
    """A row for each run and series, with a number and a text for each sample of the run.

    Only a run's first sample needs all the earlier steps added up. Python groups the rows, as it
    does that three times as fast as DuckDB's `list`.
    """
    chunks = _among("chunk", [first // size for first in firsts])
    series = " UNION ALL ".join(
        f"SELECT {', '.join(SERIES)} FROM recording.{table} WHERE {chunks}"
        for table in ("totals", "details")[: 1 if totals_only else 2]
    )
    picked, values, total = "", "", "start"
    for n in range(length):
        picked += f", steps[i + {n}] AS step{n}, texts[least(i + {n}, len(texts))] AS text{n}"
        total += f" + coalesce(step{n}, 0)"
        values += f", if(is_constant OR step{n} IS NOT NULL, {total}, NULL), text{n}"
    return f"""
        SELECT first, table_name, column_name, row_number {values} FROM (
            SELECT first, table_name, column_name, row_number, steps IS NULL AS is_constant,
                   (base + coalesce(list_sum(list_resize(steps, i - 1)), 0))::BIGINT AS start
                   {picked}
            FROM ({series}) JOIN (
                SELECT first, first // {size} AS chunk, first % {size} + 1 AS i
                FROM unnest({firsts}::BIGINT[]) runs(first)
            ) USING (chunk)
        )
    """


def _among(column: str, numbers: Sequence[int]) -> str:
    """The range lets DuckDB skip most of a table."""
    listed = ", ".join(map(str, set(numbers)))
    return f"{column} BETWEEN {min(numbers)} AND {max(numbers)} AND {column} IN ({listed})"


def _assemble(tables: Sequence[Table], cells: _Cells) -> dict[str, list[dict[str, Any]]]:
    """Build a sample's tables from its cells. Raises ValueError if they do not fit `tables`."""
    assembled = {}
    for table in tables:
        if (table.name, "") not in cells:
            raise ValueError(f"a sample lacks its table {table.name}")
        [count] = cells[table.name, ""][0]
        if count is None:
            continue
        columns = []
        for column in table.columns if count else ():
            numbers, texts = cells.get((table.name, column.name), ((), ()))
            if not 0 < count <= len(numbers):
                raise ValueError(f"a sample lacks rows of {table.name}")
            columns.append(_cleaned(texts[:count]) if column.unit == "text" else numbers[:count])
        names = [column.name for column in table.columns]
        rows = zip(*columns, strict=True)
        assembled[table.name] = list(map(dict, map(zip, repeat(names), rows)))
    return assembled


def _cleaned(texts: Sequence[str | None]) -> Iterable[str | None]:
    """Few texts of a column differ, and nearly always all of those are clean already."""
    if "".join(filter(None, set(texts))).isprintable():
        return texts
    return (text and clean(text) for text in texts)
