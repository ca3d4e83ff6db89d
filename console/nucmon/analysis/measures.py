"""Defines the names that expressions can use, and gives their values over a range of a run."""

from collections.abc import Iterable
from functools import cached_property

from nucmon.analysis.expression import Kind, Reference, Resolver, Result
from nucmon.analysis.span import Span
from nucmon.analysis.summary import settings_at
from nucmon.formats.mistakes import unknown
from nucmon.formats.text import format_number
from nucmon.metrics.figures import Figures, figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Unit
from nucmon.source import Description


def vocabulary(description: Description, alerts: Iterable[str] = ()) -> Resolver:
    """Returns a resolver for the names that a source offers. It accepts any letter case."""
    tables = description.tables
    kinds: dict[str, Kind] = dict.fromkeys((*figures_of(tables), "t", "alerts"), "number")
    kinds["modelled"] = "condition"
    kinds |= {f"alerts.{name}": "number" for name in alerts}
    for parameter in description.parameters:
        is_text = parameter.unit in (Unit.CHOICE, Unit.TEXT)
        kinds[f"settings.{parameter.name}"] = "text" if is_text else "number"
    for table in description.tables:
        if table.name == "system":
            kinds |= {f"system.{c.name}": "number" for c in table.columns if c.unit != "text"}
    spellings = {name.lower(): name for name in kinds}

    def resolve(typed: str) -> tuple[str, Kind]:
        group, _, code = typed.lower().partition(".")
        if group == "responses" and code.isdigit():
            return f"responses.{int(code)}", "number"
        if name := spellings.get(typed.lower()):
            return name, kinds[name]
        raise unknown("name", typed, kinds, f"The figures are {', '.join(figures_shown(tables))}.")

    return resolve


class Measures:
    """Gives each name its value over an interval, unless the name has a time range of its own."""

    def __init__(self, timeline: Timeline, interval: Interval | None) -> None:
        self._timeline = timeline
        self._interval = interval

    @classmethod
    def between(cls, timeline: Timeline, start_s: float | None, end_s: float | None) -> "Measures":
        """Measures a range of a run. If the run has not covered the range, all is unknown."""
        interval = Span.between(timeline, start_s, end_s).interval()
        short = end_s is not None and interval.after.t < end_s - timeline.run.interval_s / 2
        return cls(timeline, None if short or interval.seconds <= 0 else interval)

    def __call__(self, reference: Reference) -> Result:
        if reference.has_range:
            within = Measures.between(self._timeline, reference.start_s, reference.end_s)
            return within._value(reference.name)
        return self._value(reference.name)

    def describe(self, references: Iterable[Reference]) -> str:
        """Writes out the values that an expression used, as in `etr = 1,204, flushes = 0`."""
        values = {reference.text: self(reference) for reference in references}
        return ", ".join(f"{text} = {_shown(value)}" for text, value in values.items())

    @cached_property
    def _figures(self) -> Figures:
        return figures(self._interval) if self._interval else {}

    def _value(self, name: str) -> Result:
        interval, timeline = self._interval, self._timeline
        if interval is None:
            return None
        group, _, member = name.partition(".")
        match group:
            case "t":
                return interval.after.t
            case "modelled":
                return timeline.run.description.modelled
            case "settings":
                return settings_at(timeline, interval.after.t).get(member)
            case "system" if member:
                return interval.system.get(member)
            case "responses" if member:
                if "responses" not in (table.name for table in timeline.run.description.tables):
                    return None
                rows = interval.rows("responses")
                count = sum(row["commands"] or 0 for row in rows if row["code"] == int(member))
                stopped = interval.system.get("stopped_commands") if member == "9" else None
                return count + (stopped or 0)
            case "alerts":
                return self._alerts_during(interval, member)
        return self._figures[name]

    def _alerts_during(self, interval: Interval, name: str) -> int:
        """Counts the alerts that were raised in the interval, or were still in force."""
        active: set[str] = set()
        ended = 0
        for event in self._timeline.events():
            if event.t > interval.after.t:
                break
            if event.kind == "alert" and name in ("", event.id):
                active.add(event.id)
            elif event.kind == "reset" and event.id in active:
                active.remove(event.id)
                ended += event.t > interval.before.t
        return len(active) + ended


def _shown(value: Result) -> str:
    if value is None:
        return "unknown"
    return str(value).lower() if isinstance(value, bool | str) else format_number(value)
