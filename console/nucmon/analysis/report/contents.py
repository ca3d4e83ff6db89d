"""Collects what a report says about a run, or a range of it, for text, JSON and HTML alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nucmon.analysis.clock import period
from nucmon.analysis.effect import Effect, effects
from nucmon.analysis.listed import listed_sections
from nucmon.analysis.noise import Difference
from nucmon.analysis.report.opening import Opening
from nucmon.analysis.report.statistics import statistics
from nucmon.analysis.section import Field, Section
from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.analysis.top.columns import top_sections
from nucmon.analysis.top.ranking import Ranker
from nucmon.formats.text import (
    UNKNOWN,
    format_change,
    format_clock,
    format_duration,
    format_percent,
)
from nucmon.metrics.catalog import Figure
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.recording.timeline import Query, Run, Timeline
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value
from nucmon.source import Change, Event

MODELLED = "These figures are modelled, not measured."

_IMPORT_WARNING = "IMP003"
_HEADLINE = ("etr", "itr", "response_p99_us", "buffer_efficiency", "cpu_busy_pct", "structure_full")


@dataclass(frozen=True, slots=True)
class Report:
    run: Run
    span: Span
    summary: Mapping[str, Any]
    statistics: Sequence[Section]
    effects: Sequence[Effect]
    notable: Sequence[Event]  # alerts, marks and errors
    detail_from_s: float  # above 0 if a size cap has dropped the oldest samples
    opening: Opening | None = None  # which `diagnosis.consultation.diagnosed_report` adds
    warnings: Sequence[str] = ()  # what the import that made this recording doubted

    def to_json(self) -> dict[str, Any]:
        return {
            **self.summary,
            **(self.opening.json if self.opening else {}),
            "started": self.run.started.isoformat(),
            "warnings": list(self.warnings),
            "statistics": {section.key: list(section.rows) for section in self.statistics},
            "effects": [asdict(effect) for effect in self.effects],
            "notable_events": self._notable_section(with_alerts=True).rows,
        }

    def heading(self) -> list[str]:
        """Returns the lines that say what was run, when, and which range the report covers."""
        start_s, end_s = self.summary["start_s"], self.summary["end_s"]
        lines = [
            f"{self.run.description.title}, started {self.run.started:%Y-%m-%d %H:%M:%S %z}",
            f"From {format_clock(start_s)} to {format_clock(end_s)} "
            f"({format_duration(end_s - start_s)})",
        ]
        return [*lines, *self.cautions(), *[MODELLED] * self.run.description.modelled]

    def cautions(self) -> list[str]:
        """Returns what the reader should know about gaps and doubts in the figures."""
        lines = []
        if self.detail_from_s > self.summary["start_s"] + 2 * self.run.interval_s:
            lines.append(
                f"The samples before {format_clock(self.detail_from_s)} were dropped: charts, "
                "threads and high-water marks begin there."
            )
        return [*lines, *(f"Warning from the import: {text}" for text in self.warnings)]

    def period(self) -> str:
        """Returns the range that the report covers, by the calendar and the clock."""
        return period(self.run.started, self.summary["start_s"], self.summary["end_s"])

    def headline(self) -> list[Figure]:
        """Returns the few figures with which a page opens."""
        description = self.run.description
        declared = figures_of(description.tables)
        return [declared[n] for n in (description.look.headline if description.look else _HEADLINE)]

    def figures(self) -> list[Figure]:
        """Returns the figures of the summary that are worth showing for this run."""
        shown = figures_shown(self.run.description.tables).values()
        return [each for each in shown if each.worth_showing(self.summary[each.name])]

    def sections(self) -> list[Section]:
        """Returns the tables that follow the summary, in reading order."""
        # An alert tells of one moment, and could disagree with the findings for the whole range.
        notable = self._notable_section(with_alerts=self.opening is None)
        rest = [*map(self.effect_section, self.effects), notable]
        return [*self.statistics, *(each for each in rest if each.rows or each.note)]

    def settings(self) -> dict[str, str]:
        """Returns the settings that have a value at the end, written as a user would type them."""
        values = self.summary["settings"].items()
        if self.run.description.look:  # a server can have hundreds, so defaults are left out
            usual = {each.name: each.factory for each in self.run.description.parameters}
            values = [(name, value) for name, value in values if value != usual.get(name)]
        return {name: setting_text(self.run, name, v) for name, v in values if v is not None}

    def effect_section(self, effect: Effect) -> Section:
        changes = ", ".join(change_text(self.run, change) for change in effect.changes)
        title = f"Change at {format_clock(effect.changes[0].t)}: {changes}"
        note = (
            f"Over {format_duration(effect.before_s)} before and "
            f"{format_duration(effect.after_s)} after."
            if effect.differences
            else "Too near to the start, the end or another change to be judged."
        )
        return differences_section(title, ("Before", "After"), effect.differences, note, self.run)

    def _notable_section(self, *, with_alerts: bool) -> Section:
        """Lists alerts, marks and errors. One that repeats is listed once, with a count."""
        folded: dict[tuple[str, str], dict[str, Any]] = {}
        for number, event in enumerate(self.notable):
            key = (event.kind, f"{number}" if event.kind == "mark" else event.id)
            kind = "error" if event.kind == "message" else event.kind
            first = {"t": event.t, "kind": kind, "id": event.id, "times": 0, "text": event.text}
            folded.setdefault(key, first)["times"] += 1
        fields = (
            Field("t", "First", "clock"),
            Field("kind", "Kind", "text"),
            Field("times", "Times"),
            Field("text", "Text", "text"),
        )
        rows = [row for row in folded.values() if with_alerts or row["kind"] != "alert"]
        title = "Alerts, marks and errors" if with_alerts else "Marks and errors"
        return Section("notable_events", title, fields, rows)


def build_report(
    timeline: Timeline, query: Query, start_s: float | None = None, end_s: float | None = None
) -> Report:
    span = Span.between(timeline, start_s, end_s).answered()
    notable = [
        event
        for event in timeline.events()
        if event.kind in ("alert", "mark") or (event.kind, event.level) == ("message", "error")
        if event.t >= (start_s or 0) and (end_s is None or event.t <= end_s)
    ]
    return Report(
        timeline.run,
        span,
        summary(timeline, start_s, end_s),
        _statistics(span, query),
        effects(timeline, start_s, end_s),
        notable,
        timeline.sample(0).t if len(timeline) > 1 else 0.0,
        warnings=[event.text for event in timeline.events() if event.id == _IMPORT_WARNING],
    )


def _statistics(span: Span, query: Query) -> list[Section]:
    """Returns the rankings and the standard sections, with the lists that the source declares."""
    description, interval = span.timeline.run.description, span.interval()
    look, tables = description.look, description.tables
    sections = []
    if look is None or look.standard_screens:
        ranker = Ranker(span.timeline, query)
        sections = [*top_sections(ranker, ranker.rank(span) or {})]
        sections += statistics(tables, interval, query)
    if look:
        sections += [each for each in listed_sections(look, tables, interval) if each.rows]
    return list({section.key: section for section in sections}.values())


def differences_section(
    title: str,
    sides: tuple[str, str],
    differences: Iterable[Difference],
    note: str = "",
    run: Run | None = None,
) -> Section:
    """Builds a table of figures on two sides. Give `run` if its source has figures of its own."""
    declared = figures_of(run.description.tables if run else ())
    rows = [
        {
            "figure": declared[each.name].label,
            "before": declared[each.name].format(each.before),
            "after": declared[each.name].format(each.after),
            "change": format_change(each.change_pct),
            "noise": format_percent(each.noise_pct),
            "verdict": each.verdict,
        }
        for each in differences
        if (each.before, each.after) != (None, None)
    ]
    fields = (
        Field("figure", "", "text"),
        Field("before", sides[0]),
        Field("after", sides[1]),
        Field("change", "Change"),
        Field("noise", "Noise"),
        Field("verdict", "Verdict", "text"),
    )
    return Section("differences", title, fields, rows, note)


def setting_text(run: Run, name: str, value: Value) -> str:
    """Writes a setting's value as a user would type it."""
    if value is None:
        return UNKNOWN
    declared = next((each for each in run.description.parameters if each.name == name), None)
    return format_value(declared, value) if declared else str(value)


def change_text(run: Run, change: Change) -> str:
    old, new = (setting_text(run, change.name, value) for value in (change.old, change.new))
    where = "" if change.nucleus is None else f" on nucleus {change.nucleus}"
    return f"{change.name} {old} to {new}{where}"
