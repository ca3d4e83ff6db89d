"""Charts of figures over time, one above the other, with the run's marks on a shared axis."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from operator import itemgetter
from statistics import median

from rich.cells import cell_len

from nucmon.formats.text import format_clock, format_duration
from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import TIME_SHARES
from nucmon.ui.draw.graphs import ZERO, area, ceiling
from nucmon.ui.draw.lines import Chunk, Line, divide, fit, labelled, pad, printable
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.history import HistoryPoint
from nucmon.ui.model.journal import Mark
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.panel import NOT_MEASURED, Glossary, Panel

MARK_SIGNS = {"change": ("◆", "title"), "alert": ("▲", "error"), "mark": ("●", "good")}

_GUTTER = 25
_FEWEST_POINTS = 20
_RULE = ("─", "faint")
_BLANK = (" ", "")
_SHORTEST_LABEL = 9
_EXTREMES = (("highest", max), ("lowest", min))
_TICK_CELLS = 14
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400)


@dataclass(frozen=True, slots=True)
class Lane:
    figure: str
    ink: str
    label: str = ""
    weight: int = 1
    scale_with: str = ""  # figures that are drawn to the same scale, separated by blanks

    @property
    def is_share(self) -> bool:
        """Whether it is one of several parts of a whole."""
        return self.figure in TIME_SHARES or self.figure in self.scale_with.split()


@dataclass(frozen=True, slots=True)
class _Window:
    """The stretch of the run in sight, as the point behind each column."""

    columns: Sequence[HistoryPoint | None]
    others: Sequence[HistoryPoint | None]
    marks: dict[int, Mark]  # by column

    @classmethod
    def of(cls, frame: Frame, width: int) -> "_Window":
        stride = frame.zoom or 2 ** math.ceil(math.log2(max(frame.index / width, 1)))
        points = frame.track.history.points(frame.index, width, stride)
        # A young run is drawn wider, so that it fills the chart soon after its start.
        slots = min(max(len(points), _FEWEST_POINTS), width)
        padded = [None] * (slots - len(points)) + list(points)
        columns = [padded[x * slots // width] for x in range(width)]
        marks: dict[int, Mark] = {}
        if points:
            ends = [-math.inf if point is None else point.t for point in columns]
            for mark in frame.track.journal.marks(points[0].start_t, frame.horizon_t):
                x = min(bisect_left(ends, mark.t), width - 1)
                if x not in marks or marks[x].kind == "alert":  # what the operator did says more
                    marks[x] = mark
        return cls(columns, _alongside(frame, columns, stride), marks)


def _alongside(
    frame: Frame, columns: Sequence[HistoryPoint | None], stride: int
) -> list[HistoryPoint | None]:
    """The other run's point for the middle of each column."""
    if (other := frame.other) is None:
        return []
    stride = max(round(stride * frame.track.run.interval_s / other.track.run.interval_s), 1)
    points = other.track.history.points(other.index, 2 * len(columns), stride)
    ends = [point.t for point in points]
    found = (bisect_left(ends, (c.start_t + c.t) / 2) if c else len(ends) for c in columns)
    return [points[at] if at < len(ends) else None for at in found]


class Plot(Panel):
    stretches = True

    def __init__(self, title: str, *lanes: Lane, axis: bool = True) -> None:
        super().__init__(title)
        self._lanes = lanes
        self._axis = axis
        # Lanes that are read against each other are equally high.
        self.step = len(lanes) if all(lane.is_share for lane in lanes) else 1

    def pruned(self, offer: Offer) -> "Plot | None":
        lanes = [lane for lane in self._lanes if offer.has(lane.figure)]
        return Plot(self.title, *lanes, axis=self._axis) if lanes else None

    def need(self, frame: Frame, width: int) -> int:
        return sum(lane.weight for lane in self._lanes) + 2 * self._axis

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        if width <= _GUTTER:
            return []
        window = _Window.of(frame, width - _GUTTER)
        weights = [lane.weight for lane in self._lanes]
        axis_rows = 0 if not self._axis else 2 if height - 2 >= sum(weights) else 1
        rows = max(height - axis_rows, len(weights))
        rows -= rows % self.step
        lines: list[Line] = [[]] * (height - axis_rows - rows)
        for lane, lane_rows in zip(self._lanes, divide(rows, weights), strict=True):
            lines += _lane(frame, window, lane, max(lane_rows, 1))
        gutter = Chunk(fit(_reach(window), _GUTTER), "dim")
        rule = _with_signs([_RULE] * len(window.columns), window)
        if axis_rows == 1:
            axis = _chunks(_with_ticks(_with_labels(rule, window), window))
            lines.append([_crowded_out(window, axis) or gutter, *axis])
        elif axis_rows == 2:
            # A label may pass below an alert, but below a change it would seem to be that one's.
            own = (MARK_SIGNS["change"], MARK_SIGNS["mark"])
            labels = _with_labels([cell if cell in own else _BLANK for cell in rule], window)
            lines.append([gutter, *_chunks(_with_ticks(rule, window))])
            lines.append([Chunk(" " * _GUTTER), *_chunks(labels)])
        return lines

    def note(self, frame: Frame) -> Line:
        return [Chunk(f"• {frame.other.track.run.name}", "other")] if frame.other else []

    def glossary(self, frame: Frame) -> Glossary:
        figures = ((lane.label, frame.track.figures[lane.figure]) for lane in self._lanes)
        terms = [(label or figure.label, figure.help) for label, figure in figures]
        signs = ("◆ ▲ ●", "On the time axis: a change of settings, an alert, an operator's mark")
        return [*terms, signs] if self._axis else terms


