"""What holds commands up most in one case, in a sentence: its top finding, or that it has none."""

from dataclasses import dataclass

from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.findings import findings_of
from nucmon.diagnosis.remedy import command_line
from nucmon.diagnosis.rule import Case
from nucmon.source import Level


@dataclass(frozen=True, slots=True)
class Bottleneck:
    level: Level
    sentence: str


def bottleneck(case: Case, adviser: Adviser) -> Bottleneck:
    """A note is a bottleneck only if it costs time, as a limit that no setting lifts does."""
    for finding in findings_of([case], adviser):
        advice = finding.advice
        if advice.level != "info" or advice.cost_s:
            share_pct = round(finding.cost_pct or 0)
            costs = f", which costs {share_pct}% of the commands' time" if share_pct else ""
            line = command_line(advice, case)
            rest = f"Try {line}." if line else "The Advice screen says more."
            return Bottleneck(advice.level, f"{advice.title}{costs}. {rest}")
    if adviser.failures:
        return Bottleneck("warning", next(iter(adviser.failures.values())))
    return Bottleneck("info", _all_clear(case, adviser))


def _all_clear(case: Case, adviser: Adviser) -> str:
    """What was not measured, or not judged, is not called healthy."""
    if not adviser.has_rules:
        return f"No advice rules are installed for the source {case.description.name}."
    if case.interval.seconds <= 0:
        return "No throughput has been measured yet."
    if all(value is None for value in case.interval.system.values()):
        return "Nothing is known of this interval, as a sample failed. The console says why."
    if case.figures["etr"] == 0:
        return "No bottleneck: no command ended in this interval."
    busy_pct = case.figures["nucleus_busy_pct"]
    if busy_pct is None or case.figures["on_cpu_pct"] is None:
        return "No bottleneck shows in what this source measures."
    return (
        "No bottleneck: the engine keeps up with its users, and the busiest nucleus is "
        f"{busy_pct:.0f}% busy."
    )
