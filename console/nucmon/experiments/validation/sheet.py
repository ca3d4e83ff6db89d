"""Reads a table as spreadsheets save it: any separator, titles above it, numbers of any locale."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.text import quoted

_MOST_BYTES = 1 << 20
_SEPARATORS = ",;\t|"
_BLANK = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null", "none")
_GROUPING = re.compile("(?<=[0-9])[ '_\N{RIGHT SINGLE QUOTATION MARK}](?=[0-9]{3})")
_NUMBER = {
    point: re.compile(
        rf"[-+]?([1-9][0-9]{{0,2}}([{comma}][0-9]{{3}})+|[0-9]*)([{point}][0-9]*)?(e[-+]?[0-9]+)?"
    )
    for point, comma in (".,", ",.")
}


@dataclass(frozen=True, slots=True)
class SheetRow:
    """A row of the table, keyed by heading. Empty cells are left out."""

    place: str
    cells: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Sheet:
    preamble: Sequence[str]  # the lines above the headings
    headings: Sequence[str]  # in lower case, with _ between words
    lines: Sequence[SheetRow]
    points: str  # the decimal marks that its numbers leave possible

    def number(self, heading: str, text: str) -> float:
        readings = {_read(text, point) for point in self.points} - {None}
        if len(readings) > 1:
            raise InputError(
                f"{heading}: {quoted(text)} could be a whole number or have decimals; "
                "write it without a thousands separator, or with another number of decimals"
            )
        if not readings or (number := readings.pop()) is None:
            raise InputError(f"{heading}: {quoted(text)} is not a number")
        return number


def read_sheet(path: Path, needed: str, numeric: Collection[str]) -> Sheet:
    """Read the table that starts at the first line with the heading `needed`."""
    texts = list(read_lines(path, "table of cases", _MOST_BYTES))
    try:
        start, separator, headings = _find_headings(path, texts, needed)
        lines = list(_lines(path, texts, start, separator, headings))
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}") from None
    numbers = [text for line in lines for name, text in line.cells.items() if name in numeric]
    readable = [text for text in numbers if any(_read(text, p) is not None for p in _NUMBER)]
    points = "".join(p for p in _NUMBER if all(_read(text, p) is not None for text in readable))
    if separator == "," and "." in points:
        points = "."
    return Sheet(texts[:start], headings, lines, points or ".,")


def _find_headings(path: Path, texts: Sequence[str], needed: str) -> tuple[int, str, list[str]]:
    for number, text in enumerate(texts):
        for separator in _SEPARATORS:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            headings = ["_".join(re.findall(r"[^\s_-]+", cell.lower())) for cell in cells]
            if needed in headings and len(headings) > 1:
                if twice := next((h for h in headings if h and headings.count(h) > 1), None):
                    raise InputError(f"{path}:{number + 1}: two columns are headed {twice}")
                return number, separator, headings
    raise InputError(f"{path} has no line of headings such as: id,commands,etr,{needed}")


def _lines(
    path: Path, texts: Sequence[str], start: int, separator: str, headings: Sequence[str]
) -> Iterator[SheetRow]:
    below = (f"{text}\n" for text in texts[start + 1 :])
    reader = csv.reader(below, delimiter=separator, skipinitialspace=True)
    for row in reader:
        place = f"{path}:{start + 1 + reader.line_num}"
        cells = [" ".join(cell.split()) for cell in row]
        if not any(cells) or cells[0].startswith("#") or _repeats(cells, headings):
            continue
        if any(cells[len(headings) :]):
            raise InputError(
                f"{place}: more cells than headings; put quotes round a cell that has a "
                f"{quoted(separator)} in it"
            )
        pairs = zip(headings, cells, strict=False)
        yield SheetRow(place, {name: cell for name, cell in pairs if cell.lower() not in _BLANK})


def _repeats(cells: Sequence[str], headings: Sequence[str]) -> bool:
    return [cell.lower() for cell in cells] == list(headings)


def _read(text: str, point: str) -> float | None:
    text = _GROUPING.sub("", text.lower().strip("<> %").replace("\N{MINUS SIGN}", "-"))
    if not _NUMBER[point].fullmatch(text):
        return None
    try:
        number = float(text.replace("," if point == "." else ".", "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


Line = SheetRow  # the released name
