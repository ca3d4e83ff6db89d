"""Runs a user's SQL on a file of plain tables, such as a sweep or a history."""

from collections.abc import Mapping

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.recording.query import MOST_ROWS, _check_reads_only, _json_value, _with_at_quoted
from nucmon.recording.timeline import Rows


def query_views(
    connection: duckdb.DuckDBPyConnection, views: Mapping[str, str], sql: str, what: str
) -> Rows:
    """Run one query, which can change nothing. `views` gives the SQL behind each table's name."""
    try:
        for name, definition in views.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS {definition}")
        sql = _with_at_quoted(sql)
        _check_reads_only(connection, sql)
        result = connection.execute(sql)
        names = [clean(column[0]) for column in result.description]
        rows = result.fetchmany(MOST_ROWS + 1)
    except duckdb.PermissionException:
        problem = f"a query can read only the {what}: no other file, and no extension"
        raise InputError(problem) from None
    except (duckdb.Error, UnicodeError) as error:
        problem = str(error)
        if isinstance(error, duckdb.CatalogException) and "Table with name" in problem:
            problem = f"{problem.partition('!')[0]}. The tables are {', '.join(views)}."
        raise InputError(problem) from None
    if len(rows) > MOST_ROWS:
        raise InputError(f"the query gives more than {MOST_ROWS:,} rows. Narrow it.")
    return names, [[_json_value(value) for value in row] for row in rows]
