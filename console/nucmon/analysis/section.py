"""Holds a titled table, from which a report's text, JSON and HTML are all made."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len

from nucmon.formats.text import UNKNOWN, clean, format_amount, format_clock

_NOTE_WIDTH = 78


class Field(NamedTuple):
    """A column, with its key in JSON, its heading and its unit.

    If the unit is "of the row", each row gives its own under the key `unit`.
    """

    key: str
    label: str
    unit: str = "count"

    @property
    def numeric(self) -> bool:
        return self.unit != "text"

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
        yield from (f"  {line}" for line in align(rows, [f.numeric for f in self.fields]))
        if self.note:
            yield from (f"  {line}" for line in textwrap.wrap(self.note, _NOTE_WIDTH))


def align(rows: Sequence[Sequence[str]], to_right: Sequence[bool]) -> Iterator[str]:
    """Lays out rows of cells as lines. No cell is ever cut, wrapped or read as markup.

    Rich measures the cells, but its Table is not used: it is about 25 times slower, and the result
    of a query can have hundreds of thousands of cells.
    """
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return align_to(widths, rows, to_right)


def align_to(
    widths: Sequence[int], rows: Iterable[Sequence[str]], to_right: Sequence[bool]
) -> Iterator[str]:
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, to_right, strict=True)
        yield "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip()
