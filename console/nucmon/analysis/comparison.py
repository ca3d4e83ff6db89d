"""Compares two runs, or two ranges of one: which settings differ, and how each figure moved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nucmon.analysis.noise import EQUAL_PCT, Difference, differences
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


@dataclass(frozen=True, slots=True)
class RunComparison:
    timelines: tuple[Timeline, Timeline]
    summaries: tuple[Mapping[str, Any], Mapping[str, Any]]
    differences: Sequence[Difference]
    gates: Sequence[str]
    equal_pct: float
    names_ranges: bool = False  # whether the heading says which range each side covers

    @property
    def regressions(self) -> list[str]:
        """The figures among `gates` in which B is worse, or which B no longer measures."""
        return [
            each.name
            for each in self.differences
            if each.name in self.gates
            if each.verdict == "worse" or (each.after is None and each.before is not None)
        ]

    def differing_settings(self) -> list[dict[str, Any]]:
        a, b = (each["settings"] for each in self.summaries)
        return [{"name": n, "a": a.get(n), "b": b.get(n)} for n in a | b if a.get(n) != b.get(n)]

    def to_json(self) -> dict[str, Any]:
        sides = {"before": "a", "after": "b"}
        return {
            "modelled": any(each["modelled"] for each in self.summaries),
            "passed": not self.regressions,
            "regressions": self.regressions,
            "equal_pct": self.equal_pct,
            "settings": self.differing_settings(),
            "figures": [
                {sides.get(key, key): value for key, value in asdict(each).items()}
                for each in self.differences
            ],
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
        note = (
            f"Noise is the change that chance explains. Up to {self.equal_pct:g}% counts as equal."
        )
        declared = figures_of(self.timelines[1].run.description.tables)
        shown = [d for d in self.differences if declared[d.name].worth_showing(d.before, d.after)]
        figures = differences_section("Figures", ("A", "B"), shown, note, self.timelines[1].run)
        for section in (self._settings_section(), self._changes_section(), figures):
            if section.rows or section.note:
                yield ""
                yield from section.lines()
        if self.gates:
            yield from ("", self._outcome())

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
        labels = ", ".join(declared[name].label for name in names)
        if self.regressions:
            return f"Failed: B is worse than A in {labels}."
        unknown = [
            declared[d.name].label for d in self.differences if d.before is None and d.name in names
        ]
        rest = f" A did not measure {', '.join(unknown)}." if unknown else ""
        return f"Passed: B is no worse than A in {labels}.{rest}"


Comparison = RunComparison  # its released name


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
) -> RunComparison:
    """Compares the same range of two runs, unless `b_range` gives B a range of its own."""
    a_range = (start_s, end_s)
    b_range = b_range or a_range
    spans = (Span.between(a, *a_range), Span.between(b, *b_range))
    summaries = (summary(a, *a_range), summary(b, *b_range))
    found = differences(*spans, compared(a, b), equal_pct)
    return RunComparison((a, b), summaries, found, gates, equal_pct, a_range != b_range)
