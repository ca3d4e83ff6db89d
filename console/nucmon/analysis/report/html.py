"""Writes a report as one HTML page, and chooses its charts and markers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nucmon.analysis.html import render
from nucmon.analysis.html.chart import Chart, Marker
from nucmon.analysis.report.contents import MODELLED, Report, change_text
from nucmon.formats.text import format_clock
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.own_figures import figures_of
from nucmon.source import Description

_TEMPLATE = Path(__file__).with_name("report.html.jinja")
_POINTS = 240
_MOST_MARKERS = 40
_TILES = ("etr", "itr", "response_p99_us", "buffer_efficiency", "cpu_busy_pct", "structure_full")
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
    Chart("Pages read back a second", ("pages_per_s",)),
    Chart("The nuclei at a standstill", ("wait_page_pct", "wait_rebuild_pct")),
    Chart("Disks and coupling facility", ("channel_busy_pct", "arm_busy_pct", "cf_busy_pct")),
)


def report_html(report: Report) -> str:
    description = report.run.description
    declared = figures_of(description.tables)
    tiles = description.look.headline if description.look else _TILES
    series, markers = report.span.series(_POINTS), _markers(report)
    page = render(
        _TEMPLATE,
        title=f"Report on {report.run.name}{' (modelled)' * description.modelled}",
        heading=[line for line in report.heading() if line != MODELLED],
        warning=MODELLED if description.modelled else None,
        report=report,
        tiles=[declared[name] for name in tiles],
        charts=[chart.html(series, markers, declared) for chart in _charts(description)],
        markers=markers if len(series) > 1 else [],
    )
    return str(page)


def _charts(description: Description) -> Iterator[Chart]:
    """Yields the engine's charts, or those that the source declares for its own screens.

    Figures share a chart only if they are on the same scale.
    """
    if description.look is None:
        yield from _CHARTS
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
