"""Writes out one row of a list, with every column and its meaning."""

from nucmon.metrics.schema import Row
from nucmon.ui.draw.graphs import bar
from nucmon.ui.draw.lines import Chunk, Line, fit, hang, width_of, wrap
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn
from nucmon.ui.panels.grid import Grid
from nucmon.ui.windows.window import Write

_TITLE_WIDTH, _VALUE_WIDTH, _BAR_WIDTH = 11, 11, 10


def details(grid: Grid, opened: Row) -> Write:
    """If the list identifies its rows, the lines follow the row from sample to sample."""
    identity = [(key, opened.get(key)) for key in grid.identity]

    def write(frame: Frame, width: int) -> list[Line]:
        rows = grid.source(frame) if identity else [opened]
        row = next((r for r in rows if all(r.get(key) == was for key, was in identity)), None)
        if row is None:
            return [[Chunk("This row is not in the present sample.", "dim")]]
        pairs = zip(grid.offered(frame, grid.details), grid.glossary(frame), strict=True)
        return [
            line
            for column, (_, meaning) in pairs
            if column.key not in grid.identity
            for line in _field(column, row, meaning, width)
        ]

    return write


def _field(column: GridColumn, row: Row, meaning: str, width: int) -> list[Line]:
    title, text, value = (
        Chunk(fit(column.title, _TITLE_WIDTH)),
        column.text(row),
        row.get(column.key),
    )
    if len(text) > _VALUE_WIDTH:
        return hang(title, _TITLE_WIDTH + 1, text, width)
    left = [title, Chunk(fit(text, _VALUE_WIDTH, right=True), "strong"), Chunk("  ")]
    if column.gauge:
        ink = column.ink(value) if column.ink and value else ""
        left += [*bar(value, _BAR_WIDTH, ink or "accent"), Chunk(" ")]
    indent = width_of(left)
    first, *rest = wrap(meaning, width - indent, "dim") or [[]]
    return [[*left, *first], *([Chunk(" " * indent), *line] for line in rest)]
