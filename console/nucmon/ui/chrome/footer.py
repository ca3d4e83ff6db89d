"""The timeline bar and the key bar."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from nucmon.formats.text import format_clock
from nucmon.ui.draw.lines import Chunk, Line, inked, spread, width_of
from nucmon.ui.keys import Action, Keymap
from nucmon.ui.model.cursor import Cursor
from nucmon.ui.panels.time_axis import MARK_SIGNS


def timeline_bar(cursor: Cursor, width: int, *, ended: bool) -> Line:
    """Draws the whole run as a bar with its marks. A click jumps to that time."""
    track, now_t = cursor.track, cursor.frame.t
    left = [Chunk(" "), _mode(cursor, ended), Chunk(f" {format_clock(now_t)} ", "strong")]
    right = [Chunk(f" {format_clock(track.end_t)} ", "dim")]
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
    return [*left, *_bar(cursor, tuple(signs)), *right]


@lru_cache(1)
def _bar(cursor: Cursor, signs: tuple[tuple[str, str], ...]) -> Line:
    """Gives each cell its click. A live console draws the same bar again and again."""

    def jump(x: int) -> None:
        cursor.jump(cursor.track.end_t * x / (len(signs) - 1))

    return [Chunk(*sign, partial(jump, x)) for x, sign in enumerate(signs)]


def _mode(cursor: Cursor, ended: bool) -> Chunk:
    speed = f"{cursor.speed:g}x"
    if cursor.following:
        text, ink = ("ENDED", "error") if ended else ("LIVE", "good")
    elif cursor.playing:
        text, ink = f"PLAY {speed}", "title"
    else:
        text, ink = "PAUSED" if cursor.speed == 1 else f"PAUSED {speed}", "warning"
    return Chunk(f" {text} ", f"{ink} reverse", cursor.toggle_pause)


def key_hints(
    keymap: Keymap, groups: Iterable[Sequence[Action]], act: Callable[[Action], object], width: int
) -> Line:
    """Draws as many hints such as `F1=Help` as fit. A group has the label of its last action."""
    line: Line = []
    for group in groups:
        hint = [Chunk(f" {keymap.name(each)}", "accent", partial(act, each)) for each in group]
        hint.append(Chunk(f"={group[-1].label} ", "dim", hint[-1].click))
        if keymap.name(group[-1]) and (size := width_of(hint)) <= width:
            line, width = line + hint, width - size
    return line


def key_bar(hints: Callable[[int], Line], place: tuple[int, int], width: int) -> Line:
    view = [Chunk("View {} of {} ".format(*place), "dim")] if place[1] > 1 else []
    return inked(spread(hints(width - width_of(view)), view, width), "band")
