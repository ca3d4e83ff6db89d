"""The parts of a plan's document that depend on what it starts from: a run, or a history."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.rules import shown
from nucmon.analysis.html.chart import Marker
from nucmon.experiments.documents.checks import after_recording, checks, file_check
from nucmon.experiments.documents.evidence import Evidence
from nucmon.experiments.documents.instruction import Instruction, command
from nucmon.experiments.documents.plan_charts import (
    history_chart,
)
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.subject import Subject, known_settings
from nucmon.experiments.plan.planner import PlanRequest
from nucmon.experiments.plan.result import Plan
from nucmon.experiments.plan.trends import trends
from nucmon.history.charts import figure_series, limit_series
from nucmon.history.planning import peak_hour
from nucmon.history.reading import read_detail, read_overview
from nucmon.live.runs import open_for_queries
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import format_value
from nucmon.source import Description

_ARMS = Parameter(
    "disk arms", Unit.COUNT, "The disks over which the database is spread", live=False
)
_SIZE = Parameter("", Unit.BYTES, "")
_MOST_LIMITS = 2


@dataclass(frozen=True, slots=True)
class Origin:
    """How the plan was asked for, as far as its request does not tell."""

    ref: str
    history: Path | None  # if `ref` names one
    dbid: int | None
    deck: Path | None
    was: Mapping[str, Value]
    growth: str | None  # as it was typed, like the next
    data_growth: str | None


@dataclass(frozen=True, slots=True)
class Start:
    today: date  # month 0
    charts: Sequence[str]
    markers: Sequence[Marker]
    cautions: Sequence[str]
    proposals: Sequence[Proposal]  # one for each step
    checks: Sequence[Instruction]
    trends: Sequence[str] = ()  # what a history foresees that the plan does not


def from_run(plan: Plan, request: PlanRequest, origin: Origin) -> Start:
    ref, deck, options = origin.ref, origin.deck, [*_options(plan, request, origin)]
    observed, part = request.run, request.run.interval
    with open_for_queries(ref) as opened:
        subject, run = Subject.of_part(ref, opened, deck, part), opened.timeline.run
        proposals = [*_proposals(plan, request, run.description, deck)]
        problems = [period.fault.problem for period in plan.periods if period.fault]
        evidence = Evidence.of(subject.report, problems)
        first = next(iter(proposals), None)
        steps = [*checks(subject, first, part, observed.given, problems)] if first else []
        later = after_recording(subject) if first else "later.duckdb"
        text = (
            "Plan again from that run." if first else f"Plan again from a later peak, in {later}."
        )
        again = command("plan", later, *subject.deck_option * subject.imported, *options)
        today = (run.started + timedelta(seconds=part.before.t)).date()
        cautions = [f"{run.description.title}, {subject.report.period()}"]
        cautions += subject.report.cautions()
        cautions += ["The run itself is modelled too."] * run.description.modelled
    steps.append(Instruction(text, again))
    return Start(today, evidence.charts, evidence.markers, cautions, proposals, steps)


def from_history(plan: Plan, request: PlanRequest, origin: Origin, history: Path) -> Start:
    ref, deck, options = origin.ref, origin.deck, [*_options(plan, request, origin)]
    peak = peak_hour(history, origin.dbid)
    overview, detail = read_overview(history, peak.dbid), read_detail(history, peak.dbid)
    by_title = {series.title: series for series in figure_series(detail)}
    load = by_title.get("Peak-hour ETR") or by_title.get("ETR")
    limits = [each for each in overview.databases[0].limits if each.full_on][:_MOST_LIMITS]
    drawn = [load, *(limit_series(detail, each) for each in limits), by_title.get("Data")]
    proposals = [*_proposals(plan, request, peak.timeline.run.description, deck)]
    deck_option = ["--deck", deck] if deck and deck.is_file() else []
    steps = [
        *file_check(next(iter(proposals), None)),
        Instruction(
            "Go on adding the reports to the history, and look at the limits.",
            command("history", "--history", ref, "--dbid", peak.dbid),
        ),
        Instruction(
            "Plan again after each step, and every quarter, from the peak hour of that time.",
            command("plan", ref, "--dbid", peak.dbid, *deck_option, *options),
        ),
    ]
    charts = [html for series in drawn if series and (html := history_chart(series))]
    foreseen = [*trends(plan, history, peak.dbid)]
    cautions = [*filter(None, [overview.caution])]
    return Start(peak.started.date(), charts, (), cautions, proposals, steps, foreseen)


def _options(plan: Plan, request: PlanRequest, origin: Origin) -> Iterator[str]:
    """The options that ask the same question again, once the first step has been taken."""
    first = next(iter(plan.steps), None)
    was = {name: (first.set if first else {}).get(name, old) for name, old in origin.was.items()}
    years = math.ceil(plan.horizon_months / 12 * 100) / 100
    options = [
        ("--growth", origin.growth),
        ("--data-growth", origin.data_growth),
        ("--years", f"{years:g}"),
        ("--arms", first.arms[1] if first and first.arms and request.arms else request.arms),
        ("--database-size", request.database_bytes and format_value(_SIZE, request.database_bytes)),
        *(("--objective", each.text) for each in request.objectives),
        *(("--was", shown(was, name)) for name in was),
    ]
    for option, value in options:
        if value:
            yield from (option, str(value))
    if not request.guidelines:
        yield "--no-guidelines"


def _proposals(
    plan: Plan, request: PlanRequest, description: Description, deck: Path | None
) -> Iterator[Proposal]:
    """Each step changes the deck as the steps before it have left it."""
    known = {**known_settings(request.run, deck), **request.changes}
    declared, earlier = [*PARAMETERS.values(), _ARMS], dict[str, Value]()
    for step in plan.steps:
        own = {name: value for name, value in step.was.items() if not PARAMETERS[name].adarun}
        old, new = {**own, **known, **earlier}, dict(step.set)
        if step.arms:
            old[_ARMS.name], new[_ARMS.name] = step.arms
        yield Proposal.of(description, old, new, deck, more=declared, earlier=earlier)
        earlier = {**earlier, **step.set}
