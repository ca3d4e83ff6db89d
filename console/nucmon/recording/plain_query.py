"""Runs a user's SQL on a file of plain tables, such as a sweep or a history."""

from collections.abc import Mapping

import duckdb

from nucmon.recording.statement import checked, mistakes_explained, rows_of
from nucmon.recording.timeline import Rows


def query_views(
    connection: duckdb.DuckDBPyConnection, views: Mapping[str, str], sql: str, what: str
) -> Rows:
    """Run one query, which can change nothing. `views` gives the SQL behind each table's name."""
    with mistakes_explained(what, views):
        for name, definition in views.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS {definition}")
        return rows_of(connection.execute(checked(connection, sql)))
