"""Compares two runs, or two ranges of one: which settings differ, and how each figure moved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nucmon.analysis.high_water import (
    NEAR_LIMIT_PCT,
    NOISE_POINTS,
    MarkDifference,
    mark_differences,
)
from nucmon.analysis.noise import (
    EQUAL_PCT,
    UNMEASURED_NOISE_PCT,
    Difference,
    differences,
    shows_noise,
)
from nucmon.analysis.report import change_text, differences_section, setting_text
from nucmon.analysis.section import Field, Section
from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.formats.text import clean, format_clock, format_duration
from nucmon.metrics.catalog import Figure
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.recording.timeline import Timeline

GATES = ("etr",)
"""The figures that fail a comparison by being worse, unless the user names others.

ITR is not among them: other load on the machine moves it by more than a run's own noise.
"""

HIGH_WATER = "high_water"
"""The gate that fails a comparison if any high-water mark is worse."""


@dataclass(frozen=True, slots=True)
class RunComparison:
    timelines: tuple[Timeline, Timeline]
    summaries: tuple[Mapping[str, Any], Mapping[str, Any]]
    differences: Sequence[Difference]
    gates: Sequence[str]
    equal_pct: float
    names_ranges: bool = False  # whether the heading says which range each side covers
    marks: Sequence[MarkDifference] = ()
    assumed_noise_pct: float | None = None  # if a side has too few intervals to show its noise

    @property
    def regressions(self) -> list[str]:
        """The figures among `gates` in which B is worse, or which B no longer measures."""
        figures = [
            each.name
            for each in self.differences
            if each.name in self.gates
            if each.verdict == "worse" or (each.after is None and each.before is not None)
        ]
        return [*figures, *[HIGH_WATER] * (HIGH_WATER in self.gates and bool(self._worse_marks))]

    @property
    def _worse_marks(self) -> list[MarkDifference]:
        return [each for each in self.marks if each.verdict == "worse"]

    def differing_settings(self) -> list[dict[str, Any]]:
        a, b = (each["settings"] for each in self.summaries)
        return [{"name": n, "a": a.get(n), "b": b.get(n)} for n in a | b if a.get(n) != b.get(n)]

    def to_json(self) -> dict[str, Any]:
        return {
            "modelled": any(each["modelled"] for each in self.summaries),
            "passed": not self.regressions,
            "regressions": self.regressions,
            "equal_pct": self.equal_pct,
            "settings": self.differing_settings(),
            "figures": [_with_sides(each) for each in self.differences],
            "assumed_noise_pct": self.assumed_noise_pct,
            HIGH_WATER: [_with_sides(each) for each in self.marks],
            "a": self.summaries[0],
            "b": self.summaries[1],
        }

    def lines(self) -> Iterator[str]:
        for letter, timeline, each in zip("AB", self.timelines, self.summaries, strict=True):
            started = f"{timeline.run.started:%Y-%m-%d %H:%M:%S}"
            facts = f"{started}, {format_duration(each['elapsed_s'])}"
            if self.names_ranges:
                facts += f" from {format_clock(each['start_s'])} to {format_clock(each['end_s'])}"
            yield clean(f"{letter}: {each['name']}, {facts}{', modelled' * each['modelled']}")
        noise = "Noise is the change that chance explains."
        if self.assumed_noise_pct:
            noise = (
                f"One interval cannot show its noise, so {self.assumed_noise_pct:g}% is assumed."
            )
        note = f"{noise} Up to {self.equal_pct:g}% counts as equal."
        declared = figures_of(self.timelines[1].run.description.tables)
        shown = [d for d in self.differences if declared[d.name].worth_showing(d.before, d.after)]
        figures = differences_section("Figures", ("A", "B"), shown, note, self.timelines[1].run)
        for section in (
            self._settings_section(),
            self._changes_section(),
            figures,
            self._marks_section(),
        ):
            if section.rows or section.note:
                yield ""
                yield from section.lines()
        if self.gates:
            yield from ("", self._outcome())
            for mark in self._worse_marks:
                rise = f"from {mark.before:.0f}% to {mark.after:.0f}% of its size"
                yield clean(f"The high-water mark of {mark.name} rose {rise}.")

    def _marks_section(self) -> Section:
        fields = (
            Field("name", "", "text"),
            Field("a", "A", "percent"),
            Field("b", "B", "percent"),
            Field("points", "Points"),
            Field("verdict", "", "text"),
        )
        rows = [
            _with_sides(each) | {"points": each.change_points and f"{each.change_points:+.1f}"}
            for each in self.marks
        ]
        note = (
            f"Up to {NOISE_POINTS:g} points count as noise. A mark is better or worse only if it "
            f"is at {NEAR_LIMIT_PCT:g}% or more on one side."
        )
        return Section("", "High-water marks", fields, rows, note if rows else "")

    def _settings_section(self) -> Section:
        runs = {"a": self.timelines[0].run, "b": self.timelines[1].run}
        rows = [
            row | {side: setting_text(run, row["name"], row[side]) for side, run in runs.items()}
            for row in self.differing_settings()
        ]
        fields = (Field("name", "", "text"), Field("a", "A"), Field("b", "B"))
        return Section("", "Settings that differ at the end", fields, rows, "" if rows else "None.")

    def _changes_section(self) -> Section:
        rows = [
            {"run": letter, "t": format_clock(change.t), "text": change_text(timeline.run, change)}
            for letter, timeline, each in zip("AB", self.timelines, self.summaries, strict=True)
            for change in timeline.changes()
            if each["start_s"] <= change.t <= each["end_s"]
        ]
        fields = [Field(key, "", "text") for key in ("run", "t", "text")]
        return Section("", "Changes made while running", fields, rows)

    def _outcome(self) -> str:
        names = self.regressions or self.gates
        declared = figures_of(self.timelines[1].run.description.tables)
        labels = ", ".join(
            declared[n].label if n in declared else "high-water marks" for n in names
        )
        if self.regressions:
            return f"Failed: B is worse than A in {labels}."
        unknown = [
            declared[d.name].label for d in self.differences if d.before is None and d.name in names
        ]
        if HIGH_WATER in names and all(each.verdict == "unknown" for each in self.marks):
            return f"Passed: B is no worse than A in {labels}. They have no marks to compare."
        rest = f" A did not measure {', '.join(unknown)}." if unknown else ""
        return f"Passed: B is no worse than A in {labels}.{rest}"


Comparison = RunComparison  # its released name


def _with_sides(difference: Difference | MarkDifference) -> dict[str, Any]:
    sides = {"before": "a", "after": "b"}
    return {sides.get(key, key): value for key, value in asdict(difference).items()}


def compared(a: Timeline, b: Timeline) -> Mapping[str, Figure]:
    """Returns the figures that both runs have, except totals, which grow with a run's length."""
    first, second = a.run.description.tables, b.run.description.tables
    shown = figures_shown(second) if first == second else figures_of(second)
    both = shown.keys() & figures_of(first).keys()
    return {name: figure for name, figure in shown.items() if name in both and not figure.grows}


def compare_runs(
    a: Timeline,
    b: Timeline,
    start_s: float | None = None,
    end_s: float | None = None,
    gates: Sequence[str] = GATES,
    equal_pct: float = EQUAL_PCT,
    b_range: tuple[float | None, float | None] | None = None,
    assumed_pct: float = UNMEASURED_NOISE_PCT,
) -> RunComparison:
    """Compares the same range of two runs, unless `b_range` gives B a range of its own.

    `assumed_pct` stands for the noise of a side that has only one interval.
    """
    a_range = (start_s, end_s)
    b_range = b_range or a_range
    spans = (Span.between(a, *a_range), Span.between(b, *b_range))
    summaries = (summary(a, *a_range), summary(b, *b_range))
    found = differences(*spans, compared(a, b), equal_pct, assumed_pct)
    marks = mark_differences(*spans, equal_pct)
    assumed = None if all(map(shows_noise, spans)) else assumed_pct or None
    ranged = a_range != b_range
    return RunComparison((a, b), summaries, found, gates, equal_pct, ranged, marks, assumed)
