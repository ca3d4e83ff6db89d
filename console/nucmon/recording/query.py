"""A user's SQL on a recording, over views that put the stored series back into tables."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from itertools import pairwise
from typing import Any

import duckdb

from nucmon.errors import InputError
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.recording.database import Connection, Database, columns_of, reading, room_for_queries
from nucmon.recording.schema import (
    FIGURE_TYPES,
    OWN_VIEWS,
    SERIES,
    TABLES,
    TOTALS,
    column_list,
    quote_name,
    quote_text,
    view_columns,
    view_name,
    write_value,
)
from nucmon.recording.series import ROW_COUNT, number_sql, packed_from_json, text_sql, to_series
from nucmon.recording.store import Store
from nucmon.text import clean
from nucmon.timeline import Rows

MOST_ROWS = 1_000_000

_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # a PIVOT is a MULTI


def run_query(database: Database, cursor: Connection, sql: str) -> Rows:
    """Run one query on a cursor of the database, and close the cursor."""
    try:
        with room_for_queries(database.connection), closing(cursor):
            _check_reads_only(cursor, sql)
            with _views(database, cursor):
                result = cursor.execute(sql)
                columns = [clean(column[0]) for column in result.description]
                rows = result.fetchmany(MOST_ROWS + 1)
    except (duckdb.Error, UnicodeError) as error:
        raise InputError(_explain(database, error)) from None
    if len(rows) > MOST_ROWS:
        raise InputError(
            f"the query gives more than {MOST_ROWS:,} rows. Narrow it, or use `nucmon export`."
        )
    return columns, [[_plain(value) for value in row] for row in rows]


def _check_reads_only(cursor: Connection, sql: str) -> None:
    statements = cursor.extract_statements(sql)
    if len(statements) != 1 or statements[0].type not in _READING:
        raise InputError("give one query that only reads, such as SELECT * FROM intervals")


@contextmanager
def _views(database: Database, cursor: Connection) -> Iterator[None]:
    """Temporary views, so the file's own definitions are never what a name stands for."""
    for table in ("totals", "details"):
        cursor.execute(f"CREATE TEMP TABLE _pending_{table} {column_list(SERIES)}")
    cursor.execute(f"CREATE TEMP TABLE settings {column_list(OWN_VIEWS['settings'])}")
    cursor.execute("BEGIN TRANSACTION READ ONLY")  # one snapshot, even if a chunk is sealed now
    with reading(database.path):
        _load_pending(database, cursor)
    settings = [(clean(name), write_value(value)) for name, value in database.run.settings.items()]
    _fill(cursor, "settings", settings)
    for name in ("events", "changes"):
        columns = ", ".join(map(quote_name, TABLES[name]))
        cursor.execute(f"CREATE TEMP VIEW {name} AS SELECT {columns} FROM recording.{name}")
    _create_intervals(database, cursor)
    for each in database.run.description.tables:
        cursor.execute(_table_view(each, database.chunk_samples))
    yield


def _load_pending(database: Database, cursor: Connection) -> None:
    tables = database.run.description.tables
    rows = cursor.execute("SELECT sample, tables FROM recording.pending ORDER BY sample").fetchall()
    if rows:
        samples = [packed_from_json(tables, text) for _, text in rows]
        chunk = rows[0][0] // database.chunk_samples
        for name, series in to_series(tables, chunk, samples).items():
            _fill(cursor, f"_pending_{name}", series)


def _create_intervals(database: Database, cursor: Connection) -> None:
    """The first sample only marks the start, unless it sums up a whole session by itself."""
    source = "recording.intervals"
    if not FIGURE_TYPES.items() <= columns_of(cursor, "intervals").items():
        source = "_intervals"
        types = {**TABLES["intervals"], **FIGURE_TYPES}
        cursor.execute(f"CREATE TEMP TABLE {source} {column_list(types)}")
        _fill(cursor, source, list(_recomputed(database)))
    modelled = database.run.description.modelled
    cursor.execute(
        f"CREATE TEMP VIEW intervals AS SELECT t, {', '.join(FIGURE_TYPES)}, "
        f"{modelled} AS modelled, sample FROM {source} "
        f"WHERE sample > 0 OR t >= {database.run.interval_s / 2}"
    )


def _recomputed(database: Database) -> Iterator[Sequence[Any]]:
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


def _table_view(table: Table, chunk_samples: int) -> str:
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
        CREATE TEMP VIEW {quote_name(view_name(table))}
            ({", ".join(map(quote_name, view_columns(table)))}) AS
        WITH series AS NOT MATERIALIZED (
            SELECT chunk, row_number, column_name, struct_pack(base, steps, texts) AS s
            FROM (SELECT {columns} FROM recording.{stored} UNION ALL FROM _pending_{stored})
            WHERE table_name = {quote_text(table.name)}
        ), samples AS (
            SELECT sample, t, sample // {chunk_samples} AS chunk, sample % {chunk_samples} + 1 AS i
            FROM recording.intervals
        ), places AS (
            SELECT sample, t, chunk, i, {number_sql("s", "i")} AS row_count
            FROM samples JOIN series USING (chunk) WHERE row_number = {ROW_COUNT}
        ), cells AS (
            SELECT chunk, row_number {cells} FROM series WHERE row_number > {ROW_COUNT} GROUP BY ALL
        )
        SELECT sample, t, row_number::BIGINT {values}
        FROM cells JOIN places USING (chunk) WHERE row_number <= row_count
    """


def _fill(cursor: Connection, table: str, rows: Sequence[Sequence[Any]]) -> None:
    with cursor.appender(table) as appender:
        appender.append_rows(rows)


def _explain(database: Database, error: Exception) -> str:
    text = "\n".join(clean(line) for line in str(error).splitlines() if line.strip())
    if isinstance(error, duckdb.PermissionException):
        return "a query can read only the recording: no other file, and no extension"
    if isinstance(error, duckdb.CatalogException) and "Table with name" in text:
        names = [*OWN_VIEWS, *map(view_name, database.run.description.tables)]
        return f"{text.partition('!')[0]}. The tables are {', '.join(names)}."
    return text


def _plain(value: object) -> Any:
    match value:
        case None | bool() | int():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {clean(str(key)): _plain(item) for key, item in value.items()}
    return clean(str(value))
