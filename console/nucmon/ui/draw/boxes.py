"""Frames around lines, and windows laid over them."""

from collections.abc import Sequence

from nucmon.ui.draw.lines import Line, Span, block, crop, pad, width_of

MARGIN = 4
"""The cells of each line that a box takes for itself."""


def box(
    lines: Sequence[Line],
    width: int,
    height: int,
    *,
    title: Line,
    note: Sequence[Span] = (),
    foot: Sequence[Span] = (),
    ink: str = "border",
) -> list[Line]:
    """A frame of exactly this size, with a title and a note above and a foot at the lower right."""
    if width < MARGIN or height < 2:
        return block([], width, height)
    left, right = Span("│ ", ink), Span(" │", ink)
    return [
        _edge("╭╮", title, list(note), width, ink),
        *([left, *line, right] for line in block(lines, width - MARGIN, height - 2)),
        _edge("╰╯", [], list(foot), width, ink),
    ]


def _edge(corners: str, left: Line, right: Line, width: int, ink: str) -> Line:
    room = width - MARGIN
    left, right = ([Span(" "), *part, Span(" ")] if part else [] for part in (left, right))
    if width_of(left) + width_of(right) > room:
        right = []
    if width_of(left) > room:
        left = pad(left, room)
    rule = Span("─" * (room - width_of(left) - width_of(right)), ink)
    return [Span(corners[0] + "─", ink), *left, rule, *right, Span("─" + corners[1], ink)]


def lay_over(screen: Sequence[Line], window: Sequence[Line], width: int) -> list[Line]:
    """The window in the middle of the screen, which fades and stops answering the mouse."""
    lines = [[Span("".join(span.text for span in line), "faint")] for line in screen]
    top = max(len(screen) - len(window), 0) // 2
    for y, line in enumerate(window[: len(screen)], top):
        size = width_of(line)
        x = (width - size) // 2
        lines[y] = [*crop(lines[y], 0, x), *line, *crop(lines[y], x + size, width)]
    return lines
