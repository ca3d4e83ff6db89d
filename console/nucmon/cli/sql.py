"""`nucmon sql` runs one query on a run, a history or a sweep."""

import json
import resource
import sys
from contextlib import ExitStack, contextmanager
from itertools import chain, count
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
_MEMORY_BYTES = 2 * 10**9
_PRINTED_ROWS = 100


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
    with _memory_limit():
        columns, rows = _answer(run, query)
        if as_json:
            _print_json(_distinct(columns), rows)
        elif as_csv:
            write_csv(sys.stdout, columns, rows)
        else:
            sys.stdout.writelines(f"{line}\n" for line in _table(columns, rows))


@contextmanager
def _memory_limit() -> "Iterator[None]":
    """Has the system enforce the limit, as DuckDB's own leaves out the rows that it hands over."""
    import psutil

    from nucmon.recording.statement import TOO_MUCH_MEMORY

    before, memory = resource.getrlimit(resource.RLIMIT_DATA), psutil.Process().memory_info()
    if hasattr(memory, "data"):  # only Linux counts all of a process's memory against this limit
        most = memory.data + _MEMORY_BYTES - min(memory.rss, _MEMORY_BYTES // 10)
        if before[0] == resource.RLIM_INFINITY or most < before[0]:
            resource.setrlimit(resource.RLIMIT_DATA, (most, before[1]))
    try:
        yield
    except MemoryError:
        raise InputError(TOO_MUCH_MEMORY) from None
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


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


def _print_json(keys: list[str], rows: "list[list[Any]]") -> None:
    """Prints the list a part at a time, as its text is many times the size of the rows."""
    print("[", end="")
    for start in range(0, len(rows), _PRINTED_ROWS):
        objects = [dict(zip(keys, row, strict=True)) for row in rows[start : start + _PRINTED_ROWS]]
        print("," * bool(start), json.dumps(objects, indent=2)[1:-2], sep="", end="")
    print("\n" * bool(rows) + "]")


def _table(columns: list[str], rows: "list[list[Any]]") -> "Iterator[str]":
    """Formats each cell twice, to find the widths without keeping the text of the whole table."""
    from rich.cells import cell_len

    from nucmon.analysis.section import align_to

    numeric = [not any(isinstance(row[n], str) for row in rows) for n in range(len(columns))]
    widths = [
        max(map(cell_len, chain([name], (_cell(row[n]) for row in rows))))
        for n, name in enumerate(columns)
    ]
    return align_to(widths, chain([columns], (list(map(_cell, row)) for row in rows)), numeric)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e15 else f"{value:.3g}"
    if type(value) is int:
        return str(value)
    if value is None:
        return UNKNOWN
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
