"""A list that can be sorted, filtered and chosen from. Only the rows in sight are drawn."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from operator import itemgetter

from nucmon.metrics.schema import Row
from nucmon.metrics.tables import STANDARD
from nucmon.ui.draw.lines import Chunk, Line, inked, pad, width_of
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.columns import GridColumn, arrange
from nucmon.ui.panels.panel import NOT_MEASURED, Glossary, Panel


class Subject(Enum):
    """What the rows of a list stand for. Its value is the key that identifies one."""

    USER = "user"
    FILE = "file"
    PROGRAM = "program"


class Grid(Panel):
    def __init__(
        self,
        title: str,
        rows: Callable[[Frame], Sequence[Row]],
        columns: Sequence[GridColumn],
        *,
        table: str = "",
        identity: Sequence[str] = (),
        order: str = "",
        empty: str = "None",
        room: int | None = None,
        stretches: bool = False,
        subject: Subject | None = None,
    ) -> None:
        """Makes a list of the rows that `rows(frame)` returns.

        `table` supplies the help for columns that have none. `identity` names the keys that
        identify a row, and `order` is the first sort key. With `room`, the list always asks for
        that many rows, so the layout stays still when rows come and go.
        """
        super().__init__(title)
        self.source = rows
        self.columns = self.details = columns  # shown in the list, and in an opened row
        self.identity = identity
        self.subject = subject  # what opening a row shows, besides its columns
        self.stretches = stretches
        self.filter = ""
        self.remark = ""
        self.chosen = 0
        self.follows = False  # the choice stays with its row when the order changes
        self.page_rows = 1
        self.clicked: Callable[[Grid, int], None] = Grid.choose
        self.table = table
        self.also: Sequence[str] = ()  # other tables that it takes rows from
        self._order = order
        self._descending = True
        self._empty = empty
        self._room = room
        self._top = 0
        self._in_sight = columns
        self._made_for: object = None
        self._rows: Sequence[Row] = ()

    def rows(self, frame: Frame) -> Sequence[Row]:
        wanted = (frame, self.source, self.filter, self._order, self._descending)
        if wanted != self._made_for:
            # The top row is not followed, so an untouched list keeps showing its busiest rows.
            held = (
                self._rows[self.chosen]
                if self.follows and 0 < self.chosen < len(self._rows)
                else {}
            )
            self._made_for, self._rows = wanted, self._sorted(self._filtered(self.source(frame)))
            if held:
                key = itemgetter(*self.identity)
                found = (at for at, row in enumerate(self._rows) if key(row) == key(held))
                self.chosen = next(found, self.chosen)
        return self._rows

    def chosen_row(self, frame: Frame) -> Row | None:
        rows = self.rows(frame)
        return rows[min(self.chosen, len(rows) - 1)] if rows else None

    def choose(self, index: int) -> None:
        self.chosen = min(max(index, 0), max(len(self._rows) - 1, 0))

    def move(self, rows: int) -> None:
        self.choose(self.chosen + rows)

    def sort_by(self, column: GridColumn) -> None:
        """Sorts numbers from the largest and words from A. A second call reverses the order."""
        again = column.key == self._order
        self._descending = not self._descending if again else column.show is not None
        self._order, self.chosen = column.key, 0

    def sort_by_next(self, steps: int) -> None:
        keys = [column.key for column in self._in_sight]
        at = keys.index(self._order) + steps if self._order in keys else min(steps, 0)
        self.sort_by(self._in_sight[at % len(keys)])

    def reverse(self) -> None:
        self._descending, self.chosen = not self._descending, 0

    def is_offered(self, offer: Offer) -> bool:
        return not self.table or any(table in offer.tables for table in (self.table, *self.also))

    def offered(self, frame: Frame, columns: Sequence[GridColumn]) -> list[GridColumn]:
        """Returns the columns without those that the source does not measure."""
        lacks = frame.track.offer.lacks_column
        return [c for c in columns if not lacks(self.table, c.needs or c.key)] or [*columns]

    def need(self, frame: Frame, width: int) -> int:
        return 1 + (self._room or max(len(self.rows(frame)), 1))

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        rows = self.rows(frame)
        self.page_rows = max(height - 1, 1)
        self.choose(self.chosen)
        top = min(max(self._top, self.chosen - self.page_rows + 1), self.chosen)
        self._top = max(min(top, len(rows) - self.page_rows), 0)
        visible = rows[self._top : self._top + self.page_rows]
        columns = [column.widened_for(visible) for column in self.offered(frame, self.columns)]
        placed = arrange(columns, width - 2)
        self._in_sight = [column for _, column in placed]
        lines = [self._headings(placed)]
        for index, row in enumerate(visible, self._top):
            lines.append(self._line(row, index, placed, width))
        if not rows:
            lines.append([Chunk(f"  {self._why_empty(frame)}", "dim")])
        return lines

    def note(self, frame: Frame) -> Line:
        remark = [Chunk(self.remark, "dim")] if self.remark else []
        return [Chunk(f"/{self.filter}  ", "warning"), *remark] if self.filter else remark

    def foot(self, frame: Frame) -> Line:
        count, end = len(self._rows), self._top + self.page_rows
        if count <= self.page_rows:
            return []
        place = f"{self._top + 1:,}-{end:,} of {count:,}  "
        return [Chunk(place, "dim"), Chunk("More..." if end < count else "Bottom", "strong")]

    def glossary(self, frame: Frame) -> Glossary:
        tables = (t for t in (*STANDARD, *frame.description.tables) if t.name == self.table)
        declared = {column.name: column.help for table in tables for column in table.columns}
        return [
            (c.title, c.help or declared.get(c.key, "")) for c in self.offered(frame, self.details)
        ]

    def _why_empty(self, frame: Frame) -> str:
        if self.table and all(table.name != self.table for table in frame.description.tables):
            return NOT_MEASURED.capitalize()
        return "No row matches" if self.filter else self._empty

    def _filtered(self, rows: Sequence[Row]) -> Sequence[Row]:
        if not (terms := self.filter.casefold().split()):
            return rows
        keys = [c.key for c in self.details if c.show in (None, str)]
        texts = (" ".join([str(row.get(key) or "") for key in keys]).casefold() for row in rows)
        pairs = zip(rows, texts, strict=True)
        return [row for row, text in pairs if all(term in text for term in terms)]

    def _sorted(self, rows: Sequence[Row]) -> Sequence[Row]:
        if not (key := self._order):
            return rows if self._descending else rows[::-1]
        known = [row for row in rows if row.get(key) is not None]
        known.sort(key=itemgetter(key), reverse=self._descending)
        return known + [row for row in rows if row.get(key) is None]

    def _headings(self, placed: Sequence[tuple[int, GridColumn]]) -> Line:
        line = []
        for gap, column in placed:
            arrow = "" if column.key != self._order else "▼" if self._descending else "▲"
            text = " " * (gap or 2) + column.heading(arrow)
            line.append(Chunk(text, "strong" if arrow else "dim", partial(self.sort_by, column)))
        return line

    def _line(
        self, row: Row, index: int, placed: Sequence[tuple[int, GridColumn]], width: int
    ) -> Line:
        chosen = self.focused and index == self.chosen
        click = partial(self.clicked, self, index)
        # Neighbours in one ink are joined here, because every later step costs by the chunk.
        line, text, ink = [], "► " if chosen else "  ", "accent"
        for gap, column in placed:
            text += " " * gap
            for chunk in column.cell(row):
                if chunk.ink != ink:
                    line.append(Chunk(text, ink, click))
                    text, ink = "", chunk.ink
                text += chunk.text
        line.append(Chunk(text, ink, click))
        if width_of(line) != width:
            line = [Chunk(chunk.text, chunk.ink, click) for chunk in pad(line, width)]
        return inked(line, "selected") if chosen else line
