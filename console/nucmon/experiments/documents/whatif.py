"""The document for `nucmon whatif`: the user's own change, with what it is predicted to do."""

from dataclasses import replace
from pathlib import Path

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.diagnosis.consultation import opening
from nucmon.diagnosis.verdict import diagnose
from nucmon.experiments.documents.checks import checks
from nucmon.experiments.documents.document import Document
from nucmon.experiments.documents.evidence import Evidence
from nucmon.experiments.documents.prediction import PredictedEffect
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.subject import Subject, known_settings
from nucmon.experiments.whatif.predict import Prediction
from nucmon.live.runs import open_for_queries


def whatif_page(answer: Prediction, ref: str, deck: Path | None) -> str:
    """The findings and the evidence are of the part of the run that the model was fitted to."""
    with open_for_queries(ref) as opened:
        return _document(
            Subject.of_part(ref, opened, deck, answer.question.run.interval), answer
        ).html()


def _document(subject: Subject, answer: Prediction) -> Document:
    report, run, question = subject.report, subject.report.run, answer.question
    observed, changes = question.run, question.changes
    known = known_settings(observed, subject.deck)
    diagnosis = diagnose(report.span, known)
    problems = [f.advice.problem for f in diagnosis.findings if f.advice.level != "info"]
    told = opening(diagnosis, run)
    proposal, steps = None, []
    if changes:
        own = {
            n: v for n, v in question.before.items() if n in changes and not PARAMETERS[n].adarun
        }
        proposal = Proposal.of(
            run.description, {**own, **known}, changes, subject.deck, more=PARAMETERS.values()
        )
        steps = [
            *checks(subject, proposal, observed.interval, observed.given, [*changes, *problems])
        ]
    remarks = ["No setting is changed."] * (not changes)
    remarks += [f"The prediction is for {question.load:g} times the load."] * (question.load != 1)
    return Document(
        f"What-if on {run.name}",
        report,
        replace(told, title=f"In the run: {told.title}") if diagnosis.top else told,
        Evidence.of(report, [*changes, *problems], changes),
        proposal,
        PredictedEffect.of(answer, run),
        steps,
        " ".join(remarks),
    )