Cells = list[tuple[str, str]]
"""A character and an ink for each column."""


def _lane(frame: Frame, window: _Window, lane: Lane, height: int) -> list[Line]:
    figure = frame.track.figures[lane.figure]
    values, others = (
        [point.figures.get(lane.figure) if point else None for point in points]
        for points in (window.columns, window.others)
    )
    alike = lane.scale_with.split()
    beside = [point.figures[name] for point in window.columns if point for name in alike]
    top = ceiling([*values, *others, *beside], figure.unit)
    rows = [
        [(char, "faint" if char == ZERO else lane.ink) for char in text]
        for text in area(values, height, top)
    ]
    for x in window.marks:
        for cells in rows:
            if cells[x][0] in (" ", ZERO):
                cells[x] = ("┊", "dim")
    for x, value in enumerate(others if height > 1 else ()):
        if value is not None:
            cells = rows[height - 1 - min(int(value / top * height), height - 1)]
            cells[x] = ("•", f"{lane.ink} reverse" if cells[x][0] in "▅▆▇█" else "other")
    if any(window.columns) and all(value is None for value in (*values, *others)):
        rows[0] = [(char, "dim") for char in fit(f" {NOT_MEASURED}", len(values))]
    gutter = _gutter(lane, figure, frame.figures[lane.figure], values, top, height)
    return [
        [*pad(left, _GUTTER), *_chunks(cells)] for left, cells in zip(gutter, rows, strict=True)
    ]


def _gutter(
    lane: Lane,
    figure: Figure,
    now: float | None,
    values: Sequence[float | None],
    top: float,
    height: int,
) -> list[Line]:
    """The present value and, as far as there are lines for them, the scale and the extremes."""

    def line(label: Chunk, value: float | None, ink: str = "dim") -> Line:
        return labelled(label, Chunk(figure.format(value), ink), _GUTTER - 1)

    lines = [line(Chunk(lane.label or figure.label, lane.ink), now, "strong" if now else "dim")]
    known = [value for value in values if value is not None]
    if known and not lane.is_share:
        lines.append(line(Chunk("  top of scale", "dim"), top))
        if height > 3:
            lines += [line(Chunk(f"  {word}", "dim"), pick(known)) for word, pick in _EXTREMES]
    return (lines + [[]] * height)[:height]


def _reach(window: _Window) -> str:
    points = [point for point in window.columns if point]
    return f"last {format_duration(round(points[-1].t - points[0].start_t))}" if points else ""


def _with_ticks(cells: Cells, window: _Window) -> Cells:
    """Round times, wherever the rule is still free."""
    placed = [(x, point) for x, point in enumerate(window.columns) if point]
    if not placed:
        return cells
    cell_s = (placed[-1][1].t - placed[0][1].start_t) / len(placed)
    every_s = next((s for s in _TICKS_S if s >= cell_s * _TICK_CELLS), _TICKS_S[-1])
    half_s = median(point.t - point.start_t for _, point in placed) / 2
    free = 0
    for x, point in placed:
        # Samples come a little late, so a round time falls just before the start of a point.
        tick_s = max(point.t - half_s, 0) // every_s * every_s
        label = "┬" + format_clock(tick_s).removeprefix("00:")
        starts_here = point.start_t - half_s < tick_s
        if starts_here and free <= x and cells[x : x + len(label)] == [_RULE] * len(label):
            cells[x : x + len(label)] = [(char, "dim") for char in label]
            free = x + _TICK_CELLS - 2
    return cells


def _with_signs(cells: Cells, window: _Window) -> Cells:
    for x, mark in window.marks.items():
        cells[x] = MARK_SIGNS[mark.kind]
    return cells


def _with_labels(cells: Cells, window: _Window) -> Cells:
    """Each label on the side of its sign that has room: the operator's first, the newest first."""
    for x, mark in sorted(window.marks.items(), key=lambda at: (at[1].kind == "alert", -at[0])):
        sign, ink = MARK_SIGNS[mark.kind]
        label = "".join(char if cell_len(char) == 1 else "?" for char in printable(mark.label))
        right, left = (_free(side) - 1 for side in (cells[x + 1 :], cells[:x][::-1]))
        size = min(len(label), max(right, left))
        if cells[x] in (_BLANK, (sign, ink)) and size >= min(len(label), _SHORTEST_LABEL):
            label = shortened(label, size)
            text, start = (
                (f"{sign}{label} ", x) if right >= size else (f" {label}{sign}", x - size - 1)
            )
            cells[start : start + len(text)] = [(char, ink) for char in text]
    return cells


def shortened(label: str, size: int) -> str:
    """Of a change, the value is the last to go."""
    name, equals, value = label.partition("=")
    room = size - len(equals + value)
    return fit(name, room) + equals + value if 3 < room < len(name) else fit(label, size)


def _crowded_out(window: _Window, axis: Line) -> Chunk | None:
    """The newest change, if its label found no room on the axis."""
    changes = [mark for mark in window.marks.values() if mark.kind == "change"]
    if not changes or any(changes[-1].label in chunk.text for chunk in axis):
        return None
    sign, ink = MARK_SIGNS["change"]
    return Chunk(sign + shortened(changes[-1].label, _GUTTER - 2) + " ", ink)


def _free(cells: Cells) -> int:
    return sum(1 for _ in takewhile(lambda cell: cell in (_RULE, _BLANK), cells))


def _chunks(cells: Iterable[tuple[str, str]]) -> Line:
    groups = groupby(cells, itemgetter(1))
    return [Chunk("".join(map(itemgetter(0), group)), ink) for ink, group in groups]
