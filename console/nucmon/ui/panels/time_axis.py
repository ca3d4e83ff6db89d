"""The time axis of a chart: the point behind each column, the clock times and the marks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from operator import itemgetter

from rich.cells import cell_len

from nucmon.ui.draw.lines import Chunk, Line, fit, printable
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.history import HistoryPoint
from nucmon.ui.model.journal import Mark

MARK_SIGNS = {"change": ("◆", "title"), "alert": ("▲", "error"), "mark": ("●", "good")}

_PRECEDENCE = ("change", "mark", "alert")  # for marks that share a column, or room for a label
_FEWEST_POINTS = 20
_RULE = ("─", "faint")
_BLANK = (" ", "")
_SHORTEST_LABEL, _LONGEST_LABEL = 9, 200
_TICK_CELLS = 12
_DAY_S = 86400
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, _DAY_S)

Cells = list[tuple[str, str]]
"""A character and an ink for each column."""


@dataclass(frozen=True, slots=True)
class TimeAxis:
    """The part of the run that a chart shows."""

    frame: Frame
    columns: Sequence[HistoryPoint | None]  # None before the run's start
    others: Sequence[HistoryPoint | None]  # the compared run's points, if there is one
    marks: dict[int, Mark]  # by column

    @classmethod
    def of(cls, frame: Frame, width: int) -> "TimeAxis":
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
                marks[x] = _merged(marks[x], mark) if x in marks else mark
        return cls(frame, columns, _alongside(frame, columns, stride), marks)

    def rule(self, gutter: int) -> Line:
        """Draws the axis with its marks and round clock times, after the range that it covers."""
        cells = [_RULE] * len(self.columns)
        for x, mark in self.marks.items():
            cells[x] = MARK_SIGNS[mark.kind]
        placed = [(x, point) for x, point in enumerate(self.columns) if point]
        if not placed:
            return [Chunk(" " * (gutter - 1) + "└", "faint"), *chunks(cells)]
        start_t, end_t = placed[0][1].start_t, placed[-1][1].t
        for x, label in self._ticks(placed):
            # The time stands on whichever side of its tick no mark is in the way.
            for start, text in ((x, f"┬{label}"), (x - len(label), f"{label}┬")):
                if start >= 0 and cells[start : start + len(text)] == [_RULE] * len(text):
                    cells[start : start + len(text)] = [(char, "dim") for char in text]
                    break
        form = "%H:%M:%S" if end_t - start_t < _DAY_S else "%m-%d %H:%M"
        covered = " to ".join(f"{self.frame.wall_time(t):{form}}" for t in (start_t, end_t))
        return [Chunk(fit(covered, gutter - 1), "dim"), Chunk("└", "faint"), *chunks(cells)]

    def labels(self, gutter: int) -> Line:
        """Names as many marks as fit. Changes come first, and new ones before old ones."""
        cells = [_BLANK] * (gutter + len(self.columns))
        # A label may pass below other marks, but below a change it would be read as that change's.
        for x, mark in self.marks.items():
            if mark.kind == "change":
                cells[gutter + x] = MARK_SIGNS[mark.kind]
        for x, mark in sorted(
            self.marks.items(), key=lambda at: (_PRECEDENCE.index(at[1].kind), -at[0])
        ):
            _put_label(cells, gutter + x, mark)
        return chunks(cells)

    def newest_change(self, width: int) -> Line:
        """Names the newest change on the axis, for a chart that has no line for labels."""
        sign, ink = MARK_SIGNS["change"]
        labels = [mark.label for mark in self.marks.values() if mark.kind == "change"]
        return [Chunk(sign + shortened(label, width).rstrip(), ink) for label in labels[-1:]]

    def _ticks(self, placed: Sequence[tuple[int, HistoryPoint]]) -> Iterable[tuple[int, str]]:
        """Yields the column and the text of each round time of day."""
        points = [point for _, point in placed]
        ends = [point.t for point in points]
        start_t = points[0].start_t
        least_s = (ends[-1] - start_t) / len(points) * _TICK_CELLS
        step_s = next((s for s in _TICKS_S if s >= least_s), math.ceil(least_s / _DAY_S) * _DAY_S)
        form = "%H:%M:%S" if step_s < 60 else "%H:%M" if step_s < _DAY_S else "%m-%d"
        started = self.frame.wall_time(0)
        midnight_t = (
            started.replace(hour=0, minute=0, second=0, microsecond=0) - started
        ).total_seconds()
        t = start_t + (midnight_t - start_t) % step_s
        while t < ends[-1]:
            # A point may be several columns wide, so the tick is placed within it.
            first = bisect_right(ends, t)
            point, width = points[first], bisect_right(ends, ends[first]) - first
            within = max(t - point.start_t, 0) / (point.t - point.start_t or 1)
            yield placed[first][0] + int(within * width), f"{self.frame.wall_time(t + 1e-3):{form}}"
            t += step_s


def _alongside(
    frame: Frame, columns: Sequence[HistoryPoint | None], stride: int
) -> list[HistoryPoint | None]:
    """Returns the compared run's point for the middle of each column."""
    if (other := frame.other) is None:
        return []
    stride = max(round(stride * frame.track.run.interval_s / other.track.run.interval_s), 1)
    points = other.track.history.points(other.index, 2 * len(columns), stride)
    ends = [point.t for point in points]
    found = (bisect_left(ends, (c.start_t + c.t) / 2) if c else len(ends) for c in columns)
    return [points[at] if at < len(ends) else None for at in found]


def _merged(earlier: Mark, later: Mark) -> Mark:
    """Returns the mark for a column that two share. Changes are named together."""
    if earlier.kind == later.kind == "change":
        return earlier._replace(label=f"{earlier.label} {later.label}"[:_LONGEST_LABEL])
    return min(earlier, later, key=lambda mark: _PRECEDENCE.index(mark.kind))


def _put_label(cells: Cells, x: int, mark: Mark) -> None:
    """Writes the mark's label on the side of its sign that has room, if either has."""
    sign, ink = MARK_SIGNS[mark.kind]
    label = "".join(char if cell_len(char) == 1 else "?" for char in printable(mark.label))
    right, left = (_free(side) - 1 for side in (cells[x + 1 :], cells[:x][::-1]))
    size = min(len(label), max(right, left))
    if cells[x] in (_BLANK, (sign, ink)) and size >= min(len(label), _SHORTEST_LABEL):
        label = shortened(label, size)
        text, start = (f"{sign}{label} ", x) if right >= size else (f" {label}{sign}", x - size - 1)
        cells[start : start + len(text)] = [(char, ink) for char in text]


def shortened(label: str, size: int) -> str:
    """Cuts a label to size. In `NAME=VALUE`, the name is cut before the value."""
    name, equals, value = label.partition("=")
    room = size - len(equals + value)
    return fit(name, room) + equals + value if 3 < room < len(name) else fit(label, size)


def _free(cells: Cells) -> int:
    return sum(1 for _ in takewhile(lambda cell: cell == _BLANK, cells))


def chunks(cells: Iterable[tuple[str, str]]) -> Line:
    groups = groupby(cells, itemgetter(1))
    return [Chunk("".join(map(itemgetter(0), group)), ink) for ink, group in groups]
