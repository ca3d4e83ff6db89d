"""Checks the figures, look and row actions in a source's description.

A description comes from a plugin or from somebody's recording, and screens and SQL rely on it.
"""

import re
from collections.abc import Collection, Iterable

from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.own_figures import figures_of
from nucmon.metrics.schema import ELAPSED, OwnFigure, Table
from nucmon.source import Description
from nucmon.source.look import Look, RowList

_MOST_IN_HEADLINE = 6
_WIDEST_CELL = 1000
_FIGURE_NAME = re.compile(r"[a-z][a-z0-9_]{0,62}")
# SQL, summaries and expressions use these names beside those of the figures.
_RESERVED_NAMES = (
    "t",
    "sample",
    "modelled",
    "name",
    "source",
    "start_s",
    "end_s",
    "settings",
    "alerts",
)


def check_description(description: Description) -> None:
    """Raises ValueError, with a clause such as "its figure x is ...", for the first mistake."""
    tables = {table.name: table for table in description.tables}
    for table in description.tables:
        for figure in table.figures:
            _check_figure(figure, table)
    for operation in description.operations:
        if action := operation.on_row:
            place = f"operation {operation.name}"
            for name in (action.table, *action.also):
                _check_declared(place, "table", [name], tables)
                _check_declared(place, "column", [action.column], _columns(tables[name]))
    if description.look:
        _check_look(description.look, tables)


def _check_figure(figure: OwnFigure, table: Table) -> None:
    place = f"figure {figure.name}"
    if table.name != "system":
        raise ValueError(f"its {place} is not on the table system")
    if not _FIGURE_NAME.fullmatch(figure.name) or figure.name in _RESERVED_NAMES:
        raise ValueError(f"its {place} needs another name, of small letters, digits and _")
    if figure.better not in ("", "higher", "lower") or not 0 < figure.scale < 1e18:
        raise ValueError(f"its {place} has a wrong `better` or `scale`")
    if figure.of or figure.name not in FIGURES:
        _check_declared(place, "number", [figure.of], _numeric_columns(table))
        _check_declared(place, "number", [figure.over], {"", ELAPSED, *_numeric_columns(table)})


def _check_look(look: Look, tables: dict[str, Table]) -> None:
    figures = figures_of(tables.values())
    if not 0 < len(look.headline) <= _MOST_IN_HEADLINE:
        raise ValueError(f"its headline must have 1 to {_MOST_IN_HEADLINE} figures")
    _check_declared("headline", "figure", look.headline, figures)
    for page in look.pages:
        place = f"page {page.name}"
        if not page.views or not all(v.listings or v.charts or v.readings for v in page.views):
            raise ValueError(f"its {place} has a view with nothing in it")
        for view in page.views:
            for group in (*view.charts, *view.readings):
                _check_declared(place, "figure", group.figures or [""], figures)
            for listing in view.listings:
                _check_declared(place, "table", [listing.table], tables)
                _check_row_list(place, listing, tables[listing.table])


def _check_row_list(place: str, listing: RowList, table: Table) -> None:
    if not table.columns:
        raise ValueError(f"its {place} lists a table with no columns")
    for cell in listing.cells:
        _check_declared(place, "column", [cell.column], _columns(table))
        if cell.over:
            _check_declared(place, "number", [cell.column, cell.over], _numeric_columns(table))
        if not (0 <= cell.width <= _WIDEST_CELL and 0 <= cell.grow <= _WIDEST_CELL):
            raise ValueError(f"its {place} has a cell of an impossible width")
    if listing.cells:
        _check_declared(
            place,
            "cell",
            [listing.order, listing.then],
            {"", *(cell.title for cell in listing.cells)},
        )


def _check_declared(place: str, what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"its {place} names the {what} {name!r}, which is not declared")


def _columns(table: Table) -> set[str]:
    return {column.name for column in table.columns}


def _numeric_columns(table: Table) -> set[str]:
    return {column.name for column in table.columns if column.unit != "text"}
