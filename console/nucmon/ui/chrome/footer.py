"""The timeline bar and the key bar."""

from collections.abc import Callable, Iterable
from functools import partial

from nucmon.formats.text import format_clock
from nucmon.ui.draw.lines import Line, Span, inked, spread, width_of
from nucmon.ui.keys import BINDINGS, Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.panels.plot import MARK_SIGNS


def timeline_bar(cursor: Cursor, width: int, *, ended: bool) -> Line:
    """The whole run with its marks. A click jumps there."""
    track, now_t = cursor.track, cursor.frame.t
    left = [Span(" "), _mode(cursor, ended), Span(f" {format_clock(now_t)} ", "strong")]
    right = [Span(f" {format_clock(track.end_t)} ", "dim")]
    cells = width - width_of([*left, *right])
    if cells < 2:
        return left

    def cell(t: float) -> int:
        return min(round(t / track.end_t * (cells - 1)), cells - 1) if track.end_t > 0 else 0

    here = cell(now_t)
    past = "faint" if cursor.following else "accent"
    signs = [("━", past)] * (here + 1) + [("─", "faint")] * (cells - here - 1)
    for mark in sorted(track.journal.marks(), key=lambda mark: mark.kind != "alert"):
        signs[max(cell(mark.t), 0)] = MARK_SIGNS[mark.kind]
    if not cursor.following:
        signs[here] = ("█", "strong")
    times = (track.end_t * x / (cells - 1) for x in range(cells))
    bar = (Span(*sign, partial(cursor.jump, t)) for sign, t in zip(signs, times, strict=True))
    return [*left, *bar, *right]


def _mode(cursor: Cursor, ended: bool) -> Span:
    speed = f"{cursor.speed:g}x"
    if cursor.following:
        text, ink = ("ENDED", "error") if ended else ("LIVE", "good")
    elif cursor.playing:
        text, ink = f"PLAY {speed}", "title"
    else:
        text, ink = "PAUSED" if cursor.speed == 1 else f"PAUSED {speed}", "warning"
    return Span(f" {text} ", f"{ink} reverse", cursor.toggle_pause)


def key_hints(keymap: Keymap, ids: Iterable[str], act: Callable[[str], object], width: int) -> Line:
    """As many of these bindings as fit, in IBM's manner. A pair shares its second's label."""
    line: Line = []
    for entry in ids:
        group = entry.split()
        hint = [Span(f" {keymap.name(id)}", "accent", partial(act, id)) for id in group]
        hint.append(Span(f"={BINDINGS[group[-1]].label} ", "dim", hint[-1].click))
        if keymap.name(group[-1]) and width_of([*line, *hint]) <= width:
            line += hint
    return line


def key_bar(hints: Callable[[int], Line], place: tuple[int, int], width: int) -> Line:
    view = [Span("View {} of {} ".format(*place), "dim")] if place[1] > 1 else []
    return inked(spread(hints(width - width_of(view)), view, width), "band")
