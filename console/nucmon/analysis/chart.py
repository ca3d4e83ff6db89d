"""Charts over time as inline SVG. Colours come from the page's style sheet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby, pairwise

from nucmon.formats.text import format_amount, format_clock, format_compact
from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import Figures

_WIDTH, _HEIGHT = 560, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 534, 18, 176
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)


@dataclass(frozen=True, slots=True)
class Marker:
    t: float
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Chart:
    """Figures of one unit, as lines or stacked."""

    title: str
    names: tuple[str, ...]
    stacked: bool = False

    def html(
        self,
        series: Sequence[tuple[float, Figures]],
        markers: Sequence[Marker],
        declared: Mapping[str, Figure],
    ) -> str:
        """A `figure` element, or nothing if under two points are known, or it has not come up."""
        names = [n for n in self.names if sum(step[n] is not None for _, step in series) > 1]
        if not names:
            return ""
        highest = max(step[name] or 0 for name in names for _, step in series)
        if not highest and declared[names[0]].special:
            return ""
        unit = declared[names[0]].unit
        plot = _Plot(series[0][0], series[-1][0], 100 if self.stacked else _round_up(highest))
        shapes = (
            plot.areas(series, [declared[name] for name in names])
            if self.stacked
            else plot.lines(series, names)
        )
        legend = "".join(
            f'<span class="s{number}"><i></i>{escape(declared[name].label)}</span>'
            for number, name in enumerate(names)
            if len(self.names) > 1
        )
        drawing = "".join([*plot.axes(unit), *shapes, *plot.markers(markers)])
        return (
            f"<figure><figcaption><b>{escape(self.title)}</b>{legend}</figcaption>"
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(self.title)}">'
            f"{drawing}</svg></figure>"
        )


@dataclass(frozen=True, slots=True)
class _Plot:
    start_s: float
    end_s: float
    top: float

    def x(self, t: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (t - self.start_s) / (self.end_s - self.start_s), 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / self.top, 1)

    def axes(self, unit: str) -> Iterator[str]:
        for quarter in range(5):
            value = self.top * quarter / 4
            y = self.y(value)
            yield f'<line class="grid" x1="{_LEFT}" x2="{_RIGHT}" y1="{y}" y2="{y}"/>'
            yield f'<text class="y" x="{_LEFT - 6}" y="{y + 4}">{_tick(value, unit)}</text>'
        least_s = (self.end_s - self.start_s) / 6
        days_s = 86400 * math.ceil(least_s / 86400)
        step_s = next((each for each in _TIME_STEPS_S if each >= least_s), days_s)
        for t in range(math.ceil(self.start_s / step_s) * step_s, int(self.end_s) + 1, step_s):
            yield f'<text x="{self.x(t)}" y="{_BOTTOM + 17}">{format_clock(t)}</text>'

    def lines(self, series: Sequence[tuple[float, Figures]], names: list[str]) -> Iterator[str]:
        """A line breaks where its figure is unknown."""
        for number, name in enumerate(names):
            points = [(t, step[name]) for t, step in series]
            for known, stretch in groupby(points, lambda point: point[1] is not None):
                if known:
                    path = " ".join(f"{self.x(t)},{self.y(value or 0)}" for t, value in stretch)
                    yield f'<path class="line s{number}" d="M{path} h0"/>'

    def areas(
        self, series: Sequence[tuple[float, Figures]], stacked: list[Figure]
    ) -> Iterator[str]:
        names = [figure.name for figure in stacked]
        edges = [
            [
                f"{self.x(t)},{self.y(sum(step[n] or 0 for n in names[:count]))}"
                for t, step in series
            ]
            for count in range(len(names) + 1)
        ]
        for number, (lower, upper) in enumerate(pairwise(edges)):
            points = " ".join([*upper, *reversed(lower)])
            title = f"<title>{escape(stacked[number].label)}</title>"
            yield f'<polygon class="s{number}" points="{points}">{title}</polygon>'

    def markers(self, markers: Sequence[Marker]) -> Iterator[str]:
        for marker in markers:
            x = self.x(min(max(marker.t, self.start_s), self.end_s))
            yield (
                f'<g class="marker"><title>{escape(marker.text)}</title>'
                f'<line x1="{x}" x2="{x}" y1="{_TOP - 3}" y2="{_BOTTOM}"/>'
                f'<text x="{x}" y="{_TOP - 6}">{escape(marker.label)}</text></g>'
            )


def _round_up(value: float) -> float:
    """The next number above whose quarters are round."""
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
