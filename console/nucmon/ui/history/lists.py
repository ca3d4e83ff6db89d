"""The console's list, for rows that belong to no run."""

from collections.abc import Sequence
from typing import cast

from nucmon.metrics.schema import Row
from nucmon.ui.draw.lines import Line
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn
from nucmon.ui.panels.grid import Grid
from nucmon.ui.panels.panel import Glossary

NO_FRAME = cast(Frame, None)
"""Panels and windows hand a frame on to whatever makes their content. Here nothing looks at it."""


class FixedList(Grid):
    def __init__(
        self, title: str, rows: Sequence[Row], columns: Sequence[GridColumn], empty: str = "None"
    ) -> None:
        """A column that is unknown in every row is left out."""
        known = [c for c in columns if any(row.get(c.key) is not None for row in rows)]
        super().__init__(title, lambda _: rows, known or columns, empty=empty)
        self.focused = True
        self.count = len(rows)

    @property
    def row(self) -> Row | None:
        return self.chosen_row(NO_FRAME)

    def lines(self, width: int, height: int) -> list[Line]:
        return self.draw(NO_FRAME, width, height)

    def offered(self, frame: Frame, columns: Sequence[GridColumn]) -> list[GridColumn]:
        return list(columns)

    def glossary(self, frame: Frame) -> Glossary:
        return [(column.title, column.help) for column in self.columns if column.help]
