"""Chooses the charts that bear on a finding or on a change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from nucmon.analysis.html.chart import Marker
from nucmon.analysis.report import Report
from nucmon.analysis.report.charts import Charts
from nucmon.analysis.section import Section
from nucmon.metrics.catalog import Figure

_MOST_CHARTS = 6
_FEWEST_CHARTS = 2
_SPELT_OUT = {"etr": "ETR, commands a second", "itr": "ITR, commands a CPU second"}
_ALWAYS = ("etr", "response_mean_us")
_READS = ("buffer_efficiency", "hit_rate_pct", "reads_per_s", "wait_read_pct", "io.reads", "io.ios")
_THREADS = ("wait_queued_pct", "commands_by_thread.share_pct")
_FLUSHES = ("flush_busy_pct", "wait_flush_pct", "writes_per_s")
_CACHE = ("structure_full_per_s", "cache_fill_pct", "wait_full_pct")
_PROCESSORS = ("cpu_busy_pct", "wait_queued_pct")
_LOGS = ("wait_log_pct", "io.writes")
_MARKS = ("high_water.peak_pct",)

SYMPTOMS = {
    "stall": ("wait_hold_pct",),
    "hold-contention": ("wait_hold_pct",),
    "facility-lost": ("wait_rebuild_pct",),
    "paging": ("pages_per_s", "wait_page_pct"),
    "knee": ("cfint_pct",),
    "other-work": ("cfint_pct", "favoured_ratio"),
    "uneven-backlog": ("backlog_transactions", "backlog_wait_us"),
    "structure-full": _CACHE,
    "few-directory-entries": _READS,
    "flush-wait": _FLUSHES,
    "flush-lags": _FLUSHES,
    "disk-reads": _READS,
    "few-threads": _THREADS,
    "nucleus-saturated": _PROCESSORS,
    "processors-saturated": _PROCESSORS,
    "log-buffers": _LOGS,
    "log-limit": _LOGS,
    "refusals": ("responses.commands", *_MARKS),
    "nearly-full": _MARKS,
    "LBP": _READS,
    "NT": _THREADS,
    "CLUCACHESIZE": _CACHE,
    "LFIOP": _FLUSHES,
    "FMXIO": _FLUSHES,
    "nuclei": _PROCESSORS,
}
"""The figures and totals in which a problem shows, or a setting does, the most telling first."""


def spelt_out(figure: Figure) -> str:
    """A figure's label, for readers who do not use nucmon."""
    return _SPELT_OUT.get(figure.name, figure.label)


@dataclass(frozen=True, slots=True)
class Evidence:
    charts: Sequence[str]
    markers: Sequence[Marker]
    figures: Sequence[tuple[str, str]]  # the labels and values of the run's main known figures
    tried: Sequence[Section]  # what was measured when the run itself changed the same settings

    @classmethod
    def of(cls, report: Report, subjects: Iterable[str], changed: Collection[str] = ()) -> Self:
        """`subjects` are the words of problems and the names of settings, worst first."""
        charts = Charts.of(report)
        every = [*charts.over_time, *charts.totals]
        topics = [*_ALWAYS, *(name for each in subjects for name in SYMPTOMS.get(each, ()))]
        chosen = list(dict.fromkeys(c.html for name in topics for c in every if name in c.topics))
        others = [each.html for each in every if each.html not in chosen]
        # A source with screens of its own has problems that the table above does not know.
        wanted = _MOST_CHARTS if report.run.description.look else _FEWEST_CHARTS
        missing = max(wanted - len(chosen), 0)
        tried = [
            report.effect_section(effect)
            for effect in report.effects
            if effect.differences and any(change.name in changed for change in effect.changes)
        ]
        known = [(each, report.summary[each.name]) for each in report.headline()]
        return cls(
            [*chosen, *others[:missing]][:_MOST_CHARTS],
            charts.markers,
            [
                (spelt_out(figure), figure.format(value))
                for figure, value in known
                if value is not None
            ],
            tried[-2:],
        )
