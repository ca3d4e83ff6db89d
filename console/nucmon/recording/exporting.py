"""What an exporter plugin is given, and the tables of a run in that form."""

import csv
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from nucmon.recording.reader import Recording
from nucmon.recording.schema import (
    OWN_VIEWS,
    TOTALS,
    figure_types,
    part_name,
    quote_name,
    quote_text,
    view_columns,
    view_name,
)
from nucmon.recording.timeline import Problems, Query, Timeline

EXPORTERS = "nucmon.exporters"

_LEAST_PAGE_VALUES = 1_000_000  # each page also costs a connection and a plan
_PAGE_VALUES = 1_000_000
_COPIED_PAGE_VALUES = 10_000_000
_MOST_WORKERS = 4
_AT_AS_TEXT = """replace(strftime("at", '%Y-%m-%d %H:%M:%S.%f'), '.000000', '')"""  # as Python's
_FORMULA = re.compile(r"\s*[=+\-@](?![0-9.]+\Z)")


@dataclass(frozen=True, slots=True)
class Export:
    """One table of a run. Its rows can be read once, and may be more than memory holds."""

    name: str
    columns: Mapping[str, str]  # each BIGINT, INTEGER, DOUBLE, BOOLEAN or VARCHAR
    rows: Iterable[Sequence[Any]]
    # Has DuckDB write the same rows into a folder, as Parquet files that it yields in order. That
    # is several times as fast as reading `rows`, which is the only way if it yields none.
    parquet_parts: Callable[[Path], Iterable[Path]] = lambda _: ()
    has_parts: bool = False  # whether `parquet_parts` gives the rows


Exporter = Callable[[Export, Path], None]
"""What an entry point in the `nucmon.exporters` group names. Its name is the files' suffix."""


def exports(
    timeline: Timeline,
    query: Query,
    start_s: float | None = None,
    end_s: float | None = None,
    *,
    problems: Callable[[], Problems] | None = None,
) -> dict[str, Export]:
    """Every table that `nucmon sql` offers. Nothing is read until its rows are.

    `start_s` and `end_s` keep the rows from one time to another. Raw tables include a sample taken
    at `start_s`, from which their counters grew, but `intervals` omits the interval that it ended.
    `problems` gives what `query` shows in `intervals.problem`, so that DuckDB can write that too.
    """
    description = timeline.run.description
    views = {**OWN_VIEWS, **{view_name(table): view_columns(table) for table in description.tables}}
    views["intervals"] = {"t": "DOUBLE", **figure_types(description.tables), **views["intervals"]}
    raw = {view_name(table): table.name for table in description.tables}
    found = {}
    for name, columns in views.items():
        paged = _PagedTable(
            name, raw.get(name), list(columns), description.modelled, query, start_s, end_s
        )
        found[name] = Export(name, {**columns, **paged.added}, paged.rows())
        its_problems = problems if name == "intervals" else None
        if isinstance(timeline, Recording) and (name in raw or its_problems):
            parts = partial(paged.parts, timeline, its_problems)
            found[name] = replace(found[name], parquet_parts=parts, has_parts=True)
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


@dataclass(frozen=True)
class _PagedTable:
    """Reads a table a page at a time, as a query holds all that it reads."""

    name: str
    raw_table: str | None  # the name of the source's table, if it is one
    columns: Sequence[str]
    modelled: bool
    query: Query
    start_s: float | None
    end_s: float | None

    @property
    def added(self) -> Mapping[str, str]:
        return {} if "modelled" in self.columns else {"modelled": "BOOLEAN"}

    def rows(self) -> Iterator[Sequence[Any]]:
        for page in self._pages(_PAGE_VALUES):
            yield from self.query(page)[1]

    def parts(
        self, recording: Recording, problems: Callable[[], Problems] | None, folder: Path
    ) -> Iterator[Path]:
        """Several parts are made at once, each on a connection and a processor of its own."""
        diagnosed = problems() if problems else None

        def write(page: str, part: Path) -> Path:
            recording.write_parquet(page, part, diagnosed)
            return part

        workers = min(os.cpu_count() or 1, _MOST_WORKERS)
        coming: deque[Future[Path]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for number, page in enumerate(self._pages(_COPIED_PAGE_VALUES, workers)):
                coming.append(pool.submit(write, page, folder / f"{number}.parquet"))
                if len(coming) > workers:
                    yield coming.popleft().result()
            yield from (part.result() for part in coming)

    def _pages(self, most_values: int, workers: int = 1) -> Iterator[str]:
        """The queries. A table that is not tiny gets at least one for each worker."""
        select = "SELECT *" + "".join(f", {self.modelled} AS {name}" for name in self.added)
        if self.name == "intervals":
            select += f' REPLACE ({_AT_AS_TEXT} AS "at")'
        if self.name == "settings":
            yield f"{select} FROM settings"
            return
        keys, width = self._keys, self._most_rows * len(self.columns)
        share = max(len(keys) // workers + 1, _LEAST_PAGE_VALUES // width)
        step = max(min(share, most_values // width), 1)
        for start in keys[::step]:
            end = min(start + step, keys.stop) - 1
            if self.name in OWN_VIEWS:
                within = f"{self._key} BETWEEN {start} AND {end}"
                yield f"{select} FROM {self._chosen} WHERE {within} ORDER BY {self._key}"
            else:  # the third column numbers a sample's rows
                part = f"{quote_name(part_name(self.name))}({start}, {end})"
                yield f"{select} FROM {part} ORDER BY 1, 3"

    @property
    def _keys(self) -> range:
        """The numbers of the chosen samples or events."""
        # The view of a raw table would unfold every row.
        key, rows = self._key, self._within("_samples") if self.raw_table else self._chosen
        [(first, last)] = self.query(f"SELECT min({key}), max({key}) FROM {rows}")[1]
        return range(0) if first is None else range(first, last + 1)

    @property
    def _most_rows(self) -> int:
        """For one key. Samples that are not yet in a chunk are too few to matter."""
        if not self.raw_table:
            return 1
        stored = "totals" if self.raw_table in TOTALS else "details"
        [(most,)] = self.query(
            f"SELECT max(row_number) FROM recording.{stored} "
            f"WHERE table_name = {quote_text(self.raw_table)}"
        )[1]
        return max(most or 0, 1)

    @property
    def _key(self) -> str:
        return "number" if self.name in ("events", "changes") else "sample"

    @property
    def _chosen(self) -> str:
        return self._within(quote_name(self.name))

    def _within(self, view: str) -> str:
        # Times go in as text, because SQL would read the digits as a decimal and could round it.
        limits = {">" if self.name == "intervals" else ">=": self.start_s, "<=": self.end_s}
        within = " AND ".join(f"t {sign} '{s}'" for sign, s in limits.items() if s is not None)
        return f"(FROM {view} WHERE {within})" if within else view
