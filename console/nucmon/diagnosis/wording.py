"""Puts findings into words, in the same way for the screen, the log, `advise` and reports."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.remedy import restart_note
from nucmon.formats.text import format_clock, format_duration
from nucmon.recording.timeline import Run

LEVELS = {"error": "Error", "warning": "Warning", "info": "Note"}
COST = (
    "A cost is the share of the commands' time that was lost to a problem while it lasted. That "
    "time is summed over all commands in progress, whether they were working or waiting."
)

Clock = Callable[[float], str]


class Part(NamedTuple):
    label: str
    text: str


def clock_of(run: Run) -> Clock:
    """Writes a time as the time into the run, which --from takes, with the time of day."""
    return lambda t: f"{format_clock(t)} ({run.started + timedelta(seconds=t):%H:%M:%S})"


def headline(finding: Finding) -> str:
    """A finding in a few short sentences. The first ones matter most, so it may be cut at one."""
    advice = finding.advice
    sentences = [f"{advice.title}."]
    if advice.culprit:
        sentences.append(advice.culprit.story or f"The cause is {advice.culprit.name}.")
    if not finding.lasting:
        sentences[0] = f"{advice.title} (now over)."
    elif finding.cures:
        after = f"It began after {finding.after}: try" if finding.undo else "Try"
        sentences.append(f"{after} {finding.cures[0]}.")
    if share_pct := round(finding.cost_pct or 0):
        sentences.append(f"It cost{'s' * finding.lasting} {share_pct}% of the commands' time.")
    return " ".join(sentences)


def parts(finding: Finding, clock: Clock = format_clock) -> list[Part]:
    """All that is known of a finding, under a label each."""
    advice = finding.advice
    every = [
        Part("Who", advice.culprit.story or advice.culprit.name if advice.culprit else ""),
        Part("Cost", cost_text(finding)),
        Part("When", _when(finding, clock)),
        Part("Evidence", advice.evidence),
        Part("Cause", advice.cause),
        Part("Try", finding.remedy),
        Part("Restart", restart_note(advice, finding.case)),
    ]
    return [part for part in every if part.text]


def cost_text(finding: Finding) -> str:
    if not (cost_s := finding.advice.cost_s):
        return ""
    lost = f"{format_duration(cost_s)} summed over all who waited"
    if finding.cost_pct is None:
        return f"About {lost}."
    return f"{finding.cost_pct:.0f}% of the commands' time while it lasted, or {lost}."


def _when(finding: Finding, clock: Clock) -> str:
    after = f", just after {finding.after}" if finding.after else ""
    spells = f" It came in {len(finding.spells)} spells." if len(finding.spells) > 1 else ""
    if finding.lasting:
        return f"Since {clock(finding.since_s)}{after}.{spells}"
    return f"From {clock(finding.since_s)}{after}, to {clock(finding.end_s)}. It is over.{spells}"
