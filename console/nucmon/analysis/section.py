"""A titled table of a report. Text, JSON and HTML are all made from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len

from nucmon.formats.text import UNKNOWN, clean, format_amount, format_clock


class Field(NamedTuple):
    """A column: its key in JSON, its heading, and its unit. A row can name the unit instead."""

    key: str
    label: str
    unit: str = "count"

    def format(self, row: Mapping[str, Any]) -> str:
        value = row.get(self.key)
        if value is None:
            return UNKNOWN
        if isinstance(value, str):
            return clean(value)
        if self.unit == "clock":
            return format_clock(value)
        return format_amount(value, row["unit"] if self.unit == "of the row" else self.unit)


@dataclass(frozen=True, slots=True)
class Section:
    key: str
    title: str
    fields: Sequence[Field]
    rows: Sequence[Mapping[str, Any]]
    note: str = ""

    def cells(self) -> list[list[str]]:
        return [[field.format(row) for field in self.fields] for row in self.rows]

    def lines(self) -> Iterator[str]:
        yield clean(self.title)
        headings = [clean(field.label) for field in self.fields]
        rows = [headings, *self.cells()] if any(headings) and self.rows else self.cells()
        yield from (f"  {line}" for line in align(rows, [f.unit != "text" for f in self.fields]))
        if self.note:
            yield f"  {self.note}"


def align(rows: Sequence[Sequence[str]], to_right: Sequence[bool]) -> Iterator[str]:
    """Rows of cells as lines, with each column as wide as its widest."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, to_right, strict=True)
        yield "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip()
