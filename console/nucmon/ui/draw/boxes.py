"""Draws borders around lines of text, and lays windows over a screen."""

from collections.abc import Sequence

from nucmon.ui.draw.lines import Chunk, Line, block, crop, pad, width_of

MARGIN = 4
"""The number of cells in each line that a box uses for its border and padding."""


def box(
    lines: Sequence[Line],
    width: int,
    height: int,
    *,
    title: Line,
    note: Sequence[Chunk] = (),
    foot: Sequence[Chunk] = (),
    ink: str = "border",
) -> list[Line]:
    """Draws a box of exactly this size, with a title and a note on top and a footer below."""
    if width < MARGIN or height < 2:
        return block([], width, height)
    left, right = Chunk("│ ", ink), Chunk(" │", ink)
    return [
        _edge("╭╮", title, list(note), width, ink),
        *([left, *line, right] for line in block(lines, width - MARGIN, height - 2)),
        _edge("╰╯", [], list(foot), width, ink),
    ]


def _edge(corners: str, left: Line, right: Line, width: int, ink: str) -> Line:
    room = width - MARGIN
    left, right = ([Chunk(" "), *part, Chunk(" ")] if part else [] for part in (left, right))
    if width_of(left) + width_of(right) > room:
        right = []
    if width_of(left) > room:
        left = pad(left, room)
    rule = Chunk("─" * (room - width_of(left) - width_of(right)), ink)
    return [Chunk(corners[0] + "─", ink), *left, rule, *right, Chunk("─" + corners[1], ink)]


def lay_over(screen: Sequence[Line], window: Sequence[Line], width: int) -> list[Line]:
    """Centres the window on the screen. The screen behind it is dimmed and ignores clicks."""
    lines = [[Chunk("".join(chunk.text for chunk in line), "faint")] for line in screen]
    top = max(len(screen) - len(window), 0) // 2
    for y, line in enumerate(window[: len(screen)], top):
        size = width_of(line)
        x = (width - size) // 2
        lines[y] = [*crop(lines[y], 0, x), *line, *crop(lines[y], x + size, width)]
    return lines
