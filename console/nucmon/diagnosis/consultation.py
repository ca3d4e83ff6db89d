"""What `nucmon advise` says about a run, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nucmon.analysis.report import MODELLED
from nucmon.analysis.report_text import paragraph
from nucmon.analysis.span import Span
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.deck import GivenDeck
from nucmon.diagnosis.findings import Finding, advise
from nucmon.diagnosis.remedy import remedy, restart_note
from nucmon.diagnosis.rule import Case
from nucmon.errors import InputError, RunError
from nucmon.formats.text import clean, format_clock, format_duration
from nucmon.recording.timeline import Run

LEVELS = {"error": "Error", "warning": "Warning", "info": "Note"}


@dataclass(frozen=True, slots=True)
class Consultation:
    run: Run
    start_s: float
    end_s: float
    findings: Sequence[Finding]
    failures: Sequence[str]  # of rules, whose findings are therefore missing

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.run.name,
            "source": self.run.description.name,
            "modelled": self.run.description.modelled,
            "start_s": self.start_s,
            "end_s": self.end_s,
            "findings": [finding.to_json() for finding in self.findings],
            "failures": list(self.failures),
        }

    def lines(self) -> Iterator[str]:
        span = f"{format_clock(self.start_s)} to {format_clock(self.end_s)}"
        yield clean(f"Advice on {self.run.name}, from {span}")
        if self.run.description.modelled:
            yield MODELLED
        if all(finding.advice.level == "info" for finding in self.findings):
            yield from ("", "Nothing is wrong in what this run shows.")
        for number, finding in enumerate(self.findings, 1):
            advice, case = finding.advice, finding.case
            yield from ("", clean(f"{number}. {LEVELS[advice.level]}: {advice.title}"))
            parts = {
                "Cost": cost_text(finding),
                "When": self._when(finding),
                "Evidence": advice.evidence,
                "Cause": advice.cause,
                "Try": remedy(advice, case),
                "Restart": restart_note(advice, case),
            }
            for label, text in parts.items():
                yield from paragraph(label, text)

    def _when(self, finding: Finding) -> str:
        if finding.lasting:
            return f"Since {format_clock(finding.start_s)}." * (finding.start_s > self.start_s)
        start, end = format_clock(finding.start_s), format_clock(finding.end_s)
        return f"From {start} to {end}. It was over by the end, so it may be mended already."


def consult(span: Span, deck: GivenDeck | None = None) -> Consultation:
    run = span.timeline.run
    description, whole = run.description, span.interval()
    adviser = Adviser(description)
    if not adviser.has_rules:
        raise InputError(f"no advice rules are installed for the source {description.name}")
    if deck and not any(parameter.adarun for parameter in description.parameters):
        raise InputError(f"--deck: the source {description.name} has no ADARUN parameters")
    findings = advise(span, deck.settings if deck else None, adviser)
    if adviser.failures and not findings:
        raise RunError("\n".join(adviser.failures.values()))
    start_s, end_s = whole.before.t, whole.after.t
    if deck:
        case = Case(description, whole, {**deck.settings, **run.settings})
        notes = (Finding(note, case, start_s, end_s, True, None) for note in deck.notes(case))
        findings = [*map(deck.reconciled, findings), *notes]
    return Consultation(run, start_s, end_s, findings, list(adviser.failures.values()))


def cost_text(finding: Finding) -> str:
    if not (cost_s := finding.advice.cost_s):
        return ""
    share = "" if finding.cost_pct is None else f", {finding.cost_pct:.0f}% of the commands' time"
    return f"About {format_duration(cost_s)} summed over all who waited{share}."
