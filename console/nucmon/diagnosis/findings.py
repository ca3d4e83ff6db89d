"""From a part of a run to its findings, worst first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nucmon.analysis.span import Span
from nucmon.analysis.summary import settings_at
from nucmon.diagnosis.adviser import Adviser, rank
from nucmon.diagnosis.remedy import command_line, needs_restart, remedy, restart_note
from nucmon.diagnosis.rule import Advice, Case
from nucmon.diagnosis.stretches import stretches
from nucmon.metrics.figures import percent
from nucmon.settings.parameter import Value


@dataclass(frozen=True, slots=True)
class Finding:
    """A problem over all the stretches in which it showed, told as it was in one of them."""

    advice: Advice  # with the cost of them all
    case: Case  # the stretch that it tells of: the last if it lasts, and otherwise the worst
    start_s: float
    end_s: float
    lasting: bool  # to the end of what was judged
    cost_pct: float | None  # of all the commands' response time

    @property
    def message(self) -> str:
        advice, case = self.advice, self.case
        trying = f"Try {text}." if (text := remedy(advice, case)) else ""
        parts = (f"{advice.title}.", advice.evidence, advice.cause, trying)
        return " ".join(filter(None, (*parts, restart_note(advice, case))))

    def to_json(self) -> dict[str, Any]:
        advice = self.advice
        return {
            "level": advice.level,
            "name": advice.name,
            "message": self.message,
            "set": dict(advice.set),
            "command": command_line(advice, self.case) or None,
            "restart": needs_restart(advice, self.case),
            **{key: getattr(advice, key) for key in ("problem", "title", "evidence", "cause")},
            "cost_s": advice.cost_s,
            **{key: getattr(self, key) for key in ("cost_pct", "start_s", "end_s", "lasting")},
        }


def advise(
    span: Span, deck: Mapping[str, Value] | None = None, adviser: Adviser | None = None
) -> list[Finding]:
    """`deck` gives the settings that the run does not show. To ask often, keep an `adviser`."""
    timeline = span.timeline
    description = timeline.run.description
    cases = []
    for stretch in stretches(span):
        interval = stretch.interval()
        middle_s = (interval.before.t + interval.after.t) / 2
        settings = {**(deck or {}), **settings_at(timeline, middle_s)}
        cases.append(Case(description, interval, settings))
    return findings_of(cases, adviser or Adviser(description))


def findings_of(cases: Sequence[Case], adviser: Adviser) -> list[Finding]:
    """The findings of cases that follow one another."""
    sightings: dict[tuple[str, str], list[tuple[Advice, Case]]] = defaultdict(list)
    for case in cases:
        for advice in adviser.judge(case):
            sightings[advice.problem, advice.name].append((advice, case))
    total_s = sum(case.interval.system.get("response_us") or 0 for case in cases) / 1e6
    merged = (_merge(each, cases[-1], total_s) for each in sightings.values())
    return sorted(merged, key=lambda finding: rank(finding.advice))


def _merge(sightings: Sequence[tuple[Advice, Case]], last: Case, total_s: float) -> Finding:
    """If it was ever more than a note, the stretches in which it was only that do not count."""
    advice, case = min(sightings, key=lambda pair: rank(pair[0]))
    grave = [pair for pair in sightings if (pair[0].level == "info") == (advice.level == "info")]
    if lasting := grave[-1][1] is last:
        advice, case = replace(grave[-1][0], level=advice.level), last
    costs = [each.cost_s for each, _ in grave if each.cost_s is not None]
    cost_s = sum(costs) if costs else None
    cost_pct = percent(cost_s, total_s)
    return Finding(
        replace(advice, cost_s=cost_s),
        case,
        grave[0][1].interval.before.t,
        grave[-1][1].interval.after.t,
        lasting,
        cost_pct and min(cost_pct, 100.0),  # a wait is counted when it ends, before its command
    )
