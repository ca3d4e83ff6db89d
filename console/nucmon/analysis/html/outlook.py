"""Draws a figure over days or months, with the band of its range and the line of its limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nucmon.analysis.html import axis, render
from nucmon.analysis.html.chart import Marker

_TEMPLATE = Path(__file__).with_name("outlook.html.jinja")


class Point(NamedTuple):
    t: float
    low: float
    value: float
    high: float


@dataclass(frozen=True, slots=True)
class Outlook:
    WIDTH, LEFT, RIGHT, TOP, BOTTOM = 560, 56, 524, 18, 176

    title: str
    note: str
    unit: str
    points: Sequence[Point]  # in order of time; two at one time make a step
    ticks: Sequence[tuple[float, str]]
    limit: float | None = None
    markers: Sequence[Marker] = ()

    def html(self) -> str:
        """Returns a `figure` element, or nothing if the points cover no time."""
        if not self.points or (start := self.points[0].t) == (end := self.points[-1].t):
            return ""
        needed = max(self.limit or 0, *(point.value for point in self.points))
        reach = max(point.high for point in self.points)
        highest = axis.top(needed, reach, self.unit)

        def x(t: float) -> float:
            return round(self.LEFT + (self.RIGHT - self.LEFT) * (t - start) / (end - start), 1)

        def y(value: float) -> float:
            return round(self.BOTTOM - (self.BOTTOM - self.TOP) * min(value / highest, 1), 1)

        ticks, is_cut = axis.ticks(highest, self.unit), reach > highest * 1.01
        return render(_TEMPLATE, chart=self, x=x, y=y, ticks=ticks, is_cut=is_cut)
