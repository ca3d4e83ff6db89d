"""Writes a history as one HTML page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from nucmon.analysis.html import render
from nucmon.analysis.html.axis import round_up
from nucmon.analysis.html.chart import Chart, Marker, PlotArea
from nucmon.formats.text import format_compact
from nucmon.history import wording
from nucmon.history.charts import WEEKDAYS, Series, figure_series, limit_series, week_title
from nucmon.history.reading import DatabaseDetail, DatabaseSummary, Overview, read_detail
from nucmon.history.schema import Limit
from nucmon.metrics.catalog import Figure

_PAGE = Path(__file__).with_name("history.html.jinja")
_CHART = _PAGE.with_name("chart.html.jinja")  # the loader finds it among the shared templates
_MOST_LIMIT_CHARTS = 4
_MOST_MARKERS = 30
_JOINED = timedelta(days=7)
_TICKS = 5


@dataclass(frozen=True, slots=True)
class _DayPlot(PlotArea):
    """A plot whose times are the ordinals of days. `series` gives only its two ends."""

    paths: Mapping[str, Sequence[tuple[date, float]]]

    def time_ticks(self) -> list[tuple[float, str]]:
        first, last = int(self.series[0][0]), int(self.series[-1][0])
        step = (last - first) // _TICKS + 1
        days = range(first + step // 4, last + 1 - step // 4, step)
        return [(self.x(day), str(date.fromordinal(day))) for day in days]

    def lines(self, figure: Figure) -> Iterator[str]:
        """The reports' own line, which is the first, is broken where they have a long gap."""
        points, is_first = self.paths[figure.name], figure.name == next(iter(self.paths))
        gaps = [n for n in range(1, len(points)) if points[n][0] - points[n - 1][0] > _JOINED]
        for start, end in pairwise([0, *(gaps if is_first else ()), len(points)]):
            yield " ".join(f"{self.x(d.toordinal())},{self.y(v)}" for d, v in points[start:end])


def history_html(path: Path, overview: Overview) -> str:
    databases = [_database(each, read_detail(path, each.dbid)) for each in overview.databases]
    return str(
        render(
            _PAGE,
            title=f"History {path.stem}",
            heading=[wording.extent(overview.databases)],
            warning=overview.caution,
            overview=wording.databases_section(overview),
            limits=wording.limits_section(overview.databases, dated_only=True),
            databases=databases,
            weekdays=WEEKDAYS,
            compact=format_compact,
        )
    )


def _database(summary: DatabaseSummary, detail: DatabaseDetail) -> Mapping[str, object]:
    markers = _markers(summary, detail)
    limits = [each for each in summary.limits if each.full_on][:_MOST_LIMIT_CHARTS]
    limits = limits or list(filter(None, [summary.nearest_limit]))
    charts = [_chart(limit_series(detail, limit), markers, limit) for limit in limits]
    charts += [_chart(series, markers, None) for series in figure_series(detail)]
    return {
        "summary": summary,
        "extent": wording.extent([summary]),
        "verdict": wording.verdict_sentence(summary),
        "charts": charts,
        "markers": markers,
        "week": detail.week,
        "week_title": week_title(detail),
        "busiest": max((etr or 0 for hours in detail.week for etr in hours), default=0),
        "limits": wording.limits_section([summary], dated_only=False),
    }


def _markers(summary: DatabaseSummary, detail: DatabaseDetail) -> list[Marker]:
    """Numbers the changes and unusual days in order. Those that would overlap share a number."""
    told = [(each.day, f"{each.text}.") for each in summary.changes]
    told += [(each.day, wording.unusual_text(each)) for each in summary.unusual_days]
    near_days = (detail.days[-1].day - detail.days[0].day).days / _MOST_MARKERS
    markers: list[Marker] = []
    for day, text in sorted(told):
        if markers and day.toordinal() - markers[-1].t <= near_days:
            markers[-1] = replace(markers[-1], text=f"{markers[-1].text} {day}: {text}")
        else:
            markers.append(Marker(day.toordinal(), str(len(markers) + 1), f"{day}: {text}"))
    return markers


def _chart(series: Series, markers: Sequence[Marker], limit: Limit | None) -> str:
    """With a limit that will be reached, the chart goes on to show when."""
    if len(series.values) < 2:
        return ""
    first, last = min(series.values), max(series.values)
    paths, end = {"Daily peak" if limit else series.title: list(series.values.items())}, last
    if limit and limit.full_on and limit.full_on > last:
        end = min(limit.latest or date.max, last + 2 * (last - first))
        ways = {"Earliest": limit.earliest, "Likely": limit.full_on, "Latest": limit.latest}
        paths |= {f"{word} {day}": _way(limit, day, end) for word, day in ways.items() if day}
    return render(
        _CHART,
        chart=Chart(series.title, tuple(paths)),
        figures=[Figure(label, label, series.unit, "") for label in paths],
        plot=_DayPlot([(first.toordinal(), {}), (end.toordinal(), {})], _top(series), paths),
        markers=[each for each in markers if first.toordinal() <= each.t <= last.toordinal()],
    )


def _top(series: Series) -> float:
    highest = max(series.values.values())
    if series.unit == "percent":
        return max(highest, 100)
    step = 1024 ** (int(highest).bit_length() // 10) if series.unit == "bytes" else 1
    return float(round_up(highest / step) * step)


def _way(limit: Limit, full_on: date, end: date) -> list[tuple[date, float]]:
    """A straight line from the last week's peak to the limit, as far as the chart goes."""
    part = min((end - limit.day).days / max((full_on - limit.day).days, 1), 1)
    reached_pct = limit.week_pct + (100 - limit.week_pct) * part
    return [(limit.day, limit.week_pct), (min(full_on, end), reached_pct)]
