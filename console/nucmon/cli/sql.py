"""`nucmon sql` runs one query on a run, a history or a sweep."""

import json
import sys
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli.reading import RunRef, say_if_modelled
from nucmon.errors import InputError
from nucmon.formats.text import UNKNOWN

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from nucmon.recording.timeline import Rows

_HISTORY_WAIT_S = 5.0  # for a locked file, which may as well be a recording that stays locked


def sql(
    run: RunRef,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One query in DuckDB's SQL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Query a run: intervals, events, changes and the raw tables.

    RUN may also be a history, whose tables include days, peaks, limits and intervals, or the
    file of a sweep, whose table is results.

    \b
    Examples:
      nucmon sql last 'SELECT t, etr, response_p99_us FROM intervals'
      nucmon sql structure-full 'FROM changes' --json
      nucmon sql last 'SHOW TABLES'
      nucmon sql generated-history 'SELECT dbid, name, full_on FROM limits'
    """
    from nucmon.recording.exporting import write_csv

    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    columns, rows = _answer(run, query)
    if as_json:
        keys = _distinct(columns)
        print(json.dumps([dict(zip(keys, row, strict=True)) for row in rows], indent=2))
    elif as_csv:
        write_csv(sys.stdout, columns, rows)
    else:
        print(*_table(columns, rows), sep="\n")


def _answer(ref: str, query: str) -> "Rows":
    """Asks the run of that name, or else the sweep or the history."""
    from nucmon.live.runs import open_for_queries

    with ExitStack() as stack:
        try:
            opened = stack.enter_context(open_for_queries(ref))
        except InputError as not_a_run:
            return _answer_of_sweep(ref, query) or _answer_of_history(ref, query, not_a_run)
        rows = opened.query(query)
        say_if_modelled(opened.timeline)
        return rows


def _answer_of_sweep(ref: str, query: str) -> "Rows | None":
    from nucmon.experiments.sweep.stored import open_sweep

    with open_sweep(Path(ref)) as sweep:
        if sweep and sweep.modelled:
            print("nucmon: this sweep has figures that are modelled, not measured", file=sys.stderr)
        return sweep.query(query) if sweep else None


def _answer_of_history(ref: str, query: str, not_a_run: InputError) -> "Rows":
    from nucmon.history.file import BusyError, NotAHistoryError, open_for_reading
    from nucmon.history.places import find_history
    from nucmon.history.query import query_history
    from nucmon.history.reading import caution

    with ExitStack() as stack:
        try:
            file = stack.enter_context(open_for_reading(find_history(ref), _HISTORY_WAIT_S))
        except (NotAHistoryError, BusyError):
            raise not_a_run from None
        if warning := caution(file):
            print(f"nucmon: {warning}", file=sys.stderr)
        return query_history(file, query)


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
