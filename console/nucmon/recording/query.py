"""Runs a user's SQL on a recording, through views that turn the stored series back into tables."""

import math
import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from itertools import pairwise
from typing import Any

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.recording.database import Connection, RecordingFile, columns_of, reading
from nucmon.recording.schema import (
    OWN_VIEWS,
    SERIES,
    TABLES,
    TOTALS,
    column_list,
    figure_types,
    part_name,
    quote_name,
    quote_text,
    view_columns,
    view_name,
    write_value,
)
from nucmon.recording.series import ROW_COUNT, number_sql, packed_from_json, text_sql, to_series
from nucmon.recording.store import Store
from nucmon.recording.timeline import Problems, Rows

MOST_ROWS = 1_000_000

_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # a PIVOT is a MULTI
_LISTS_TABLES = re.compile(r"(^|\()\s*(show\s+(all\s+)?tables|pragma\s+show_tables)", re.IGNORECASE)
# How an older recording gets a newer figure without all its samples being read again.
_ADDED_FIGURES = {
    "overhead_of_machine_pct": "overhead_pct * cpu_busy_pct / 100",
    **dict.fromkeys(("offered_per_s", "dropped_per_s", "backlog_transactions"), "NULL::DOUBLE"),
}
_BARE_AT = re.compile(rb"at\b(?!\s*(time\s+zone|\())", re.IGNORECASE)
_CATALOG = re.compile(r"show|describe|query|duckdb_|information_schema|pg_|sqlite_", re.IGNORECASE)


def run_query(
    database: RecordingFile, cursor: Connection, sql: str, problems: Problems | None = None
) -> Rows:
    """Run one query on a cursor of the database, and close the cursor."""
    try:
        with database.memory.for_a_query(), closing(cursor):
            sql = _with_at_quoted(sql)
            _check_reads_only(cursor, sql)
            _create_views(database, cursor, sql, problems)
            result = cursor.execute(sql)
            columns = [clean(column[0]) for column in result.description]
            rows = result.fetchmany(MOST_ROWS + 1)
    except (duckdb.Error, UnicodeError) as error:
        raise InputError(_explain(database, error)) from None
    if len(rows) > MOST_ROWS:
        raise InputError(
            f"the query gives more than {MOST_ROWS:,} rows. Narrow it, or use `nucmon export`."
        )
    return columns, [[_json_value(value) for value in row] for row in rows]


