"""The columns of a list: what each shows and means, and how many of them fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nucmon.metrics.schema import Row
from nucmon.text import UNKNOWN, format_compact, format_number, format_percent
from nucmon.ui.draw.graphs import bar
from nucmon.ui.draw.lines import Line, Span, divide, fit

Show = Callable[[Any], str]
Ink = Callable[[Any], str]

_WIDEST_GAP = 4
_STATE_INKS = {
    **{state: state for state in ("cpu", "read", "hold", "log", "flush", "queued")},
    **dict.fromkeys(("idle", "ended"), "dim"),
    **dict.fromkeys(("full", "cancelled"), "error"),
    "active": "good",
    "ending": "warning",
}


def state_ink(state: str) -> str:
    return _STATE_INKS.get(state, "")


def load_ink(pct: float) -> str:
    return "error" if pct >= 95 else "warning" if pct >= 80 else ""


def any_ink(amount: float) -> str:
    """For what should not happen at all."""
    return "error" if amount else ""


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    key: str
    width: int
    show: Show | None = format_number  # None for text, which stands on the left
    help: str = ""  # what the source declares for the key, unless this says otherwise
    rank: int = 0  # the highest ranks are left out first when the list is narrow
    ink: Ink | None = None
    grow: int = 0  # the cells that it can use beyond its width
    gauge: bool = False  # a bar stands before the number
    peak: str = ""  # the key of the bar's high-water mark

    def text(self, row: Row) -> str:
        value = row.get(self.key)
        if value is None:
            return UNKNOWN
        return self.show(value) if self.show else str(value)

    def heading(self, arrow: str) -> str:
        title = arrow + self.title if self.show else self.title + arrow
        return fit(title, self.width, right=self.show is not None)

    def cell(self, row: Row) -> Line:
        value, text = row.get(self.key), self.text(row)
        ink = "dim" if not value else self.ink(value) if self.ink else ""
        if self.gauge:
            gauge = bar(value, self.width - 7, ink or "accent", row.get(self.peak))
            return [*gauge, Span(fit(text, min(self.width, 7), right=True), ink)]
        if len(text) > self.width and self.show is format_number:
            text = format_compact(value)
        return [Span(fit(text, self.width, right=self.show is not None), ink)]


def words(title: str, key: str, width: int, help: str = "", **more: Any) -> Column:
    return Column(title, key, width, None, help, **more)


def share(title: str, key: str, help: str, **more: Any) -> Column:
    return Column(title, key, max(len(title) + 1, 6), format_percent, help, **more)


def gauge(title: str, key: str, help: str, **more: Any) -> Column:
    return replace(share(title, key, help, **{"grow": 40, **more}), gauge=True)


def arrange(columns: Sequence[Column], width: int) -> tuple[list[Column], int]:
    """The columns that fit, each at the width that it gets, and the gap between them."""
    kept = list(columns)
    while (spare := width + 1 - sum(c.width + 1 for c in kept)) < 0 and len(kept) > 1:
        kept.remove(max(reversed(kept), key=lambda column: column.rank))
    gaps, wanted = max(len(kept) - 1, 1), sum(column.grow for column in kept)
    gap = max(min(1 + (spare - wanted) // gaps, _WIDEST_GAP), 2 if spare >= 2 * gaps else 1)
    given = min(max(spare - (gap - 1) * gaps, 0), wanted)
    extras = divide(given, [column.grow for column in kept]) if given else [0] * len(kept)
    return [replace(c, width=c.width + more) for c, more in zip(kept, extras, strict=True)], gap
