"""`nucmon sql` runs one query on a run."""

import json
import sys
from itertools import count
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli.reading import RunRef, say_if_modelled
from nucmon.errors import InputError
from nucmon.formats.text import UNKNOWN

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def sql(
    run: RunRef,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One query in DuckDB's SQL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Query a run: intervals, events, changes and the raw tables.

    \b
    Examples:
      nucmon sql last 'SELECT t, etr, response_p99_us FROM intervals'
      nucmon sql structure-full 'FROM changes' --json
      nucmon sql last 'SHOW TABLES'
    """
    from nucmon.live.runs import open_for_queries
    from nucmon.recording.exporting import write_csv

    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    with open_for_queries(run) as opened:
        columns, rows = opened.query(query)
        say_if_modelled(opened.timeline)
    if as_json:
        keys = _distinct(columns)
        print(json.dumps([dict(zip(keys, row, strict=True)) for row in rows], indent=2))
    elif as_csv:
        write_csv(sys.stdout, columns, rows)
    else:
        print(*_table(columns, rows), sep="\n")


def _distinct(columns: list[str]) -> list[str]:
    """Numbers the repeated column names of a join, as a JSON object would keep only the last."""
    keys: list[str] = []
    for name in columns:
        numbered = (f"{name}_{n}" for n in count(1))
        free = (key for key in numbered if key not in keys and key not in columns)
        keys.append(next(free) if name in keys else name)
    return keys


def _table(columns: list[str], rows: "list[list[Any]]") -> "Iterator[str]":
    from nucmon.analysis.section import align

    numeric = [not any(isinstance(row[n], str) for row in rows) for n in range(len(columns))]
    return align([columns, *([_cell(value) for value in row] for row in rows)], numeric)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e15 else f"{value:.3g}"
    if value is None:
        return UNKNOWN
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
