"""The document on one change to one run, and its page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nucmon.analysis.html import render
from nucmon.analysis.report import MODELLED, Report
from nucmon.analysis.report.opening import Opening
from nucmon.experiments.documents.evidence import Evidence
from nucmon.experiments.documents.instruction import Instruction
from nucmon.experiments.documents.prediction import PredictedEffect
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.secrets import without_secrets

_TEMPLATE = Path(__file__).with_name("document.html.jinja")


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    report: Report  # on the run
    opening: Opening
    evidence: Evidence
    proposal: Proposal | None = None
    effect: PredictedEffect | str = ""  # or the reason why there is no prediction
    checks: Sequence[Instruction] = ()
    conclusion: str = ""  # on what is left without a change

    def html(self) -> str:
        report, description = self.report, self.report.run.description
        modelled = description.modelled
        page = render(
            _TEMPLATE,
            title=self.title + " (modelled)" * modelled,
            heading=[f"{description.title}, {report.period()}", *report.cautions(), written()],
            warning=MODELLED if modelled else None,
            document=self,
            opening=_for_review(self.opening, timed=report.span.last > 1),
        )
        return str(page)


def written() -> str:
    return f"Written on {datetime.now().astimezone():%Y-%m-%d at %H:%M %Z}"


def _for_review(opening: Opening, *, timed: bool) -> Opening:
    """Restarts have a section of their own, and a note on a deck may quote one of its lines.

    A listing is not `timed`: it cannot tell when in its period a problem came.
    """
    omitted = ("Restart",) if timed else ("Restart", "When")
    items = [
        replace(item, parts=[(k, without_secrets(v)) for k, v in item.parts if k not in omitted])
        for item in opening.items
    ]
    return replace(opening, items=items)
