"""Plays an incident as an operator would meet it: watch, read the diagnosis, apply it, watch."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from incidents import Incident

from nucmon.adabas.nucleus.in_force import Settings
from nucmon.analysis.span import Span
from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.moments import Moments
from nucmon.diagnosis.remedy import command_line
from nucmon.diagnosis.verdict import diagnose
from nucmon.experiments.trials.trial import Trial
from nucmon.live.session import Session
from nucmon.metrics.figures import figures
from nucmon.recording.timeline import Timeline


@dataclass
class Outcome:
    first: Finding | None = None  # the verdict's finding when the operator first looked
    after_s: float | None = None  # from the accident until the header named a true cause
    applied: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # of the checks, to what was applied
    symptoms: dict[str, tuple[float, float]] = field(default_factory=dict)  # before and after
    alarms: list[str] = field(default_factory=list)  # every problem shown at any moment
    right: bool = False
    cured: bool = False


def play(incident: Incident, seed: int = 0) -> Outcome:
    """Applies one piece of advice for each cause. It never takes the easy way of UNDO."""
    outcome = Outcome()
    round_s = incident.lead_s + incident.watch_s
    end_s = round_s * (len(incident.causes) + 1)
    pairs = (pair.partition("=") for pair in incident.settings.split())
    trial = Trial(tuple((name, value) for name, _, value in pairs), seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        path, interval_s = Path(folder, "run.duckdb"), incident.interval_s
        session = Session(trial.open(), path, name="incident", interval_s=interval_s, flat_out=True)
        try:
            if incident.accident:
                session.at(incident.lead_s, lambda: _give(session, incident.accident))
            if incident.repeats:
                session.at(round_s + incident.lead_s, lambda: _give(session, incident.accident))
            for number in range(1, len(incident.causes) + 1):
                session.at(number * round_s, lambda: _apply_advice(session, outcome))
            session.end_at(end_s, "The incident is over")
            session.start()
            session.wait()
            _judge(incident, session.timeline, outcome, end_s)
        finally:
            session.close()
    return outcome


def _give(session: Session, line: str) -> None:
    answer = session.execute(line)
    assert answer.ok, answer.lines


def _apply_advice(session: Session, outcome: Outcome) -> None:
    timeline = session.timeline
    top = Moments(timeline).at(len(timeline) - 1).top
    outcome.first = outcome.first if outcome.applied else top
    line = command_line(top.advice, top.case) if top else ""
    outcome.applied.append(line)
    if top and line:
        before = Settings(top.case.settings)
        known = {each.name for each in before.findings(top.advice.set)}
        after = before.changed(top.advice.set).findings(top.advice.set)
        outcome.objections += [
            f.message for f in after if f.level != "info" and f.name not in known
        ]
        _give(session, line)


def _judge(incident: Incident, timeline: Timeline, outcome: Outcome, end_s: float) -> None:
    problems = {cause.problem for cause in incident.causes}
    began_s = incident.lead_s if incident.accident else 0.0
    moments = Moments(timeline)
    shown = [(timeline.sample(n).t, moments.at(n).problem) for n in range(1, len(timeline))]
    whole = diagnose(Span.between(timeline, None, None)).problem
    outcome.alarms = sorted({whole, *(problem for _, problem in shown)} - {"none"})
    named_s = (t - began_s for t, problem in shown if problem in problems and t > began_s)
    outcome.after_s = next(named_s, None)
    outcome.right = outcome.first is not None and outcome.first.advice.problem in problems
    sick = (incident.lead_s, incident.lead_s + incident.watch_s)
    well = (end_s - incident.watch_s, end_s)
    for cause in incident.causes:
        before, after = (_reading(timeline, cause.symptom, *times) for times in (sick, well))
        outcome.symptoms[cause.symptom] = (before, after)
    outcome.cured = not outcome.objections and all(
        cause.cured(*outcome.symptoms[cause.symptom]) for cause in incident.causes
    )


def _reading(timeline: Timeline, symptom: str, start_s: float, end_s: float) -> float:
    interval = Span.between(timeline, start_s, end_s).interval()
    refused = sum(row["commands"] for row in interval.rows("refusals"))
    return {**interval.system, **figures(interval), "refused": refused}[symptom] or 0
