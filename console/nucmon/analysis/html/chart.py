"""Draws charts over time as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from nucmon.analysis.html import render
from nucmon.formats.text import format_amount, format_clock, format_compact
from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import Figures

_TEMPLATE = Path(__file__).with_name("chart.html.jinja")
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)


@dataclass(frozen=True, slots=True)
class Marker:
    """A dashed line at time `t`, with a short label above it and a longer text as its hint."""

    t: float
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Chart:
    """A chart of figures that share a unit, drawn as lines or as stacked areas."""

    title: str
    names: tuple[str, ...]
    stacked: bool = False

    def html(
        self,
        series: Sequence[tuple[float, Figures]],
        markers: Sequence[Marker],
        declared: Mapping[str, Figure],
    ) -> str:
        """Returns a `figure` element, or nothing if there is nothing to draw.

        A figure needs two known points. A figure that only some runs have must also rise above 0.
        """
        names = [n for n in self.names if sum(step[n] is not None for _, step in series) > 1]
        if not names:
            return ""
        highest = max(step[name] or 0 for name in names for _, step in series)
        if not highest and declared[names[0]].special:
            return ""
        plot = _Plot(series, 100 if self.stacked else _round_up(highest))
        figures = [declared[name] for name in names]
        return render(_TEMPLATE, chart=self, figures=figures, plot=plot, markers=markers)


@dataclass(frozen=True, slots=True)
class _Plot:
    """Turns times and values into the coordinates that the template draws."""

    WIDTH, HEIGHT = 560, 200
    LEFT, RIGHT, TOP, BOTTOM = 56, 534, 18, 176

    series: Sequence[tuple[float, Figures]]
    highest: float

    def x(self, t: float) -> float:
        start_s, end_s = self.series[0][0], self.series[-1][0]
        into_s = min(max(t, start_s), end_s) - start_s
        return round(self.LEFT + (self.RIGHT - self.LEFT) * into_s / (end_s - start_s), 1)

    def y(self, value: float) -> float:
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * value / self.highest, 1)

    def value_ticks(self, unit: str) -> list[tuple[float, str]]:
        values = (self.highest * quarter / 4 for quarter in range(5))
        return [(self.y(value), _tick(value, unit)) for value in values]

    def time_ticks(self) -> list[tuple[float, str]]:
        start_s, end_s = self.series[0][0], self.series[-1][0]
        least_s = (end_s - start_s) / 6
        days_s = 86400 * math.ceil(least_s / 86400)
        step_s = next((each for each in _TIME_STEPS_S if each >= least_s), days_s)
        times = range(math.ceil(start_s / step_s) * step_s, int(end_s) + 1, step_s)
        return [(self.x(t), format_clock(t)) for t in times]

    def lines(self, figure: Figure) -> Iterator[str]:
        """Yields the points of each piece of a line. It breaks where the figure is unknown."""
        points = [(t, step[figure.name]) for t, step in self.series]
        for known, piece in groupby(points, lambda point: point[1] is not None):
            if known:
                yield " ".join(f"{self.x(t)},{self.y(value or 0)}" for t, value in piece)

    def band(self, stack: Sequence[Figure]) -> str:
        """Returns the outline of the last figure's area, which lies on top of the others."""
        return " ".join([*self._edge(stack), *reversed(self._edge(stack[:-1]))])

    def _edge(self, stack: Sequence[Figure]) -> list[str]:
        totals = ((t, sum(step[each.name] or 0 for each in stack)) for t, step in self.series)
        return [f"{self.x(t)},{self.y(total)}" for t, total in totals]


def _round_up(value: float) -> float:
    """Rounds up to a number whose quarters make round labels for an axis."""
    if value <= 0:
        return 1.0
    scale = 10.0 ** math.floor(math.log10(value))
    return scale * next(
        each for each in (1, 1.2, 1.6, 2, 4, 6, 8, 10) if each * scale >= value * 0.999
    )


def _tick(value: float, unit: str) -> str:
    if unit == "percent":
        return f"{value:g}%"
    return (
        format_amount(value, unit) if unit in ("microseconds", "bytes") else format_compact(value)
    )
