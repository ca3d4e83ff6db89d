"""A report as one HTML page that needs no other file, no network and no script."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape
from importlib import resources

from nucmon.analysis.chart import Chart, Marker
from nucmon.analysis.report import MODELLED, Report, change_text
from nucmon.analysis.section import Section
from nucmon.formats.text import clean, format_clock
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.source import Description

DOCTYPE = "<!DOCTYPE html>"

_POINTS = 240
_MOST_MARKERS = 40
_TILES = ("etr", "itr", "response_p99_us", "buffer_efficiency", "cpu_busy_pct", "structure_full")
_CHARTS = (
    Chart("ETR, commands a second", ("etr",)),
    Chart("Response time", ("response_p50_us", "response_mean_us", "response_p99_us")),
    Chart("Where commands spend their time", tuple(TIME_SHARES), stacked=True),
    Chart("Processors, and overhead as a share of their use", ("cpu_busy_pct", "overhead_pct")),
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
    modelled = " (modelled)" * report.run.description.modelled
    title = _text(f"Report on {report.run.name}{modelled}")
    style = resources.files("nucmon.analysis").joinpath("report.css").read_text("utf-8")
    return "\n".join(
        [
            DOCTYPE,
            '<html lang="en"><head><meta charset="utf-8">',
            '<meta http-equiv="Content-Security-Policy" '
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{style}</style></head><body>",
            f"<header><h1>{title}</h1>",
            *(_paragraph(line) for line in report.heading()),
            "</header>",
            *_body(report),
            "<footer>Made by nucmon. A dash stands for a value that is unknown, and &gt; for a "
            "lower bound.</footer>",
            "</body></html>\n",
        ]
    )


def _body(report: Report) -> Iterator[str]:
    description = report.run.description
    tiles = description.look.headline if description.look else _TILES
    yield f'<dl class="tiles">{"".join(_figure(report, name) for name in tiles)}</dl>'
    series, markers = report.span.series(_POINTS), _markers(report)
    declared = figures_of(description.tables)
    charts = (chart.html(series, markers, declared) for chart in _charts(description))
    yield f'<div class="charts">{"".join(charts)}</div>'
    if markers and len(series) > 1:
        keys = (f"<li><b>{marker.label}</b> {_text(marker.text)}</li>" for marker in markers)
        yield f'<ul class="key">{"".join(keys)}</ul>'
    shown = figures_shown(description.tables).items()
    figures = "".join(_figure(report, n) for n, f in shown if f.worth_showing(report.summary[n]))
    yield f'<section><h2>Summary</h2><dl class="list">{figures}</dl></section>'
    yield f'<div class="tables">{"".join(map(_section, report.sections()))}</div>'
    if settings := report.settings():
        pairs = "".join(_pair(name, value) for name, value in settings.items())
        yield f'<section><h2>Settings at the end</h2><dl class="list">{pairs}</dl></section>'


def _charts(description: Description) -> Iterator[Chart]:
    """The engine's, or those of a source's own screens. Only like figures share one."""
    if description.look is None:
        yield from _CHARTS
        return
    declared = figures_of(description.tables)
    groups = [g for page in description.look.pages for view in page.views for g in view.charts]
    yield from dict.fromkeys(Chart(g.title, g.figures) for g in groups if g.same_scale)
    alone = dict.fromkeys(name for g in groups if not g.same_scale for name in g.figures)
    yield from (Chart(declared[name].label, (name,)) for name in alone)


def _markers(report: Report) -> list[Marker]:
    """Changes and marks, numbered in order. Those that would overlap share a number."""
    moments = [
        (effect.changes[0].t, ", ".join(change_text(report.run, c) for c in effect.changes))
        for effect in report.effects
    ]
    moments += [(event.t, event.text) for event in report.notable if event.kind == "mark"]
    near_s = report.summary["elapsed_s"] / _MOST_MARKERS
    markers: list[Marker] = []
    for t, text in sorted(moments):
        line = clean(f"{format_clock(t)} {text}")
        if markers and t - markers[-1].t < near_s:
            markers[-1] = replace(markers[-1], text=f"{markers[-1].text}; {line}")
        else:
            markers.append(Marker(t, str(len(markers) + 1), line))
    return markers


def _figure(report: Report, name: str) -> str:
    figure = figures_of(report.run.description.tables)[name]
    return _pair(figure.label, figure.format(report.summary[name]), figure.help)


def _pair(name: str, value: str, hint: str = "") -> str:
    return f'<div title="{_text(hint)}"><dt>{_text(name)}</dt><dd>{_text(value)}</dd></div>'


def _section(section: Section) -> str:
    styles = ["" if field.unit == "text" else ' class="n"' for field in section.fields]

    def row(tag: str, cells: list[str]) -> str:
        styled = zip(styles, cells, strict=True)
        return (
            f"<tr>{''.join(f'<{tag}{style}>{_text(cell)}</{tag}>' for style, cell in styled)}</tr>"
        )

    head = row("th", [field.label for field in section.fields])
    body = "".join(row("td", cells) for cells in section.cells())
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>" if body else ""
    note = _paragraph(section.note) if section.note else ""
    return f"<section><h2>{_text(section.title)}</h2>{table}{note}</section>"


def _paragraph(line: str) -> str:
    return f'<p class="modelled">{line}</p>' if line == MODELLED else f"<p>{_text(line)}</p>"


def _text(text: str) -> str:
    return escape(clean(text))
