"""Computes the lists that a source declares, in the same way for screens and for reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nucmon.analysis.section import Field, Section
from nucmon.metrics.figures import percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Kind, Row, Table
from nucmon.source.look import Cell, Look, RowList

_MOST_IN_REPORT = 20


@dataclass(frozen=True, slots=True)
class ComputedCell:
    """A declared cell, with the key, unit and help text of the value that is computed for it."""

    cell: Cell
    key: str
    unit: str
    help: str


class ComputedList:
    """Computes the rows of a list that a source declares, with its rates and shares."""

    def __init__(self, listing: RowList, tables: Iterable[Table]) -> None:
        self.listing = listing
        self.table = next(table for table in tables if table.name == listing.table)
        self.cells = [
            _computed(cell, self.table) for cell in listing.cells or every_cell(self.table)
        ]
        keys = {computed.cell.title: computed.key for computed in self.cells}
        self.order, self._then = keys.get(listing.order, ""), keys.get(listing.then, "")
        # A table with delta columns holds only what happened between two neighbouring samples.
        self.momentary = bool(self.table.names(Kind.DELTA))

    def rows(self, interval: Interval, total: Interval) -> list[Row]:
        """Returns the table's rows with each cell's value added.

        `total` is the longer interval that cells of totals cover. Both end at the same sample.
        """
        rows = [dict(row) for row in interval.rows(self.table.name)]
        elapsed_us = interval.seconds * 1e6
        for computed in self.cells:
            key, column, over = computed.key, computed.cell.column, computed.cell.over
            if key == column:
                continue
            values: Iterable[float | None]
            if computed.cell.total:
                values = (row.get(column) for row in total.rows(self.table.name))
            elif computed.unit == "percent":
                values = (percent(r.get(column), r.get(over) if over else elapsed_us) for r in rows)
            else:
                seconds = interval.seconds
                values = (ratio(r.get(column), r.get(over) if over else seconds) for r in rows)
            for row, value in zip(rows, values, strict=True):
                row[key] = value
        return _largest_first(rows, self._then)


# Their released names.
Listed = ComputedList
Worked = ComputedCell


def every_cell(table: Table) -> tuple[Cell, ...]:
    """Makes a cell for each column, titled after its name. A narrow screen drops the last first."""
    cells = []
    for rank, column in enumerate(table.columns):
        timed = column.unit == "microseconds"
        grows = column.kind in (Kind.COUNTER, Kind.DELTA)
        words = column.name.removesuffix("_us").replace("_", " ").capitalize()
        title = words.replace("Cpu", "CPU").replace(" io", " I/O") + "/s" * (grows and not timed)
        wide = column.unit == "text" or (grows and timed)
        cells.append(Cell(column.name, title, 10 * (column.unit == "text"), 14 * wide, rank))
    return tuple(cells)


def listed_sections(look: Look, tables: Iterable[Table], interval: Interval) -> Iterator[Section]:
    """Makes a report section of each table's first list.

    The rows are those at the end of the interval, and rates cover the whole of it.
    """
    listings = [each for page in look.pages for view in page.views for each in view.listings]
    firsts = {listing.table: listing for listing in reversed(listings)}
    for listed in (
        ComputedList(each, tables) for each in dict.fromkeys(listings) if each in firsts.values()
    ):
        if listed.momentary:
            continue
        rows = _largest_first(listed.rows(interval, interval), listed.order)
        fields = [Field(each.key, each.cell.title, each.unit) for each in listed.cells]
        kept = [{f.key: row.get(f.key) for f in fields} for row in rows[:_MOST_IN_REPORT]]
        note = f"The first {len(kept)} of {len(rows):,}." if len(rows) > len(kept) else ""
        yield Section(f"source.{listed.table.name}", listed.listing.title, fields, kept, note)


def _largest_first(rows: Iterable[Row], key: str) -> list[Row]:
    return sorted(rows, key=lambda row: (row.get(key) is not None, row.get(key)), reverse=True)


def _computed(cell: Cell, table: Table) -> ComputedCell:
    columns = {column.name: column for column in table.columns}
    column = columns[cell.column]
    name, unit, help = column.name, column.unit, column.help
    if cell.over:
        whole = columns[cell.over]
        how = "as a share of" if whole.unit == unit else "divided by"
        unit = "percent" if whole.unit == unit else unit
        return ComputedCell(cell, f"{name}_over_{whole.name}", unit, f"{help}, {how} {whole.name}")
    if column.kind not in (Kind.COUNTER, Kind.DELTA):
        return ComputedCell(cell, name, unit, help)
    if cell.total:
        return ComputedCell(
            cell, f"{name}_total", unit, f"{help}, since the statistics were restarted"
        )
    if unit == "microseconds":
        key = f"{name.removesuffix('_us')}_pct"
        return ComputedCell(cell, key, "percent", f"{help}, as a share of the interval")
    return ComputedCell(cell, f"{name}_per_s", unit, f"{help}, each second")
