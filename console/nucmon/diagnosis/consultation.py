"""What `nucmon advise` says about a run, as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nucmon.analysis.report import MODELLED, Report, build_report
from nucmon.analysis.report.opening import Item, Opening
from nucmon.analysis.report.text import opening_lines
from nucmon.analysis.span import Span
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.deck import GivenDeck
from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.rule import UNKNOWN, Case
from nucmon.diagnosis.verdict import Diagnosis, diagnose
from nucmon.diagnosis.wording import COST, LEVELS, clock_of, parts
from nucmon.errors import RunError
from nucmon.formats.text import clean
from nucmon.recording.timeline import Query, Run, Timeline


@dataclass(frozen=True, slots=True)
class Consultation:
    run: Run
    diagnosis: Diagnosis

    @property
    def findings(self) -> Sequence[Finding]:
        return self.diagnosis.findings

    @property
    def failures(self) -> Sequence[str]:
        return self.diagnosis.failures

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.run.name,
            "source": self.run.description.name,
            "modelled": self.run.description.modelled,
            "start_s": self.diagnosis.start_s,
            "end_s": self.diagnosis.end_s,
            **self.diagnosis.to_json(),
            "failures": list(self.failures),
        }

    def lines(self) -> Iterator[str]:
        diagnosis, clock = self.diagnosis, clock_of(self.run)
        span = f"{clock(diagnosis.start_s)} to {clock(diagnosis.end_s)}"
        yield clean(f"Advice on {self.run.name}, from {span}")
        if self.run.description.modelled:
            yield MODELLED
        yield from opening_lines(opening(diagnosis, self.run))


def consult(span: Span, deck: GivenDeck | None = None) -> Consultation:
    run = span.timeline.run
    description = run.description
    adviser = Adviser(description)
    if deck:
        deck.check_fits(description)
    diagnosis = diagnose(span, deck.settings if deck else None, adviser)
    if diagnosis.failures and len(diagnosis.findings) == 1 and diagnosis.problem == UNKNOWN:
        raise RunError("\n".join(diagnosis.failures))
    if deck:
        case = Case(description, span.interval(), {**deck.settings, **run.settings})
        start_s, end_s = diagnosis.start_s, diagnosis.end_s
        notes = (Finding(note, case, start_s, end_s, True, None) for note in deck.notes(case))
        diagnosis = replace(diagnosis, findings=[*map(deck.reconciled, diagnosis.findings), *notes])
    return Consultation(run, diagnosis)


def diagnosed_report(
    timeline: Timeline, query: Query, start_s: float | None = None, end_s: float | None = None
) -> Report:
    """The report on a part of a run, opening with its diagnosis."""
    diagnosis = diagnose(Span.between(timeline, start_s, end_s))
    report = build_report(timeline, query, start_s, end_s)
    return replace(report, opening=opening(diagnosis, timeline.run))


def opening(diagnosis: Diagnosis, run: Run) -> Opening:
    findings, top = diagnosis.findings, diagnosis.top
    items = [
        Item(f.advice.level, f"{LEVELS[f.advice.level]}: {f.advice.title}", parts(f, clock_of(run)))
        for f in findings
    ]
    return Opening(
        top.advice.level if top and top.advice.level != "info" else diagnosis.problem,
        diagnosis.title if top else f"{diagnosis.title} in what this run shows",
        items,
        COST if any(finding.cost_pct for finding in findings) else "",
        diagnosis.to_json(),
    )
