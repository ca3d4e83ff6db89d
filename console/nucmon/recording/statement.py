"""What a user's SQL goes through on any kind of file: its check, its result and its errors."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.recording.timeline import Rows

MOST_ROWS = 1_000_000

TOO_MUCH_MEMORY = "the query needs more memory than it may use"

_MOST_RESULT_BYTES = 400 * 10**6  # a live run holds it four times over while it sends it
_VALUE_BYTES = 16
_FETCHED_ROWS = 256

_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # a PIVOT is a MULTI
_BARE_AT = re.compile(rb"at\b(?!\s*(time\s+zone|\())", re.IGNORECASE)
_AS_IN_JSON = ("BOOLEAN", "INTEGER", "BIGINT", "HUGEINT")


def checked(connection: duckdb.DuckDBPyConnection, sql: str) -> str:
    """The query as DuckDB must be given it. Raises InputError unless it is one that only reads."""
    sql = _with_at_quoted(sql)
    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type not in _READING:
        raise InputError("give one query that only reads, such as SELECT * FROM intervals")
    return sql


def rows_of(result: duckdb.DuckDBPyConnection, if_too_many: str = "Narrow it.") -> Rows:
    """The result of the query that has just been run."""
    names = [clean(column[0]) for column in result.description]
    others = [n for n, column in enumerate(result.description) if str(column[1]) not in _AS_IN_JSON]
    rows: list[list[Any]] = []
    text_bytes = 0
    while fetched := result.fetchmany(_FETCHED_ROWS):
        for row in map(list, fetched):
            for n in others:
                if row[n] is not None:
                    row[n] = _json_value(row[n])
                    text_bytes += _text_bytes(row[n])
            rows.append(row)
        if len(rows) > MOST_ROWS:
            raise InputError(f"the query gives more than {MOST_ROWS:,} rows. {if_too_many}")
        if text_bytes + len(rows) * len(names) * _VALUE_BYTES > _MOST_RESULT_BYTES:
            most = f"{_MOST_RESULT_BYTES // 10**6} MB"
            raise InputError(f"the query's result is larger than {most}. {if_too_many}")
    return names, rows


@contextmanager
def mistakes_explained(what: str, tables: Iterable[str]) -> Iterator[None]:
    """Turn the failure of a query into an InputError. `what` names the kind of file."""
    try:
        yield
    except duckdb.PermissionException:
        problem = f"a query can read only the {what}: no other file, and no extension"
        raise InputError(problem) from None
    except duckdb.OutOfMemoryException:
        raise InputError(TOO_MUCH_MEMORY) from None
    except (duckdb.Error, UnicodeError) as error:
        problem = "\n".join(clean(line) for line in str(error).splitlines() if line.strip())
        if isinstance(error, duckdb.CatalogException) and "Table with name" in problem:
            problem = f"{problem.partition('!')[0]}. The tables are {', '.join(tables)}."
        raise InputError(problem) from None


def _with_at_quoted(sql: str) -> str:
    """`at` is a column of `intervals`, but DuckDB reserves the word, as in AT TIME ZONE."""
    text = sql.encode()
    for start, kind in reversed(duckdb.tokenize(sql)):
        if kind == duckdb.token_type.keyword and _BARE_AT.match(text, start):
            text = text[:start] + b'"at"' + text[start + 2 :]
    return text.decode()


def _text_bytes(value: object) -> int:
    """The size of a text or of a nested value, beyond what every value takes."""
    if isinstance(value, str):
        return len(value) if value.isascii() else 6 * len(value)  # as JSON escapes it
    if isinstance(value, (list, dict)):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return len(items) * _VALUE_BYTES + sum(map(_text_bytes, items))
    return 0


def _json_value(value: object) -> Any:
    if isinstance(value, (float, Decimal)):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, (list, tuple)):
        return [_json_value(item) for item in value]
    if isinstance(value, dict):
        return {clean(str(key)): _json_value(item) for key, item in value.items()}
    return clean(str(value))
