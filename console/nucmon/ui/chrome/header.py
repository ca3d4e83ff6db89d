"""The header: the run, six figures with their trends, the verdict, and the screens' tabs."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from nucmon.formats.text import (
    UNKNOWN,
    AtLeast,
    format_compact,
    format_duration,
    format_number,
)
from nucmon.live.pace import Pace
from nucmon.ui.chrome.verdict import verdict_line
from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.graphs import area, ceiling
from nucmon.ui.draw.lines import Chunk, Line, beside, block, divide, inked, pad, spread, width_of
from nucmon.ui.model.derived import OVERHEAD
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import load_ink
from nucmon.ui.panels.panel import Glossary

_TILES = ("etr", "itr", "cpu_busy_pct", OVERHEAD, "buffer_efficiency", "cache_fill_pct")
_INKS = ("accent", "log", "cpu", "flush", "hold", "queued")
_LOADS = ("cpu_busy_pct", "cache_fill_pct")
_SHORT_LABELS = {"buffer_efficiency": "Buffer eff", "cache_fill_pct": "Shared cache"}
_SHORTEST_LABEL = 10
_TREND_INTERVALS = 5
_TREND_PCT = 10
_BOXED_FROM_LINES = 7

_PACE = ("1x", "How fast the model's virtual time runs. PACE=10, PAUSE and RESUME change it")
_SIGNS: Glossary = [
    ("▲ ▼", f"More than {_TREND_PCT}% above or below the {_TREND_INTERVALS} intervals before"),
    ("Trends", "The small charts show the latest intervals, from 0 up to a round number"),
    ("Elapsed", "Time since the start, or since the statistics were restarted"),
    (">", "A lower bound: the true value is higher, and could not be measured"),
    ("-", "The value is unknown or does not apply. A dash never means 0"),
]


class Tab(NamedTuple):
    key: str
    name: str
    short_name: str


def glossary(frame: Frame) -> Glossary:
    figures = (frame.track.figures[name] for name in _tiles(frame))
    pace = [_PACE] * frame.description.modelled
    return [*((figure.label, figure.help) for figure in figures), *_SIGNS, *pace]


def draw_header(
    frame: Frame, tabs: Line, width: int, height: int, *, pace: Pace | None
) -> list[Line]:
    names = _tiles(frame)
    if height >= _BOXED_FROM_LINES:
        shares = zip(names, divide(width, [1] * len(names)), strict=True)
        tiles = beside(_boxed_tile(frame, name, share, height - 3) for name, share in shares)
    else:
        needs = [max(len(_short_label(frame, name)), _SHORTEST_LABEL) + 3 for name in names]
        shares = zip(names, divide(width, needs), strict=True)
        tiles = beside(_small_tile(frame, name, share, height - 3) for name, share in shares)
    return [
        _title(frame, width, pace),
        *tiles,
        pad(verdict_line(frame, width), width),
        inked(pad(tabs, width), "band"),
    ]


def draw_tabs(labels: Sequence[Tab], chosen: int, show: Callable[[int], None], width: int) -> Line:
    """Draws the tabs as whole words. If they do not fit closed up either, they scroll."""
    keys, names, short = zip(*labels, strict=True)
    forms = ((names, " {} {} "), (names, " {} {}"), (names, " {}{}"), (short, " {}{}"))
    for words, form in forms:
        tabs = [form.format(*pair) for pair in zip(keys, words, strict=True)]
        if len("".join(tabs)) > width:
            tabs[0] = tabs[0].lstrip()
        if len("".join(tabs)) <= width:
            break
    first, end = 0, len(tabs)
    while len("".join(tabs[first:end])) + (first > 0) + (end < len(tabs)) > width:
        if end - 1 > chosen:
            end -= 1
        elif first < chosen:
            first += 1
        else:
            break
    line = [Chunk("◄", "accent", partial(show, first - 1))] * (first > 0)
    for n in range(first, end):
        click, text, cut = partial(show, n), tabs[n], tabs[n].index(words[n])
        if n == chosen:
            line += [Chunk(text, "title reverse", click)]
        else:
            line += [Chunk(text[:cut], "title", click), Chunk(text[cut:], "", click)]
    return line + [Chunk("►", "accent", partial(show, end))] * (end < len(tabs))


def _tiles(frame: Frame) -> Sequence[str]:
    return frame.description.look.headline if frame.description.look else _TILES


def _title(frame: Frame, width: int, pace: Pace | None) -> Line:
    run = frame.track.run
    left = [Chunk(" nucmon ", "title reverse")]
    if run.description.modelled:
        left += [Chunk(" "), Chunk(" modelled ", "warning reverse")]
    if pace:
        left.append(Chunk(f" {pace} ", "reverse" if pace.paused or pace.behind else "warning"))
    left.append(Chunk(f" {run.name}", "strong"))
    if frame.other:
        left.append(Chunk(f" against {frame.other.track.run.name}", "other"))
        if frame.other.description.modelled:
            left.insert(1, Chunk(" other is modelled ", "warning reverse"))
    elapsed = format_duration(round(frame.total.seconds))
    right = [
        Chunk(f" Average of {elapsed} ", "reverse")
        if frame.averaged
        else Chunk(f"Elapsed {elapsed}", "dim"),
        Chunk(f"  {frame.wall_time(frame.t):%Y-%m-%d %H:%M:%S} "),
    ]
    source = Chunk(f"  {run.description.title}", "dim")
    if width_of([*left, source, *right]) < width:
        left.append(source)
    return inked(spread(left, right, width), "band")


def _short_label(frame: Frame, name: str) -> str:
    return _SHORT_LABELS.get(name, frame.track.figures[name].label)


def _small_tile(frame: Frame, name: str, width: int, height: int) -> list[Line]:
    value = _value(frame, name, 6)
    trend = [] if height > 2 else _trend(frame, name, max(width - 9, 0), 1)[0]
    if frame.other:
        trend = [_value(frame.other, name, 5)._replace(ink="other")]
    lines = [
        [Chunk(f" {_short_label(frame, name)} ", "dim"), _arrow(frame, name)],
        [Chunk(" "), *pad([value], 7), *trend],
    ]
    if height > 2:
        lines.append([Chunk(" "), *_trend(frame, name, max(width - 2, 0), 1)[0]])
    return block(lines, width, max(height, 2))


def _boxed_tile(frame: Frame, name: str, width: int, height: int) -> list[Line]:
    room, label = width - MARGIN, frame.track.figures[name].label
    value = [_value(frame, name, 9), Chunk(" "), _arrow(frame, name)]
    other = [_value(frame.other, name, 7)._replace(ink="other")] if frame.other else []
    lines = [spread(value, other, room), *_trend(frame, name, room, height - 3)]
    title = label if len(label) + 2 <= room else _SHORT_LABELS.get(name, label)
    return box(lines, width, height, title=[Chunk(title, "dim")])


def _value(frame: Frame, name: str, width: int) -> Chunk:
    value = frame.figures.get(name)  # a compared run may come from another source
    text = UNKNOWN if value is None else frame.track.figures[name].format(value)
    if len(text) > width and text == format_number(value):
        text = format_compact(value)
    return Chunk(text, (load_ink(value) if value and name in _LOADS else "") or "strong")


def _series(frame: Frame, name: str, count: int) -> list[float | None]:
    return [point.figures[name] for point in frame.track.history.points(frame.index, count)]


def _trend(frame: Frame, name: str, width: int, height: int) -> list[Line]:
    values = _series(frame, name, width)
    top = ceiling(values, frame.track.figures[name].unit)
    ink = _INKS[_tiles(frame).index(name)]
    return [[Chunk(row.rjust(width), ink)] for row in area(values, height, top)]


def _arrow(frame: Frame, name: str) -> Chunk:
    *earlier, now = _series(frame, name, _TREND_INTERVALS + 1) or [None]
    known = [value for value in earlier if value is not None]
    if any(isinstance(value, AtLeast) for value in (now, *known)):
        return Chunk(" ")  # a lower bound moves with the load, so it shows no trend
    if now is None or not known or abs(now - fmean(known)) <= fmean(known) * _TREND_PCT / 100:
        return Chunk(" ")
    return Chunk("▲" if now > fmean(known) else "▼", "dim")
