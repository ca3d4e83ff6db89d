"""Defines the columns of a list, and chooses those that fit the width."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from nucmon.formats.text import UNKNOWN, format_compact, format_number, format_percent
from nucmon.metrics.schema import Row
from nucmon.ui.draw.graphs import bar
from nucmon.ui.draw.lines import Chunk, Line, divide, fit, pad

Show = Callable[[Any], str]
Ink = Callable[[Any], str]

_WIDEST_GAP = 4
_PERCENT_WIDTH = 6
_SHORTEST_BAR = 4
_IDS = re.compile(r"\d+( \d+)*( \.\.\.)?")  # one or more users or processes
_STATE_INKS = {
    **{state: state for state in ("cpu", "read", "hold", "log", "flush", "queued")},
    **dict.fromkeys(("idle", "ended", "sleeping"), "dim"),
    **dict.fromkeys(("full", "cancelled"), "error"),
    "active": "good",
    "running": "good",
    **dict.fromkeys(("ending", "held", "disk wait", "idle in xact", "blocked"), "warning"),
}


def state_ink(state: str) -> str:
    return _STATE_INKS.get(state, "")


def load_ink(pct: float) -> str:
    return "error" if pct >= 95 else "warning" if pct >= 80 else ""


def any_ink(amount: float) -> str:
    """Marks any amount above zero as an error."""
    return "error" if amount else ""


@dataclass(frozen=True, slots=True)
class GridColumn:
    title: str
    key: str
    width: int
    show: Show | None = format_number  # formats a number; None for left-aligned text
    help: str = ""  # if empty, the help that the source declares is used
    rank: int = 0  # the highest ranks are left out first when the list is narrow
    ink: Ink | None = None
    ink_by: str = ""  # the key whose value chooses the ink, if not its own
    grow: int = 0  # extra width to use if there is room
    gauge: bool = False  # draw a bar after the number
    peak: str = ""  # the key of the bar's high-water mark
    needs: str = ""  # the table's column that the value is worked out from, if that is not `key`

    def text(self, row: Row) -> str:
        value = row.get(self.key)
        if value is None:
            return UNKNOWN
        return self.show(value) if self.show else str(value)

    def widened_for(self, rows: Sequence[Row]) -> "GridColumn":
        """Returns the column at a width that cuts no id in these rows, such as a user number."""
        if self.show not in (None, str):
            return self
        width, key = self.width, self.key
        for text in [str(row.get(key)) for row in rows]:
            if len(text) > width and _IDS.fullmatch(text):
                first, _, more = text.partition(" ")
                width = max(width, len(first) + len(" …") * bool(more))
        return replace(self, width=width) if width > self.width else self

    def heading(self, arrow: str) -> str:
        if self.show is None:
            return fit(self.title + arrow, self.width)
        return fit(fit(arrow + self.title, self._number_width, right=True), self.width)

    def cell(self, row: Row) -> Line:
        value, text, width = row.get(self.key), self.text(row), self._number_width
        if len(text) > width:
            text = self._shortened(value, text)
        judged = row.get(self.ink_by) if self.ink_by else value
        ink = "dim" if not value else self.ink(judged) if self.ink and judged else ""
        cell = [Chunk(fit(text, width, right=self.show is not None), ink)]
        room = self.width - width - 1
        if room >= _SHORTEST_BAR:
            return [*cell, Chunk(" ", ink), *bar(value, room, ink or "accent", row.get(self.peak))]
        return cell if room < 0 else pad(cell, self.width)

    def _shortened(self, value: Any, text: str) -> str:
        if self.show is format_percent:
            return f"{value:.0f}%"
        if len(text) <= self.width:
            return text
        if self.show is format_number:
            return format_compact(value)
        return text[: self.width - 1].rpartition(" ")[0] + " …" if _IDS.fullmatch(text) else text

    @property
    def _number_width(self) -> int:
        return (
            min(max(len(self.title) + 1, _PERCENT_WIDTH), self.width) if self.gauge else self.width
        )


def words(title: str, key: str, width: int, help: str = "", **more: Any) -> GridColumn:
    return GridColumn(title, key, width, None, help, **more)


def share(title: str, key: str, help: str, **more: Any) -> GridColumn:
    return GridColumn(title, key, max(len(title) + 1, _PERCENT_WIDTH), format_percent, help, **more)


def gauge(title: str, key: str, help: str, **more: Any) -> GridColumn:
    return replace(share(title, key, help, **{"grow": 40, **more}), gauge=True)


def arrange(columns: Sequence[GridColumn], width: int) -> list[tuple[int, GridColumn]]:
    """Returns the columns that fit, at their final widths, each with the gap before it."""
    kept = list(columns)
    while (spare := width - sum(c.width for c in kept) - sum(_gaps(kept))) < 0 and len(kept) > 1:
        kept.remove(max(reversed(kept), key=lambda column: column.rank))
    count, wanted = max(len(kept) - 1, 1), sum(column.grow for column in kept)
    # Spare room goes to a quarter of the wanted growth, then to one more cell in each gap, then to
    # the rest of the growth, and last to still wider gaps.
    wider = max((spare - wanted) // count, int(spare - wanted // 4 >= count))
    wider = min(wider, _WIDEST_GAP - 1)
    given = min(max(spare - wider * count, 0), wanted)
    extras = divide(given, [column.grow for column in kept]) if given else [0] * len(kept)
    return [
        (gap and gap + wider, replace(column, width=column.width + extra) if extra else column)
        for gap, column, extra in zip(_gaps(kept), kept, extras, strict=True)
    ]


def _gaps(columns: Sequence[GridColumn]) -> list[int]:
    """Returns the gaps. Left-aligned text after a right-aligned number needs a wider one."""
    return [0, *(2 if a.show and not b.show else 1 for a, b in pairwise(columns))]
