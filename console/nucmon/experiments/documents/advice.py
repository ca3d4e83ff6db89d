"""The document for `nucmon advise`: the findings of a run, and the change that they call for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from nucmon.adabas.linux import description as linux
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.rules import shown
from nucmon.analysis.span import Span
from nucmon.diagnosis.consultation import Consultation, opening
from nucmon.diagnosis.deck import GivenDeck
from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.remedy import assignments
from nucmon.diagnosis.rule import UNKNOWN
from nucmon.diagnosis.verdict import NONE
from nucmon.errors import NucmonError
from nucmon.experiments.documents.checks import checks
from nucmon.experiments.documents.document import Document
from nucmon.experiments.documents.evidence import Evidence
from nucmon.experiments.documents.instruction import Instruction, command
from nucmon.experiments.documents.prediction import PredictedEffect
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.subject import Subject
from nucmon.experiments.whatif.evidence import observe
from nucmon.experiments.whatif.predict import WhatIf, predict
from nucmon.formats.text import listed
from nucmon.metrics.interval import Interval
from nucmon.settings.parameter import Value

_WARM_UP_SHARE = 1 / 3
_CONCLUSIONS = {
    NONE: "No change is proposed. That holds for this time and this load, and not for others.",
    UNKNOWN: "No change is proposed. This does not mean that all is well: see what is missing.",
}
_NO_SETTING = "nucmon has no new value to propose. The finding's cause says what would help."


def advice_document(
    subject: Subject, consultation: Consultation, deck: GivenDeck | None
) -> Document:
    """A note is no fault, so only errors and warnings lead to a change."""
    run, diagnosis, report = consultation.run, consultation.diagnosis, subject.report
    told = opening(diagnosis, run)
    if diagnosis.top and not diagnosis.top.lasting:
        told = replace(told, title=f"{told.title} (now over)")
    faults = [each for each in diagnosis.findings if each.advice.level != "info"]
    problems = [each.advice.problem for each in faults]
    changes = {name: value for each in faults for name, value in each.advice.set.items()}
    commands = [
        f.advice.command for f in faults if f.advice.command and not f.advice.set and f.lasting
    ]
    evidence = Evidence.of(report, problems, changes)
    title = f"Advice on {run.name}"
    if not faults:
        return Document(title, report, told, evidence, conclusion=_CONCLUSIONS[diagnosis.problem])

    leading = next((each for each in faults if each.advice.set), faults[0])
    part, settings = _after_warm_up(subject, leading), leading.case.settings
    if not (changes or commands):
        steps = [*checks(subject, None, part, settings, problems)]
        return Document(title, report, told, evidence, checks=steps, conclusion=_NO_SETTING)

    old = {name: f.case.settings.get(name) for f in reversed(faults) for name in f.advice.set}
    notes = _changed_since(faults, report.summary["settings"])
    proposal = Proposal.of(
        run.description,
        {**settings, **old},
        changes,
        subject.deck,
        commands,
        notes,
        PARAMETERS.values(),
    )
    effect = _predicted(subject, part, changes, deck)
    if changes:
        steps = [*checks(subject, proposal, part, settings, problems)]
    else:
        text = "Ask for advice on the same run again. The finding should say that it is over."
        steps = [Instruction(text, command("advise", subject.ref))]
    answered = [
        str(n)
        for n, each in enumerate(faults, 1)
        if each.advice.set or each.advice.command in commands
    ]
    scope = f"This answers finding{'s' * (len(answered) > 1)} {listed(answered)} only."
    return Document(
        title,
        report,
        told,
        evidence,
        proposal,
        effect,
        steps,
        scope * (len(answered) < len(faults)),
    )


def _after_warm_up(subject: Subject, finding: Finding) -> Interval:
    """The stretch that the finding describes. If the run began with it, the pools were cold."""
    whole = finding.case.interval
    if whole.before.t > subject.report.run.interval_s or subject.imported:
        return whole
    start_s = whole.before.t + whole.seconds * _WARM_UP_SHARE
    warm = Span.between(subject.report.span.timeline, start_s, whole.after.t).interval()
    return warm if warm.seconds else whole


def _changed_since(faults: Sequence[Finding], last: Mapping[str, Value]) -> Iterator[str]:
    for finding in faults:
        had = finding.case.settings
        since = {n: last[n] for n in finding.advice.set if last.get(n) not in (None, had.get(n))}
        if since:
            yield (
                f"After this problem, the run went on with {assignments(since, finding.case)}. "
                "A value that is given to a running system may be lost at its next start."
            )


def _predicted(
    subject: Subject, part: Interval, changes: Mapping[str, Value], deck: GivenDeck | None
) -> PredictedEffect | str:
    """What `whatif` predicts for the same part of the run, or else why it cannot."""
    description = subject.report.run.description
    if not changes:
        return "A what-if predicts the effect of settings, and not that of an operator command."
    if description.name == linux.NAME:
        return "The model is of a mainframe nucleus, and this run is of Adabas on Linux."
    if not any(each.adarun for each in description.parameters):
        return f"The model is of an Adabas nucleus, and this is a run of {description.title}."
    acted_on = {n: v for n, v in changes.items() if n in PARAMETERS and not PARAMETERS[n].ignored}
    others = [name for name in changes if name not in acted_on]
    left_out = [f"The model does not act on {listed(others)}."] if others else []
    if not acted_on:
        return left_out[0]
    cards, timeline = deck.review.settings if deck else {}, subject.report.span.timeline
    try:
        observed = observe(subject.ref, timeline, cards, {}, part.before.t, part.after.t)
        answer = predict(WhatIf(observed, acted_on))
    except NucmonError as refusal:
        return f"The what-if was refused: {str(refusal).rstrip('.')}."
    options = [word for name in acted_on for word in ("--set", shown(acted_on, name))]
    where = [] if subject.imported else subject.range_options(part)
    repeat = command("whatif", subject.ref, *subject.deck_option, *where, *options)
    return PredictedEffect.of(answer, subject.report.run, repeat, left_out)
