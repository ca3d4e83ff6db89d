"""What an exporter plugin is given, and the tables of a run in that form."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from nucmon.recording.schema import (
    OWN_VIEWS,
    figure_types,
    part_name,
    quote_name,
    view_columns,
    view_name,
)
from nucmon.recording.timeline import Query, Timeline

EXPORTERS = "nucmon.exporters"

_PAGE_VALUES = 1_000_000
_FORMULA = re.compile(r"\s*[=+\-@](?![0-9.]+\Z)")


@dataclass(frozen=True, slots=True)
class Export:
    """One table of a run. Its rows can be read once, and may be more than memory holds."""

    name: str
    columns: Mapping[str, str]  # each BIGINT, INTEGER, DOUBLE, BOOLEAN or VARCHAR
    rows: Iterable[Sequence[Any]]


Exporter = Callable[[Export, Path], None]
"""What an entry point in the `nucmon.exporters` group names. Its name is the files' suffix."""


def exports(
    timeline: Timeline, query: Query, start_s: float | None = None, end_s: float | None = None
) -> dict[str, Export]:
    """Every table that `nucmon sql` offers. Nothing is read until its rows are.

    `start_s` and `end_s` keep the rows from one time to another. Raw tables include a sample taken
    at `start_s`, from which their counters grew, but `intervals` omits the interval that it ended.
    """
    description = timeline.run.description
    views = {**OWN_VIEWS, **{view_name(table): view_columns(table) for table in description.tables}}
    views["intervals"] = {"t": "DOUBLE", **figure_types(description.tables), **views["intervals"]}
    found = {}
    for name, columns in views.items():
        pages = _rows_in_pages(name, list(columns), query, start_s, end_s)
        if "modelled" not in columns:
            columns = {**columns, "modelled": "BOOLEAN"}
            pages = ([*row, description.modelled] for row in pages)
        found[name] = Export(name, columns, pages)
    return found


def write_csv(file: TextIO, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV, with an empty cell for an unknown value.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _rows_in_pages(
    name: str, columns: list[str], query: Query, start_s: float | None, end_s: float | None
) -> Iterator[Sequence[Any]]:
    """Read a table a page at a time, because a live run answers through a socket."""
    view = quote_name(name)
    if name == "settings":
        yield from query(f"FROM {view}")[1]
        return
    # The first column numbers the samples or the events, and the second gives their time. A raw
    # table's third column numbers its rows.
    key, t = ("sample", "t") if name == "intervals" else map(quote_name, columns[:2])
    # Times go in as text, because SQL would read the digits as a decimal and could round it.
    limits = {">" if name == "intervals" else ">=": start_s, "<=": end_s}
    within = " AND ".join(f"{t} {sign} '{s}'" for sign, s in limits.items() if s is not None)
    chosen = f"(FROM {view} WHERE {within})" if within else view
    [(first, last, count)] = query(f"SELECT min({key}), max({key}), count(*) FROM {chosen}")[1]
    if not count:
        return
    step = max((last + 1 - first) * _PAGE_VALUES // (count * len(columns)), 1)
    for start in range(first, last + 1, step):
        end = min(start + step - 1, last)
        if name in OWN_VIEWS:
            page = f"FROM {chosen} WHERE {key} BETWEEN {start} AND {end} ORDER BY {key}"
        else:
            page = f"FROM {quote_name(part_name(name))}({start}, {end}) ORDER BY 1, 3"
        yield from query(page)[1]
