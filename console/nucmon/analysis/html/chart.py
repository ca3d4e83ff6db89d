"""Draws charts over time as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from nucmon.analysis.html import axis, render
from nucmon.formats.quantities import exact_duration
from nucmon.formats.text import format_clock
from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import Figures

_TEMPLATE = Path(__file__).with_name("chart.html.jinja")
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)
_LEAST_LABELLED_PCT = 12  # a thinner band has no room for its name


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
        started: datetime | None = None,
    ) -> str:
        """Returns a `figure` element, or nothing if there is nothing to draw.

        A figure needs two known points. A figure that only some runs have must also rise above 0.
        If the time at which the run `started` is given, the axis shows the time of day as well.
        """
        names = [n for n in self.names if sum(step[n] is not None for _, step in series) > 1]
        if not names:
            return ""
        highest = max(step[name] or 0 for name in names for _, step in series)
        if not highest and declared[names[0]].special:
            return ""
        figures = [declared[name] for name in names]
        plot = PlotArea(
            series, 100 if self.stacked else axis.top(highest, 0, figures[0].unit), started=started
        )
        return render(_TEMPLATE, chart=self, figures=figures, plot=plot, markers=markers)


@dataclass(frozen=True, slots=True)
class PlotArea:
    """Turns times and values into the coordinates that the template draws."""

    WIDTH, LEFT, RIGHT, TOP, BOTTOM = 560, 56, 528, 18, 176

    series: Sequence[tuple[float, Figures]]
    highest: float
    started: datetime | None = field(default=None, kw_only=True)

    def x(self, t: float) -> float:
        start_s, end_s = self.series[0][0], self.series[-1][0]
        into_s = min(max(t, start_s), end_s) - start_s
        return round(self.LEFT + (self.RIGHT - self.LEFT) * into_s / (end_s - start_s), 1)

    def y(self, value: float) -> float:
        return round(self.BOTTOM - (self.BOTTOM - self.TOP) * value / self.highest, 1)

    def value_ticks(self, unit: str) -> list[tuple[float, str]]:
        return [(self.y(value), label) for value, label in axis.ticks(self.highest, unit)]

    def time_ticks(self) -> list[tuple[float, str]]:
        if self.started:  # they go under those of the clock, and must not look like them
            return [(self.x(t), f"+{exact_duration(t)}") for t in self._tick_times()]
        return [(self.x(t), format_clock(t)) for t in self._tick_times()]

    def clock_ticks(self) -> list[tuple[float, str]]:
        """The same ticks by the clock, or by the calendar if they are days apart."""
        if self.started is None:
            return []
        times = self._tick_times()
        pattern = (
            "%d %b" if times.step >= 86400 else "%a %H:%M" if times.step > 14400 else "%H:%M:%S"
        )
        moments = ((t, self.started + timedelta(seconds=t)) for t in times)
        return [(self.x(t), moment.strftime(pattern)) for t, moment in moments]

    def _tick_times(self) -> range:
        start_s, end_s = self.series[0][0], self.series[-1][0]
        least_s = (end_s - start_s) / 6
        days_s = 86400 * math.ceil(least_s / 86400)
        step_s = next((each for each in _TIME_STEPS_S if each >= least_s), days_s)
        first = math.ceil(start_s / step_s - 0.02)  # samples are taken slightly late
        return range(first * step_s, int(end_s) + 1, step_s)

    def lines(self, figure: Figure) -> Iterator[str]:
        """Yields the points of each piece of a line. It breaks where the figure is unknown."""
        points = [(t, step[figure.name]) for t, step in self.series]
        for known, piece in groupby(points, lambda point: point[1] is not None):
            if known:
                yield " ".join(f"{self.x(t)},{self.y(value or 0)}" for t, value in piece)

    def band(self, stack: Sequence[Figure]) -> str:
        """Returns the outline of the last figure's area, which lies on top of the others."""
        return " ".join([*self._edge(stack), *reversed(self._edge(stack[:-1]))])

    def band_label(self, stack: Sequence[Figure]) -> tuple[float, float] | None:
        """Returns where to name the last figure's area, so that it can be told without colour."""
        name, reach = stack[-1].name, len(self.series) // 10
        shares = [step[name] or 0 for _, step in self.series]
        inner = range(reach, len(shares) - reach)
        room = {n: min(shares[n - reach : n + reach + 1]) for n in inner}
        best = max(room, key=room.__getitem__)
        if room[best] < _LEAST_LABELLED_PCT:
            return None
        t, step = self.series[best]
        middle = sum(step[each.name] or 0 for each in stack) - shares[best] / 2
        return min(max(self.x(t), self.LEFT + 60), self.RIGHT - 60), self.y(middle)

    def _edge(self, stack: Sequence[Figure]) -> list[str]:
        totals = ((t, sum(step[each.name] or 0 for each in stack)) for t, step in self.series)
        return [f"{self.x(t)},{self.y(total)}" for t, total in totals]
