"""Writes a summary or a whole report as plain lines, for a terminal of 80 columns or an email."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

from nucmon.analysis.report.contents import MODELLED, Report
from nucmon.analysis.report.opening import Opening
from nucmon.analysis.section import align
from nucmon.formats.text import clean
from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.metrics.own_figures import figures_shown
from nucmon.metrics.schema import Table

_WIDTH = 80

_BRIEF = (
    *("elapsed_s", "commands", "etr", "itr", "transactions_per_s"),
    *("response_mean_us", "response_p99_us", "buffer_efficiency", "reads_per_s"),
    *("flushes", "structure_full", "cache_fill_pct", "cpu_busy_pct", "overhead_of_machine_pct"),
)
_BRIEF_IF_ANY = (
    *("interactive_pct", "cfint_pct", "batch_pct", "interactive_response_us"),
    *("favoured_pct", "favoured_ratio", "shared_queue_depth", "shared_queue_cost_pct"),
    *("pages_per_s", "wait_page_pct", "line_itr", "cf_busy_pct", "wait_rebuild_pct"),
)


def summary_lines(summary: Mapping[str, Any], tables: Iterable[Table] = ()) -> list[str]:
    """Lays out the main figures of a summary in two columns."""
    shown = figures_shown(tables)
    names = [*_BRIEF, *filter(summary.get, _BRIEF_IF_ANY)] if shown is FIGURES else shown
    lines = list(_figure_lines([shown[name] for name in names], summary))
    return [MODELLED, *lines] if summary["modelled"] else lines


def report_lines(report: Report) -> Iterator[str]:
    yield clean(f"Report on {report.run.name}")
    for line in report.heading():
        yield from textwrap.wrap(clean(line), _WIDTH, subsequent_indent="  ")
    if report.opening:
        yield from opening_lines(report.opening)
    yield from ("", "Summary")
    yield from (f"  {line}" for line in _figure_lines(report.figures(), report.summary))
    for section in report.sections():
        yield ""
        yield from section.lines()
    if settings := report.settings():
        yield from ("", "Settings at the end")
        pairs = clean(" ".join(f"{name}={value}" for name, value in settings.items()))
        yield from (
            f"  {line}" for line in textwrap.wrap(pairs, _WIDTH - 2, break_on_hyphens=False)
        )


def opening_lines(opening: Opening) -> Iterator[str]:
    yield from ("", clean(f"Verdict: {opening.title}"))
    for number, item in enumerate(opening.items, 1):
        yield from ("", clean(f"{number}. {item.heading}"))
        for label, text in item.parts:
            yield from paragraph(label, text)
    if opening.footnote:
        yield from ("", *textwrap.wrap(opening.footnote, _WIDTH))


def paragraph(label: str, text: str) -> list[str]:
    """Wraps text into an indented paragraph, with a label to the left of its first line."""
    start = f"  {label:<10}"
    wrapper = textwrap.TextWrapper(_WIDTH, start, " " * len(start), break_on_hyphens=False)
    return wrapper.wrap(clean(text))


def _figure_lines(figures: Iterable[Figure], summary: Mapping[str, Any]) -> Iterator[str]:
    cells = [(figure.label, figure.format(summary[figure.name])) for figure in figures]
    half = (len(cells) + 1) // 2
    pairs = zip_longest(cells[:half], cells[half:], fillvalue=("", ""))
    return align([(*left, "", *right) for left, right in pairs], (False, True, False, False, True))