@contextmanager
def interrupted(cursor: Connection, after_s: float, or_once: threading.Event) -> Iterator[None]:
    """Interrupt the cursor after a time or on an event.

    The interrupt is repeated, because DuckDB loses one that arrives between two statements.
    """
    deadline, done = time.monotonic() + after_s, threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            if or_once.is_set() or time.monotonic() > deadline:
                with suppress(duckdb.Error):
                    cursor.interrupt()

    threading.Thread(target=watch, name="nucmon query limit", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _with_at_quoted(sql: str) -> str:
    """`at` is a column of `intervals`, but DuckDB reserves the word, as in AT TIME ZONE."""
    text = sql.encode()
    for start, kind in reversed(duckdb.tokenize(sql)):
        if kind == duckdb.token_type.keyword and _BARE_AT.match(text, start):
            text = text[:start] + b'"at"' + text[start + 2 :]
    return text.decode()


def _check_reads_only(cursor: Connection, sql: str) -> None:
    statements = cursor.extract_statements(sql)
    if len(statements) != 1 or statements[0].type not in _READING:
        raise InputError("give one query that only reads, such as SELECT * FROM intervals")


def _create_views(
    database: RecordingFile, cursor: Connection, sql: str, problems: Problems | None
) -> None:
    """Create temporary views, so that a name never refers to a view or macro in the file."""
    cursor.execute("BEGIN TRANSACTION READ ONLY")  # one snapshot, even if a chunk is sealed now
    settings = [(clean(name), write_value(value)) for name, value in database.run.settings.items()]
    _create_table(cursor, "settings", OWN_VIEWS["settings"], settings)
    for name in ("events", "changes"):
        columns = ", ".join(map(quote_name, TABLES[name]))
        cursor.execute(f"CREATE TEMP VIEW {name} AS SELECT {columns} FROM recording.{name}")
    # The other views take most of a small query's time, so only those that it may use are made.
    if _may_use(sql, "intervals"):
        _create_intervals(database, cursor, problems)
    wanted = [table for table in database.run.description.tables if _may_use(sql, table.name)]
    if wanted:
        with reading(database.path):
            _load_pending(database, cursor, wanted)
    for table in wanted:
        view, part = quote_name(view_name(table)), quote_name(part_name(view_name(table)))
        rows = _rows_between(table, database.chunk_samples)
        cursor.execute(f"CREATE TEMP MACRO {part}(first_sample, last_sample) AS TABLE {rows}")
        cursor.execute(f"CREATE TEMP VIEW {view} AS FROM {part}(0, {2**62})")
    if _LISTS_TABLES.search(sql):  # it reads no view, so the tables behind them are not needed
        for name in ("_intervals", "_pending_totals", "_pending_details"):
            cursor.execute(f"DROP TABLE IF EXISTS temp.{name}")


def _may_use(sql: str, name: str) -> bool:
    return not name.isidentifier() or name.lower() in sql.lower() or bool(_CATALOG.search(sql))


def _load_pending(database: RecordingFile, cursor: Connection, tables: Sequence[Table]) -> None:
    """Load the samples that are not yet in a chunk, in the same form as the stored series."""
    rows = cursor.execute("SELECT sample, tables FROM recording.pending ORDER BY sample").fetchall()
    samples = [packed_from_json(tables, text) for _, text in rows]
    chunk = rows[0][0] // database.chunk_samples if rows else 0
    for name, series in to_series(tables if rows else (), chunk, samples).items():
        _create_table(cursor, f"_pending_{name}", SERIES, series)


def _create_intervals(
    database: RecordingFile, cursor: Connection, problems: Problems | None
) -> None:
    """Create the view `intervals`, without the first sample if that only marks the start."""
    figure_columns = figure_types(database.run.description.tables)
    stored = columns_of(cursor, "intervals").items()
    missing = [name for name, kind in figure_columns.items() if (name, kind) not in stored]
    if {*missing} <= _ADDED_FIGURES.keys() - dict(stored).keys():
        added = "".join(f", {_ADDED_FIGURES[name]} AS {name}" for name in missing)
        source = f"(SELECT *{added} FROM recording.intervals)"
    else:
        source = "_intervals"
        types = {**TABLES["intervals"], **figure_columns}
        _create_table(cursor, source, types, list(_recomputed(database)))
    modelled = database.run.description.modelled
    started = database.run.started.replace(tzinfo=None)
    at = f"TIMESTAMP '{started}' + to_microseconds((t * 1e6)::BIGINT)"
    cursor.execute(
        f"CREATE TEMP VIEW intervals AS SELECT t, {', '.join(map(quote_name, figure_columns))}, "
        f'{modelled} AS modelled, sample, {at} AS "at", '
        f"{_problem_sql(problems, figure_columns)} AS problem FROM {source} "
        "WHERE sample > 0 OR (t > 0 AND commands IS DISTINCT FROM 0)"
    )


def _problem_sql(problems: Problems | None, figure_columns: Iterable[str]) -> str:
    """An interval whose sample failed has no figure but its length."""
    if problems is None:
        return "NULL::VARCHAR"
    measured = ", ".join(quote_name(name) for name in figure_columns if name != "elapsed_s")
    cases = " ".join(
        f"WHEN t > '{float(start)}' AND t <= '{float(end)}' THEN {quote_text(clean(word))}"
        for start, end, word in problems
    )
    return f"CASE {cases} WHEN coalesce({measured}) IS NULL THEN 'unknown' ELSE 'none' END"


def _recomputed(database: RecordingFile) -> Iterator[Sequence[Any]]:
    """The rows of `intervals` for a recording that is older than some of today's figures."""
    tables, size = database.run.description.tables, database.chunk_samples
    with closing(Store(database)) as store:
        numbers = store.extent()
        latest = store.samples(numbers[:1])[0] if numbers.start else Sample(0.0, {})
        for start in range(0, len(numbers), size):
            part = numbers[start : start + size]
            samples = [latest, *store.samples(part)]
            latest = samples[-1]
            for number, (before, after) in zip(part, pairwise(samples), strict=True):
                yield number, after.t, *figures(Interval(tables, before, after)).values()


def _rows_between(table: Table, chunk_samples: int) -> str:
    """SQL for a raw table between two samples.

    It holds all their series in memory at once, because DuckDB cannot push a filter into it.
    """
    stored = "totals" if table.name in TOTALS else "details"
    columns = ", ".join(SERIES)
    cells = "".join(
        f", any_value(s) FILTER (column_name = {quote_text(column.name)}) AS c{n}"
        for n, column in enumerate(table.columns)
    )
    values = "".join(
        ", " + (text_sql if column.unit == "text" else number_sql)(f"c{n}", "i")
        for n, column in enumerate(table.columns)
    )
    return f"""
        WITH series AS NOT MATERIALIZED (
            SELECT chunk, row_number, column_name, struct_pack(base, steps, texts) AS s
            FROM (SELECT {columns} FROM recording.{stored} UNION ALL FROM _pending_{stored})
            WHERE table_name = {quote_text(table.name)}
            AND chunk BETWEEN first_sample::BIGINT // {chunk_samples}
                          AND last_sample::BIGINT // {chunk_samples}
        ), samples AS (
            SELECT sample, t, sample // {chunk_samples} AS chunk, sample % {chunk_samples} + 1 AS i
            FROM recording.intervals WHERE sample BETWEEN first_sample AND last_sample
        ), places AS (
            SELECT sample, t, chunk, i, {number_sql("s", "i")} AS row_count
            FROM samples JOIN series USING (chunk) WHERE row_number = {ROW_COUNT}
        ), cells AS (
            SELECT chunk, row_number {cells} FROM series WHERE row_number > {ROW_COUNT} GROUP BY ALL
        )
        FROM (
            SELECT sample, t, row_number::BIGINT {values}
            FROM cells JOIN places USING (chunk) WHERE row_number <= row_count
        ) named({", ".join(map(quote_name, view_columns(table)))})
    """


def _create_table(
    cursor: Connection, name: str, types: Mapping[str, str], rows: Sequence[Sequence[Any]]
) -> None:
    cursor.execute(f"CREATE TEMP TABLE {name} {column_list(types)}")
    with cursor.appender(name) as appender:
        appender.append_rows(rows)


def _explain(database: RecordingFile, error: Exception) -> str:
    text = "\n".join(clean(line) for line in str(error).splitlines() if line.strip())
    if isinstance(error, duckdb.InterruptException):
        return "the query was stopped: the live run ended, or the query took it too long"
    if isinstance(error, duckdb.PermissionException):
        return "a query can read only the recording: no other file, and no extension"
    if isinstance(error, duckdb.OutOfMemoryException):
        return (
            "the query needs more memory than it may use. Read a raw table in parts, "
            "as in FROM threads_between(0, 3600), which takes the first and last sample."
        )
    if isinstance(error, duckdb.CatalogException) and "Table with name" in text:
        names = [*OWN_VIEWS, *map(view_name, database.run.description.tables)]
        return f"{text.partition('!')[0]}. The tables are {', '.join(names)}."
    return text


def _json_value(value: object) -> Any:
    match value:
        case None | bool() | int():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [_json_value(item) for item in value]
        case dict():
            return {clean(str(key)): _json_value(item) for key, item in value.items()}
    return clean(str(value))
