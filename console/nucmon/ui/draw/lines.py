"""Lines of styled text, and ways to measure, cut and join them. Nothing here parses markup."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from nucmon.formats.text import clean

Click = Callable[[], object]


class Chunk(NamedTuple):
    """A piece of text in one style.

    Its ink is a list of a theme's style names, separated by blanks.
    """

    text: str
    ink: str = ""
    click: Click | None = None


Line = list[Chunk]


def printable(text: str) -> str:
    """Removes control characters, which could move the terminal's cursor or change its state."""
    return text if text.isprintable() else clean(text)


def width_of(line: Iterable[Chunk]) -> int:
    return cell_len("".join([chunk.text for chunk in line]))


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Pads or cuts the text to exactly `width` cells. Cut text ends in an ellipsis."""
    text = printable(text)
    spare = width - (len(text) if text.isascii() else cell_len(text))
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def crop(line: Iterable[Chunk], start: int, end: int) -> Line:
    """The cells from `start` up to `end`."""
    kept, x = [], 0
    for chunk in line:
        size = cell_len(chunk.text)
        if start <= x and x + size <= end:
            kept.append(chunk)
        elif start < x + size and x < end:
            low, high = max(start - x, 0), min(end - x, size)
            skipped = len(set_cell_size(chunk.text, low))
            kept.append(chunk._replace(text=set_cell_size(chunk.text[skipped:], high - low)))
        x += size
    return kept


def pad(line: Line, width: int, ink: str = "") -> Line:
    """Pads or cuts the line to exactly `width` cells."""
    spare = width - width_of(line)
    if spare < 0:
        return [*crop(line, 0, width - 1), Chunk("…", "dim")] if width > 0 else []
    return [*line, Chunk(" " * spare, ink)] if spare else line


def spread(left: Line, right: Line, width: int, ink: str = "") -> Line:
    """Puts one part at each end of a line. The left part is cut if they do not both fit."""
    return [*pad(left, max(width - width_of(right), 0), ink), *right]


def labelled(label: Chunk, value: Chunk, width: int) -> Line:
    """A label and its value at the two ends. The value is never cut."""
    return spread([label], [value._replace(text=f" {printable(value.text)}")], width)


def inked(line: Iterable[Chunk], ink: str) -> Line:
    """Adds a style to every chunk of the line."""
    return [Chunk(chunk.text, f"{chunk.ink} {ink}", chunk.click) for chunk in line]


def wrap(text: str, width: int, ink: str = "") -> list[Line]:
    parts = textwrap.wrap(printable(text), max(width, 1), break_on_hyphens=False)
    return [[Chunk(part, ink)] for part in parts]


def hang(term: Chunk, indent: int, text: str, width: int) -> list[Line]:
    """A term with its explanation wrapped beside it, or below it if the term is too long."""
    body = [[Chunk(" " * indent), *line] for line in wrap(text, width - indent)]
    if cell_len(term.text) >= indent or not body:
        return [[term], *body]
    body[0][0] = term._replace(text=fit(term.text, indent))
    return body


def block(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    """Pads or cuts the lines to a rectangle of exactly this size."""
    blank = [Chunk(" " * width)]
    return [pad(line, width) for line in lines[:height]] + [blank] * (height - len(lines))


def beside(blocks: Iterable[Sequence[Line]]) -> list[Line]:
    """Joins rectangles of the same height from left to right."""
    return [[chunk for line in row for chunk in line] for row in zip(*blocks, strict=True)]


def divide(total: int, weights: Sequence[float]) -> list[int]:
    """Splits the total into whole numbers in proportion to the weights."""
    edges = [round(total * sum(weights[:n]) / sum(weights)) for n in range(1, len(weights) + 1)]
    return [high - low for low, high in zip([0, *edges], edges, strict=False)]
