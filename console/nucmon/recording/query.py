"""Runs a user's SQL on a recording, through views that turn the stored series back into tables."""

import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.recording import statement
from nucmon.recording.database import PLAIN_TABLES, Connection, RecordingFile, reading
from nucmon.recording.schema import (
    OWN_VIEWS,
    SERIES,
    SHORTCUTS,
    TABLES,
    column_list,
    figure_types,
    part_name,
    quote_name,
    quote_text,
    view_name,
    write_value,
)
from nucmon.recording.series import packed_from_json, to_series
from nucmon.recording.statement import checked, mistakes_explained, rows_of
from nucmon.recording.store import Store
from nucmon.recording.timeline import Problems, Rows
from nucmon.recording.unfolding import rows_between

MOST_ROWS = statement.MOST_ROWS  # the released name

_LISTS_TABLES = re.compile(r"(^|\()\s*(show\s+(all\s+)?tables|pragma\s+show_tables)", re.IGNORECASE)
# A figure that is newer than a recording is worked out from all its samples. Above this many, that
# is done only for a query that names the figure, so that `*` and exports stay quick.
_MOST_RECOMPUTED = 2000
_CATALOG = re.compile(r"show|describe|query|duckdb_|information_schema|pg_|sqlite_", re.IGNORECASE)


def run_query(
    database: RecordingFile, cursor: Connection, sql: str, problems: Problems | None = None
) -> Rows:
    """Run one query on a cursor of the database, and close the cursor."""
    with _explained(database), database.memory.for_a_query(), closing(cursor):
        sql = checked(cursor, sql)
        cursor.execute("BEGIN TRANSACTION READ ONLY")  # one snapshot, even if a chunk is sealed now
        create_views(database, cursor, sql, problems)
        return rows_of(cursor.execute(sql), "Narrow it, or use `nucmon export`.")


def copy_query(database: RecordingFile, sql: str, target: Path, problems: Problems | None) -> None:
    """Write a query's result as Parquet. The database must have been opened with that `output`."""
    options = "FORMAT parquet, COMPRESSION lz4, USE_TMP_FILE false"
    with _explained(database), database.memory.for_a_query():
        create_views(database, database.connection, sql, problems)
        database.connection.execute(
            f"COPY ({sql}) TO {quote_text(str(target.resolve()))} ({options})"
        )


@contextmanager
def _explained(database: RecordingFile) -> Iterator[None]:
    """Turn the failure of a query on a recording into an InputError."""
    names = [*OWN_VIEWS, *map(view_name, database.run.description.tables)]
    with mistakes_explained("recording", names):
        try:
            yield
        except duckdb.InterruptException:
            problem = "the query was stopped: the live run ended, or the query took it too long"
            raise InputError(problem) from None
        except duckdb.OutOfMemoryException:
            raise InputError(
                f"{statement.TOO_MUCH_MEMORY}. Read a raw table in parts, "
                "as in FROM threads_between(0, 3600), which takes the first and last sample."
            ) from None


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


def create_views(
    database: RecordingFile, cursor: Connection, sql: str, problems: Problems | None = None
) -> None:
    """Create temporary views, so that a name never refers to a view or macro in the file.

    They take most of a small query's time, so only those that `sql` may use are made.
    """
    if _may_use(sql, "settings"):
        given = database.run.settings.items()
        settings = [(clean(name), write_value(value)) for name, value in given]
        _create_table(cursor, "settings", OWN_VIEWS["settings"], settings)
    for name in ("events", "changes"):
        if _may_use(sql, name):
            columns = ", ".join(map(quote_name, TABLES[name]))
            cursor.execute(f"CREATE TEMP VIEW {name} AS SELECT {columns} FROM recording.{name}")
    if _may_use(sql, "intervals"):
        _create_intervals(database, cursor, sql, problems)
    if "_summaries" in sql:
        _create_summaries(database, cursor)
    cursor.execute(f"CREATE TEMP VIEW _samples AS FROM {database.intervals('sample', 't')}")
    wanted = [table for table in database.run.description.tables if _may_use(sql, table.name)]
    if wanted:
        with reading(database.path):
            _load_pending(database, cursor, wanted)
    for table in wanted:
        view, part = quote_name(view_name(table)), quote_name(part_name(view_name(table)))
        rows = rows_between(table, database.chunk_samples)
        parameters = "first_sample, last_sample, only_columns := NULL"
        cursor.execute(f"CREATE TEMP MACRO {part}({parameters}) AS TABLE {rows}")
        cursor.execute(f"CREATE TEMP VIEW {view} AS FROM {part}(0, {2**62})")
    if _LISTS_TABLES.search(sql):  # it reads no view, so the tables behind them are not needed
        for name in ("_intervals", "_pending_totals", "_pending_details"):
            cursor.execute(f"DROP TABLE IF EXISTS temp.{name}")
        cursor.execute("DROP VIEW temp._samples")


def _may_use(sql: str, name: str) -> bool:
    is_named = re.search(rf"(?<![a-z0-9]_){re.escape(name)}", sql, re.IGNORECASE)
    return not name.isidentifier() or bool(is_named or _CATALOG.search(sql))


def _create_summaries(database: RecordingFile, cursor: Connection) -> None:
    """Create `_summaries`, which lists the stored summaries that are safe to read."""
    if database.has("summaries"):
        safe = f"name IN (SELECT table_name FROM {PLAIN_TABLES})"
        cursor.execute(f"CREATE TEMP VIEW _summaries AS FROM recording.summaries WHERE {safe}")
    else:
        _create_table(cursor, "_summaries", SHORTCUTS["summaries"], [])


def _load_pending(database: RecordingFile, cursor: Connection, tables: Sequence[Table]) -> None:
    """Load the samples that are not yet in a chunk, in the same form as the stored series."""
    rows = cursor.execute("SELECT sample, tables FROM recording.pending ORDER BY sample").fetchall()
    samples = [packed_from_json(tables, text) for _, text in rows]
    chunk = rows[0][0] // database.chunk_samples if rows else 0
    for name, series in to_series(tables if rows else (), chunk, samples).items():
        _create_table(cursor, f"_pending_{name}", SERIES, series)


def _create_intervals(
    database: RecordingFile, cursor: Connection, sql: str, problems: Problems | None
) -> None:
    """Create the view `intervals`, without the first sample if that only marks the start."""
    figure_columns = figure_types(database.run.description.tables)
    stored = database.columns["intervals"].items()
    missing = [name for name, kind in figure_columns.items() if (name, kind) not in stored]
    [(samples,)] = cursor.execute("SELECT count(*) FROM recording.intervals").fetchall()
    named = any(name in sql.lower() or name in dict(stored) for name in missing)
    if not missing or (samples > _MOST_RECOMPUTED and not named):
        added = "".join(f", NULL::{figure_columns[name]} AS {quote_name(name)}" for name in missing)
        kept = [name for name in figure_columns if name not in missing]
        source = f"(SELECT *{added} FROM {database.intervals('sample', 't', *kept)})"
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


def _create_table(
    cursor: Connection, name: str, types: Mapping[str, str], rows: Sequence[Sequence[Any]]
) -> None:
    cursor.execute(f"CREATE TEMP TABLE {name} {column_list(types)}")
    with cursor.appender(name) as appender:
        appender.append_rows(rows)
