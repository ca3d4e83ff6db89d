"""Gives the names in an expression their values, over an interval or a range of a run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from nucmon.analysis.command_figures import WORST_PERCENTILES, CommandFigure, file_names
from nucmon.analysis.expression import EXTREMES, Reference, Result
from nucmon.analysis.literals import MICROSECOND_NS, time_unit_ns
from nucmon.analysis.span import Span
from nucmon.analysis.summary import settings_at
from nucmon.analysis.vocabulary import Vocabulary, percentile_rank
from nucmon.formats.mistakes import unknown
from nucmon.formats.text import format_number
from nucmon.metrics.figures import Figures, figures, percentile_us
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Timeline

vocabulary = Vocabulary  # the released name

_PAGE_SAMPLES = 100


@dataclass(frozen=True, slots=True)
class Context:
    """What all the measures of one run share."""

    verdict: Callable[[Span], Mapping[str, Any]] | None = None  # the diagnosis, a tier above
    # For each max() or min() and its first sample: the sample that it has reached, and its value.
    # A condition that is tested at every sample thus reads each interval only once.
    extremes: dict[tuple[str, int], tuple[int, Result]] = field(default_factory=dict)


def counted(interval: Interval, name: str) -> Result:
    """Returns the value of a name that needs only the counters of an interval."""
    group, _, member = name.partition(".")
    if group == "system" and member:
        return interval.system.get(member)
    if group == "responses" and member:
        rows = interval.rows("responses")
        count = sum(row["commands"] or 0 for row in rows if row["code"] == int(member))
        stopped = interval.system.get("stopped_commands") if member == "9" else None
        return count + (stopped or 0)
    if part := CommandFigure.read(name):
        return part.value(interval)
    rank_pct = percentile_rank(name)
    return percentile_us(interval.rows("response_times"), rank_pct) if rank_pct else None


def of_verdict(verdict: Mapping[str, Any] | None, name: str) -> Result:
    """A verdict of `unknown` has no value, so `verdict != 'stall'` does not hold for it."""
    if verdict is None or verdict["problem"] == "unknown":
        return None
    value: Result = verdict[name.partition(".")[2] or "problem"]
    return value


class Measures:
    """Gives each name its value over an interval, unless the name has a time range of its own."""

    def __init__(
        self, timeline: Timeline, interval: Interval | None, context: Context | None = None
    ) -> None:
        self._timeline = timeline
        self._interval = interval
        self._context = context or Context()
        self._ranges: dict[tuple[float | None, float | None], Measures] = {}

    @classmethod
    def between(
        cls,
        timeline: Timeline,
        start_s: float | None,
        end_s: float | None,
        context: Context | None = None,
    ) -> Self:
        """Measures a range of a run. If the run has not covered the range, all is unknown."""
        span = Span.between(timeline, start_s, end_s)
        interval = span.interval()
        short = end_s is not None and interval.after.t < end_s - timeline.run.interval_s / 2
        if short and span.last + 1 < len(timeline):  # the sample that was due then came late
            interval, short = replace(span, last=span.last + 1).interval(), False
        return cls(timeline, None if short or interval.seconds <= 0 else interval, context)

    def __call__(self, reference: Reference) -> Result:
        measures = self._covering(reference)
        if measures._interval is None:
            return None
        if reference.over:
            return measures._extreme(measures._interval, reference)
        return measures._value(measures._interval, reference.name)

    def describe(self, references: Iterable[Reference]) -> str:
        """Writes out the values that an expression used, as in `etr = 1,204, flushes = 0`."""
        shown = {each.text: self._with_unit(each) + self._no_such_file(each) for each in references}
        return ", ".join(f"{text} = {value}" for text, value in shown.items())

    def _covering(self, reference: Reference) -> "Measures":
        if not reference.has_range:
            return self
        times = reference.start_s, reference.end_s
        if times not in self._ranges:
            self._ranges[times] = Measures.between(self._timeline, *times, self._context)
        return self._ranges[times]

    def _with_unit(self, reference: Reference) -> str:
        """Adds the unit to a value whose name, such as `p99`, does not end in it."""
        value, over = self(reference), reference.over
        unit_ns = over.unit_ns if over else time_unit_ns(reference.name)
        is_hidden = unit_ns == MICROSECOND_NS and "_us" not in reference.text.lower()
        return _shown(value) + "us" * (is_hidden and value is not None)

    def _no_such_file(self, reference: Reference) -> str:
        """Files are known only once a run has begun, so this is where a misspelt one shows."""
        for each in reference.over.references if reference.over else [reference]:
            part = CommandFigure.read(each.name)
            if part and self._interval and part.lacks_file(self._interval):
                return f" ({unknown('file', part.file, file_names(self._interval))})"
        return ""

    @cached_property
    def _figures(self) -> Figures:
        return figures(self._interval) if self._interval else {}

    @cached_property
    def _verdict(self) -> Mapping[str, Any] | None:
        judge, interval = self._context.verdict, self._interval
        if not (judge and interval):
            return None
        return judge(Span.between(self._timeline, interval.before.t, interval.after.t))

    def _value(self, interval: Interval, name: str) -> Result:
        if name in self._figures:
            return self._figures[name]
        timeline = self._timeline
        group, _, member = name.partition(".")
        match group:
            case "t":
                return interval.after.t
            case "modelled":
                return timeline.run.description.modelled
            case "settings":
                return settings_at(timeline, interval.after.t).get(member)
            case "alerts":
                return self._alerts_during(interval, member)
            case "verdict":
                return of_verdict(self._verdict, name)
            case "responses" if all(t.name != group for t in timeline.run.description.tables):
                return None
            case "command" | "file" if name.rpartition(".")[2] in WORST_PERCENTILES:
                steps = self._steps(timeline.index_at(interval.before.t), interval, 0.0)
                return _extreme_of("max", (counted(step, name) for _, step in steps))
        return counted(interval, name)

    def _extreme(self, interval: Interval, reference: Reference) -> Result:
        """Computes a max() or min(). It leaves out the intervals in which its value is unknown."""
        assert reference.over
        timeline, extremes = self._timeline, self._context.extremes
        first = timeline.index_at(interval.before.t)
        reached, extreme = extremes.get((reference.text, first), (first, None))
        if reached > timeline.index_at(interval.after.t):
            reached, extreme = first, None
        # A run often ends just after a sample. So short an interval would look like a spike.
        shortest_s = min(timeline.run.interval_s / 4, interval.seconds)
        for index, step in self._steps(reached, interval, shortest_s):
            measures = Measures(timeline, step, self._context)
            measures._ranges = self._ranges
            value = reference.over.evaluate(measures)
            reached, extreme = index, _extreme_of(reference.name, (extreme, value))
        if reference.has_range and not any(each.has_range for each in reference.over.references):
            extremes[reference.text, first] = reached, extreme
        return extreme

    def _steps(
        self, first: int, whole: Interval, shortest_s: float
    ) -> Iterator[tuple[int, Interval]]:
        """Yields the intervals from sample `first` to the end of `whole`, each with its last
        sample's number. One that is too short is joined to the next."""
        timeline, before = self._timeline, self._timeline.sample(first)
        numbers = range(first + 1, timeline.index_at(whole.after.t) + 1)
        for start in range(0, len(numbers), _PAGE_SAMPLES):
            page = numbers[start : start + _PAGE_SAMPLES]
            for number, after in zip(page, timeline.samples(page), strict=True):
                if after.t - before.t >= shortest_s:
                    yield number, Interval(timeline.run.description.tables, before, after)
                    before = after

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


def _extreme_of(function: str, values: Iterable[Any]) -> Result:
    extreme: Result = EXTREMES[function]((v for v in values if v is not None), default=None)
    return extreme


def _shown(value: Result) -> str:
    if value is None:
        return "unknown"
    return str(value).lower() if isinstance(value, bool | str) else format_number(value)
