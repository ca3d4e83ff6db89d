"""Runs a user's SQL on a history."""

from nucmon.history.file import HistoryFile
from nucmon.history.schema import TABLES, IntervalRow
from nucmon.recording.plain_query import query_views
from nucmon.recording.timeline import Rows

_AT = 'started + to_microseconds((elapsed_s * 1e6)::BIGINT) AS "at"'


def query_history(file: HistoryFile, sql: str) -> Rows:
    """The columns and rows of one query, which can change nothing."""
    views = {name: f"FROM file.{name}" for name in TABLES.values()}
    views[TABLES[IntervalRow]] = f"SELECT * EXCLUDE (raw), {_AT} FROM file.{TABLES[IntervalRow]}"
    return query_views(file.connection, views, sql, "history")
