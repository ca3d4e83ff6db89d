"""The document for `nucmon whatif`: the user's own change, with what it is predicted to do."""

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.diagnosis.consultation import opening
from nucmon.diagnosis.deck import GivenDeck
from nucmon.diagnosis.verdict import diagnose
from nucmon.experiments.documents.checks import checks
from nucmon.experiments.documents.document import Document
from nucmon.experiments.documents.evidence import Evidence
from nucmon.experiments.documents.prediction import PredictedEffect
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.subject import Subject
from nucmon.experiments.whatif.predict import Prediction


def whatif_document(subject: Subject, answer: Prediction, deck: GivenDeck | None) -> Document:
    """The subject's report covers the part of the run that the model was fitted to."""
    report, observed, changes = subject.report, answer.question.run, answer.question.changes
    # The model takes defaults for what a listing lacks, but nobody should back out to a guess.
    known = {**(deck.settings if deck else {}), **observed.given}
    diagnosis = diagnose(report.span, known)
    problems = [f.advice.problem for f in diagnosis.findings if f.advice.level != "info"]
    proposal = Proposal.of(
        report.run.description, known, changes, subject.deck, more=PARAMETERS.values()
    )
    return Document(
        f"What-if on {report.run.name}",
        report,
        opening(diagnosis, report.run),
        Evidence.of(report, [*changes, *problems], changes),
        proposal,
        PredictedEffect.of(answer, report.run),
        [*checks(subject, proposal, observed.interval, observed.given, [*changes, *problems])],
    )
