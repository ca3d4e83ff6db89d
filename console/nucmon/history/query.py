"""Runs a user's SQL on a history."""

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.history.file import HistoryFile
from nucmon.history.schema import TABLES, IntervalRow
from nucmon.recording.query import MOST_ROWS, _check_reads_only, _json_value, _with_at_quoted
from nucmon.recording.timeline import Rows

_AT = 'started + to_microseconds((elapsed_s * 1e6)::BIGINT) AS "at"'


def query_history(file: HistoryFile, sql: str) -> Rows:
    """The columns and rows of one query, which can change nothing."""
    connection = file.connection
    for row, name in TABLES.items():
        columns = f"* EXCLUDE (raw), {_AT}" if row is IntervalRow else "*"
        connection.execute(f"CREATE TEMP VIEW {name} AS SELECT {columns} FROM file.{name}")
    try:
        sql = _with_at_quoted(sql)
        _check_reads_only(connection, sql)
        result = connection.execute(sql)
        names = [clean(column[0]) for column in result.description]
        rows = result.fetchmany(MOST_ROWS + 1)
    except (duckdb.Error, UnicodeError) as error:
        raise InputError(_explain(error)) from None
    if len(rows) > MOST_ROWS:
        raise InputError(f"the query gives more than {MOST_ROWS:,} rows. Narrow it.")
    return names, [[_json_value(value) for value in row] for row in rows]


def _explain(error: Exception) -> str:
    if isinstance(error, duckdb.PermissionException):
        return "a query can read only the history: no other file, and no extension"
    if isinstance(error, duckdb.CatalogException) and "Table with name" in str(error):
        return f"{str(error).partition('!')[0]}. The tables are {', '.join(TABLES.values())}."
    return str(error)
