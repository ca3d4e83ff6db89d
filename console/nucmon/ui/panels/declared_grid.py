"""Builds a list from a `RowList` that a source has declared."""

from collections.abc import Iterable
from functools import partial

from nucmon.analysis.listed import ComputedCell, ComputedList
from nucmon.formats.text import format_amount, format_number
from nucmon.metrics.schema import Kind, Row, Table
from nucmon.source.look import RowList
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, Ink, gauge, share, state_ink, words
from nucmon.ui.panels.grid import Grid

_NUMBER_WIDTH = 7
_TEXT_WIDTH = 10


def declared_grid(listing: RowList, tables: Iterable[Table], room: int | None = None) -> Grid:
    listed = ComputedList(listing, tables)

    def rows(frame: Frame) -> list[Row]:
        return listed.rows(frame.latest if listed.momentary else frame.interval, frame.total)

    grid = Grid(
        listing.title,
        rows,
        [_column(computed) for computed in listed.cells],
        table=listing.table,
        identity=listed.table.names(Kind.KEY),
        order=listed.order,
        empty=listing.empty,
        room=room,
    )
    grid.follows = bool(grid.identity)
    return grid


def _column(computed: ComputedCell) -> GridColumn:
    cell, key, help = computed.cell, computed.key, computed.help
    if computed.unit == "text":
        width = max(cell.width or _TEXT_WIDTH, len(cell.title) + 1)
        return words(cell.title, key, width, help, rank=cell.rank, grow=cell.grow, ink=_ink(key))
    if computed.unit == "percent":
        kind = gauge if cell.grow else share
        return kind(cell.title, key, help, rank=cell.rank, grow=cell.grow)
    # A count is shortened to fit, and an id can be filtered on.
    shows = {"count": format_number, "id": str}
    show = shows.get(computed.unit) or partial(format_amount, unit=computed.unit)
    width = max(cell.width or _NUMBER_WIDTH, len(cell.title) + 1)
    return GridColumn(cell.title, key, width, show, help, cell.rank)  # type: ignore[arg-type]


def _ink(key: str) -> Ink | None:
    if key == "name":
        return lambda name: "flush" if name.startswith("CFINT") else ""
    return state_ink if key == "state" else None
