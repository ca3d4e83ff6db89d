"""Lines of styled text, and ways to measure, cut and join them. Nothing here parses markup."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from nucmon.formats.text import clean

Click = Callable[[], object]


class Span(NamedTuple):
    """A stretch of text. Its ink is any number of a theme's names, separated by blanks."""

    text: str
    ink: str = ""
    click: Click | None = None


Line = list[Span]


def printable(text: str) -> str:
    """Text that cannot move the terminal's cursor or change its state."""
    return text if text.isprintable() else clean(text)


def width_of(line: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in line)


def fit(text: str, width: int, *, right: bool = False) -> str:
    """The text in exactly `width` cells, ending in an ellipsis if some of it is lost."""
    text = printable(text)
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def crop(line: Iterable[Span], start: int, end: int) -> Line:
    """The cells from `start` up to `end`."""
    kept, x = [], 0
    for span in line:
        size = cell_len(span.text)
        if start <= x and x + size <= end:
            kept.append(span)
        elif start < x + size and x < end:
            low, high = max(start - x, 0), min(end - x, size)
            skipped = len(set_cell_size(span.text, low))
            kept.append(span._replace(text=set_cell_size(span.text[skipped:], high - low)))
        x += size
    return kept


def pad(line: Line, width: int, ink: str = "") -> Line:
    """The line in exactly `width` cells."""
    spare = width - width_of(line)
    if spare < 0:
        return [*crop(line, 0, width - 1), Span("…", "dim")] if width > 0 else []
    return [*line, Span(" " * spare, ink)] if spare else line


def spread(left: Line, right: Line, width: int, ink: str = "") -> Line:
    """One part at each end of a line. The left one gives way."""
    return [*pad(left, max(width - width_of(right), 0), ink), *right]


def labelled(label: Span, value: Span, width: int) -> Line:
    """A label and its value at the two ends. The value is never cut."""
    return spread([label], [value._replace(text=f" {printable(value.text)}")], width)


def inked(line: Iterable[Span], ink: str) -> Line:
    """The line with one more ink over its own."""
    return [Span(span.text, f"{span.ink} {ink}", span.click) for span in line]


def wrap(text: str, width: int, ink: str = "") -> list[Line]:
    parts = textwrap.wrap(printable(text), max(width, 1), break_on_hyphens=False)
    return [[Span(part, ink)] for part in parts]


def hang(term: Span, indent: int, text: str, width: int) -> list[Line]:
    """A term with its explanation wrapped beside it, or below it if the term is too long."""
    body = [[Span(" " * indent), *line] for line in wrap(text, width - indent)]
    if cell_len(term.text) >= indent or not body:
        return [[term], *body]
    body[0][0] = term._replace(text=fit(term.text, indent))
    return body


def block(lines: Sequence[Line], width: int, height: int) -> list[Line]:
    """The lines as a rectangle of exactly this size."""
    blank = [Span(" " * width)]
    return [pad(line, width) for line in lines[:height]] + [blank] * (height - len(lines))


def beside(blocks: Iterable[Sequence[Line]]) -> list[Line]:
    """Rectangles of one height, from left to right."""
    return [[span for line in row for span in line] for row in zip(*blocks, strict=True)]


def divide(total: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers in proportion to the weights that add up to the total."""
    edges = [round(total * sum(weights[:n]) / sum(weights)) for n in range(1, len(weights) + 1)]
    return [high - low for low, high in zip([0, *edges], edges, strict=False)]
