"""Charts of figures over time. Each has a value axis, and those in one panel share a time axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from nucmon.formats.text import format_amount, format_compact, format_number
from nucmon.metrics.figures import Figures
from nucmon.ui.draw.graphs import ZERO, area, ceiling, stacked_column
from nucmon.ui.draw.lines import Chunk, Line, divide, fit, labelled, pad
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.panel import NOT_MEASURED, Glossary, Panel
from nucmon.ui.panels.time_axis import Cells, TimeAxis, chunks

_LEGEND_WIDTH = 22
_SCALE_WIDTH = 7
_GUTTER = _LEGEND_WIDTH + _SCALE_WIDTH + 1
_EXTREMES = (("highest", max), ("lowest", min))
_ROUND_STEPS = ("1.00", "2.00", "2.50", "5.00")
_SIGNS = ("◆ ▲ ●", "On the time axis: a change of settings, an alert, an operator's mark")


class _Drawing(NamedTuple):
    """One chart before its value axis, the marks and a compared run are added."""

    legend: list[Line]
    rows: list[Cells]  # from top to bottom
    top: float  # the value at the upper edge of the first row
    unit: str
    others: Sequence[float | None]  # the compared run's value for each column
    measured: bool


@dataclass(frozen=True, slots=True)
class Lane:
    """An area chart of one figure."""

    figure: str
    ink: str
    label: str = ""
    weight: int = 1  # the lines that it needs, and its share of any more
    scale_with: str = ""  # figures that are drawn to the same scale, separated by blanks

    @property
    def is_share(self) -> bool:
        """Says whether it is one of several lanes that must be equally high to be compared."""
        return self.figure in self.scale_with.split()

    def pruned(self, offer: Offer) -> "Lane | None":
        return self if offer.has(self.figure) else None

    def glossary(self, frame: Frame) -> Glossary:
        figure = frame.track.figures[self.figure]
        return [(self.label or figure.label, figure.help)]

    def draw(self, frame: Frame, axis: TimeAxis, height: int) -> _Drawing:
        figure = frame.track.figures[self.figure]
        values, others = (
            [point.figures.get(self.figure) if point else None for point in points]
            for points in (axis.columns, axis.others)
        )
        alike = self.scale_with.split()
        beside = [point.figures[name] for point in axis.columns if point for name in alike]
        top = ceiling([*values, *others, *beside], figure.unit)
        inks = {ZERO: "faint"}
        rows = [[(c, inks.get(c, self.ink)) for c in text] for text in area(values, height, top)]
        now = frame.figures[self.figure]
        legend = [_reading(Chunk(self.label or figure.label, self.ink), figure.format(now), now)]
        known = [value for value in values if value is not None]
        if known and height > len(_EXTREMES) and not self.is_share:
            legend += [
                _reading(Chunk(f"  {word}", "dim"), figure.format(pick(known)))
                for word, pick in _EXTREMES
            ]
        return _Drawing(legend, rows, top, figure.unit, others, bool(known))


class Layer(NamedTuple):
    """One figure in a stack. Its glyph tells it from the others when there is no colour."""

    figure: str
    glyph: str
    ink: str


@dataclass(frozen=True, slots=True)
class Stack:
    """A chart of figures that add up to a whole, with the first layer at the bottom."""

    label: str
    help: str
    layers: tuple[Layer, ...]
    weight: int
    is_share: ClassVar[bool] = False

    def pruned(self, offer: Offer) -> "Stack | None":
        layers = tuple(layer for layer in self.layers if offer.has(layer.figure))
        return replace(self, layers=layers) if layers else None

    def glossary(self, frame: Frame) -> Glossary:
        figures = ((layer.glyph, frame.track.figures[layer.figure]) for layer in self.layers)
        return [(self.label, self.help), *((f"{g} {f.label}", f.help) for g, f in figures)]

    def draw(self, frame: Frame, axis: TimeAxis, height: int) -> _Drawing:
        totals, others = (
            [self._total(point.figures) if point else None for point in points]
            for points in (axis.columns, axis.others)
        )
        top = ceiling([*totals, *others], "mean")
        cells = [(layer.glyph, layer.ink) for layer in self.layers]
        columns = []
        for point, total in zip(axis.columns, totals, strict=True):
            column = [(" ", "")] * height
            if point and total is not None:
                values = [point.figures[layer.figure] or 0 for layer in self.layers]
                filled = [cells[layer] for layer in stacked_column(values, height, top)]
                largest_ink = cells[values.index(max(values))][1] if total else "faint"
                column[: len(filled) or 1] = filled or [(ZERO, largest_ink)]
            columns.append(column)
        rows = [list(row) for row in zip(*columns, strict=True)][::-1]
        measured = any(total is not None for total in totals)
        return _Drawing(self._legend(frame), rows, top, "mean", others, measured)

    def _total(self, figures: Figures) -> float | None:
        known = [v for layer in self.layers if (v := figures.get(layer.figure)) is not None]
        return sum(known) if known else None

    def _legend(self, frame: Frame) -> list[Line]:
        lines = [_reading(Chunk(self.label, "strong"), _count(self._total(frame.figures)), True)]
        for layer in reversed(self.layers):
            label, now = frame.track.figures[layer.figure].label, frame.figures[layer.figure]
            lines.append(_reading(Chunk(f"{layer.glyph} {label}", layer.ink), _count(now), now))
        return lines


class Plot(Panel):
    """Shows charts one above the other, over one time axis."""

    stretches = True

    def __init__(self, title: str, *charts: Lane | Stack, names_marks: bool = True) -> None:
        super().__init__(title)
        self._charts = charts
        self._names_marks = names_marks
        self._foot: Line = []
        self.step = len(charts) if all(chart.is_share for chart in charts) else 1

    def pruned(self, offer: Offer) -> "Plot | None":
        charts = [kept for chart in self._charts if (kept := chart.pruned(offer))]
        return Plot(self.title, *charts, names_marks=self._names_marks) if charts else None

    def need(self, frame: Frame, width: int) -> int:
        return sum(chart.weight for chart in self._charts) + 1 + self._names_marks

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        if width <= _GUTTER:
            return []
        axis = TimeAxis.of(frame, width - _GUTTER)
        below = [axis.rule(_GUTTER)]
        self._foot = []
        if self._names_marks and height >= self.need(frame, width):
            below.append(axis.labels(_GUTTER))
        elif self._names_marks:
            self._foot = axis.newest_change(_GUTTER)
        # If room is short, the last charts are left out rather than the time axis.
        room = max(height - len(below), 1)
        charts = self._charts[:room]
        spare = room - len(charts) - (room % self.step if room > self.step else 0)
        weights = [chart.weight for chart in charts]
        if len(charts) + spare >= sum(weights):
            heights = divide(len(charts) + spare, weights)
        else:
            heights = [1 + more for more in divide(spare, [weight - 1 for weight in weights])]
        lines: list[Line] = [[]] * (room - sum(heights))
        for chart, rows in zip(charts, heights, strict=True):
            lines += _finished(chart.draw(frame, axis, rows), axis)
        return [*lines, *below]

    def note(self, frame: Frame) -> Line:
        return [Chunk(f"• {frame.other.track.run.name}", "other")] if frame.other else []

    def foot(self, frame: Frame) -> Line:
        return self._foot

    def glossary(self, frame: Frame) -> Glossary:
        return [*(term for chart in self._charts for term in chart.glossary(frame)), _SIGNS]


def _finished(drawing: _Drawing, axis: TimeAxis) -> list[Line]:
    """Adds the marks and the compared run to a chart, and puts its legend and scale beside it."""
    rows, height = drawing.rows, len(drawing.rows)
    for x in axis.marks:
        for cells in rows:
            if cells[x][0] in (" ", ZERO):
                cells[x] = ("┊", "dim")
    compared = [(x, value) for x, value in enumerate(drawing.others) if value is not None]
    for x, value in compared if height > 1 else ():
        cells = rows[height - 1 - min(int(value / drawing.top * height), height - 1)]
        char, ink = cells[x]
        cells[x] = ("•", f"{ink} reverse" if char in "▅▆▇█" else "other")
    scale = value_scale(drawing.top, drawing.unit, height)
    if any(axis.columns) and not drawing.measured and not compared:
        rows[0], scale = [(char, "dim") for char in fit(f" {NOT_MEASURED}", len(rows[0]))], {}
    return [
        [
            *pad(drawing.legend[y] if y < len(drawing.legend) else [], _LEGEND_WIDTH),
            Chunk(fit(scale.get(y, ""), _SCALE_WIDTH, right=True), "dim"),
            Chunk("┤" if y in scale else "│", "faint"),
            *chunks(cells),
        ]
        for y, cells in enumerate(rows)
    ]


def value_scale(top: float, unit: str, height: int) -> dict[int, str]:
    """Labels the rows in which a few round values fall, and the last row with 0."""
    fitting = (parts for parts in (5, 4, 3, 2) if height >= 2 * parts)
    parts = next((n for n in fitting if f"{top / n:.2e}"[:4] in _ROUND_STEPS or n == 2), 1)
    ticks = {height * n // parts: _tick(top * (parts - n) / parts, unit) for n in range(parts)}
    return {height - 1: "0", **ticks}


def _tick(value: float, unit: str) -> str:
    if unit == "percent":
        return f"{value:.3g}%"
    if unit == "bytes" or unit.endswith("seconds"):
        return format_amount(value, unit)
    return f"{value:.3g}" if value < 1000 else format_compact(value)


def _count(value: float | None) -> str:
    return f"{value:.2f}" if value is not None and value < 10 else format_number(value)


def _reading(label: Chunk, value: str, stands_out: object = False) -> Line:
    return labelled(label, Chunk(value, "strong" if stands_out else "dim"), _LEGEND_WIDTH)
