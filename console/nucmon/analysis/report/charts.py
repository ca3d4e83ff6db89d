"""Chooses and draws the charts of a report: figures over time, and totals as bars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from nucmon.analysis.html.bars import Bar, Bars
from nucmon.analysis.html.chart import Chart, Marker
from nucmon.analysis.report.contents import Report, change_text
from nucmon.formats.text import format_clock
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.source import Description

_POINTS = 240
_MOST_MARKERS = 40
_MOST_BARS = 16
_CHARTS = (
    Chart("ETR, commands a second", ("etr",)),
    Chart("Response time", ("response_p50_us", "response_mean_us", "response_p99_us")),
    Chart("Where commands spend their time", tuple(TIME_SHARES), stacked=True),
    Chart("CPU and overhead, of the machine", ("cpu_busy_pct", "overhead_of_machine_pct")),
    Chart("Changed blocks", ("cache_fill_pct", "flush_busy_pct")),
    Chart("ASSO and DATA blocks", ("reads_per_s", "writes_per_s")),
    Chart("Buffer efficiency, a lower bound where nothing was read", ("buffer_efficiency",)),
    Chart("Structure-full events a second", ("structure_full_per_s",)),
    Chart("Shares of the processors", ("interactive_pct", "cfint_pct", "batch_pct", "knee_pct")),
    Chart("Favoured and other work", ("favoured_pct", "other_pct")),
    Chart("Depth of the shared queue", ("shared_queue_depth",)),
    Chart("Pages read back a second", ("pages_per_s",)),
    Chart("The nuclei at a standstill", ("wait_page_pct", "wait_rebuild_pct")),
    Chart("Disks and coupling facility", ("channel_busy_pct", "arm_busy_pct", "cf_busy_pct")),
)
_SUBSTITUTES = {  # for a source that lacks a figure, as Adabas on Linux does
    "buffer_efficiency": Chart("Hit rate", ("hit_rate_pct",)),
    "reads_per_s": Chart("I/Os a second", ("ios_per_s",)),
}


class _Totals(NamedTuple):
    """A column of one of the report's tables, which is drawn as bars."""

    title: str
    section: str
    label: str  # a pattern for a row
    column: str
    unit: str
    guideline: Bar | None = None


_TOTALS = (
    _Totals("Commands by thread", "commands_by_thread", "Thread {thread}", "share_pct", "percent"),
    _Totals("High-water marks", "high_water", "{name}", "peak_pct", "percent", Bar("Full", 100)),
    _Totals("Reads by container", "io", "{container}", "reads", "count"),
    _Totals("Writes by container", "io", "{container}", "writes", "count"),
    _Totals("I/Os by container", "io", "{container}", "ios", "count"),
    _Totals("Commands by response code", "responses", "Response {code}", "commands", "count"),
)
_LOW_EFFICIENCY = Bar("Guideline", 10)  # Software AG's manuals suggest a larger pool below this


class Drawn(NamedTuple):
    topics: Sequence[str]  # the names of its figures, or the column of a table, as in `io.reads`
    html: str


@dataclass(frozen=True, slots=True)
class Charts:
    over_time: Sequence[Drawn]  # none for a listing, which has a single interval
    totals: Sequence[Drawn]
    markers: Sequence[Marker]  # on the charts over time

    @classmethod
    def of(cls, report: Report) -> Self:
        run, series, markers = report.run, report.span.series(_POINTS), _markers(report)
        declared = figures_of(run.description.tables)
        over_time = [
            Drawn(chart.names, html)
            for chart in _charts(run.description)
            if (html := chart.html(series, markers, declared, run.started))
        ]
        totals = [each for each in _totals(report, bool(over_time)) if each.html]
        return cls(over_time, totals, markers if over_time else [])

    def figures(self) -> list[str]:
        """Those over time, or else the totals."""
        return [each.html for each in self.over_time or self.totals]


def _totals(report: Report, has_series: bool) -> Iterator[Drawn]:
    period = report.period()
    if not has_series and (efficiency := report.summary["buffer_efficiency"]):
        bars = Bars(
            "Buffer efficiency", "ratio", [Bar("This run", efficiency)], period, _LOW_EFFICIENCY
        )
        yield Drawn(["buffer_efficiency"], bars.html())
    elif not has_series and (hit_pct := report.summary["hit_rate_pct"]) is not None:
        bars = Bars("Hit rate", "percent", [Bar("This run", hit_pct)], period)
        yield Drawn(["hit_rate_pct"], bars.html())
    rows = {section.key: section.rows for section in report.statistics}
    for each in _TOTALS:
        known = [row for row in rows.get(each.section, ()) if row.get(each.column) is not None]
        if any(row[each.column] for row in known):
            every = [Bar(each.label.format_map(row), row[each.column]) for row in known]
            # Threads are in order, and the first and the last of them tell the most.
            half = _MOST_BARS // 2
            shown = (
                every[:half] + every[half:][-half:] if "thread" in each.label else _highest(every)
            )
            note = period + f"; {len(shown)} of {len(every)} are shown" * (len(shown) < len(every))
            bars = Bars(each.title, each.unit, shown, note, each.guideline)
            yield Drawn([f"{each.section}.{each.column}"], bars.html())


def _highest(bars: Sequence[Bar]) -> list[Bar]:
    return sorted(bars, key=lambda bar: -bar.value)[:_MOST_BARS]


def _charts(description: Description) -> Iterator[Chart]:
    """Yields the engine's charts, or those that the source declares for its own screens.

    Figures share a chart only if they are on the same scale.
    """
    if description.look is None:
        yield from _CHARTS
        shown = figures_shown(description.tables)
        yield from (chart for lacked, chart in _SUBSTITUTES.items() if lacked not in shown)
        return
    declared = figures_of(description.tables)
    groups = [g for page in description.look.pages for view in page.views for g in view.charts]
    yield from dict.fromkeys(Chart(g.title, g.figures) for g in groups if g.same_scale)
    alone = dict.fromkeys(name for g in groups if not g.same_scale for name in g.figures)
    yield from (Chart(declared[name].label, (name,)) for name in alone)


def _markers(report: Report) -> list[Marker]:
    """Numbers the changes and marks in order. Those that would overlap share a number."""
    moments = [
        (effect.changes[0].t, ", ".join(change_text(report.run, c) for c in effect.changes))
        for effect in report.effects
    ]
    moments += [(event.t, event.text) for event in report.notable if event.kind == "mark"]
    near_s = report.summary["elapsed_s"] / _MOST_MARKERS
    markers: list[Marker] = []
    for t, text in sorted(moments):
        line = f"{format_clock(t)} {text}"
        if markers and t - markers[-1].t < near_s:
            markers[-1] = replace(markers[-1], text=f"{markers[-1].text}; {line}")
        else:
            markers.append(Marker(t, str(len(markers) + 1), line))
    return markers
