"""The diagnosis of a part of a run: its findings, worst first, and the verdict that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from nucmon.analysis.span import Span
from nucmon.diagnosis.actions import Actions
from nucmon.diagnosis.adviser import Adviser, cannot_tell, rank
from nucmon.diagnosis.alerts import alert_accounts
from nucmon.diagnosis.episodes import Tracker
from nucmon.diagnosis.findings import Finding, agreeing, findings_from
from nucmon.diagnosis.rule import UNKNOWN, Advice, Case
from nucmon.diagnosis.stretches import chosen_samples
from nucmon.diagnosis.wording import headline
from nucmon.metrics.figures import percent
from nucmon.settings.parameter import Value

NONE = "none"
_ALL_CLEAR = "Nothing is wrong"
_MOST_BLIND_SHARE = 0.1  # of the time; with more unknown, the rest cannot vouch for the whole
_EXACT_SAMPLES = 400
_MOMENTS = 24


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """If anything is wrong, or if that cannot be told, the first finding says so."""

    findings: Sequence[Finding]
    start_s: float
    end_s: float
    failures: Sequence[str] = ()  # of rules, whose findings are therefore missing
    suspects: Sequence[Finding] = ()  # warnings that have not yet lasted long enough

    @property
    def top(self) -> Finding | None:
        """The finding that gives the verdict. A note gives none."""
        first = next(iter(self.findings), None)
        telling = first and (first.advice.level != "info" or first.advice.problem == UNKNOWN)
        return first if telling else None

    @property
    def problem(self) -> str:
        return self.top.advice.problem if self.top else NONE

    @property
    def title(self) -> str:
        if self.top is None:
            return _ALL_CLEAR
        title = self.top.advice.title
        return f"Cannot tell: {title[:1].lower()}{title[1:]}" if self.problem == UNKNOWN else title

    @property
    def sentence(self) -> str:
        """The verdict for one line, which may be cut after any full stop."""
        if self.top:
            return f"{self.title}." if self.problem == UNKNOWN else headline(self.top)
        if self.suspects:
            return f"{self.suspects[0].advice.title}, perhaps. It has only just shown."
        notes = (each.advice for each in self.findings if each.lasting)
        note = next((each for each in notes if each.cost_s or each.imminent), None)
        return f"{self.title}. Note: {note.title}." if note else f"{self.title}."

    def verdict(self) -> dict[str, Any]:
        """The `verdict` in the JSON of run, report, import and advise."""
        top = self.top
        culprit = top and top.advice.culprit
        return {
            "problem": self.problem,
            "title": self.title,
            "since_s": top and top.since_s,
            "culprit": culprit and culprit.name,
            "after": top and top.after,
            "level": top and top.advice.level,
            "cost_pct": top and top.cost_pct,
            "lasting": top and top.lasting,
        }

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict(), "findings": [each.to_json() for each in self.findings]}

    def problems(self) -> list[tuple[float, float, str]]:
        """From when to when each problem was the worst, in order of time."""
        telling = [f for f in self.findings if f.advice.level != "info"]
        telling += [f for f in self.findings if f.advice.problem == UNKNOWN]
        spells = [(*spell, each.advice.problem) for each in telling for spell in each.spells]
        edges = sorted({t for start, end, _ in spells for t in (start, end)})
        parts = (
            (start, end, next((word for a, b, word in spells if a <= start and end <= b), NONE))
            for start, end in pairwise(edges)
        )
        return [part for part in parts if part[2] != NONE]


def diagnose(
    span: Span, deck: Mapping[str, Value] | None = None, adviser: Adviser | None = None
) -> Diagnosis:
    """Everything that was wrong in a span. `deck` gives the settings that the run does not show."""
    actions = Actions(span.timeline)
    adviser = adviser or Adviser(actions.run.description)
    tracker = Tracker(actions, adviser, dict(deck or {}))
    for sample in chosen_samples(span, actions, _EXACT_SAMPLES, _MOMENTS):
        tracker.feed(sample)
    interval = span.interval()
    case = Case(actions.run.description, interval, actions.settings_at(interval.after.t))
    if not interval.seconds and span.last > 0:
        found = [_lone(advice, case) for advice in adviser.judge_instant(case)]
        return concluded(found, case, adviser, judged=False)
    accounts = tracker.all_so_far()
    exact = adviser.has_rules and span.last - (span.first or 0) <= _EXACT_SAMPLES
    accounts += alert_accounts(actions, accounts, case, only_own=exact)
    accounts.sort(key=lambda account: account.start_s)
    found = findings_from(accounts, actions, interval.after.t)
    found.sort(key=lambda finding: rank(finding.advice))
    return concluded(found, case, adviser, judged=tracker.judged_s > 0)


def diagnose_case(case: Case, adviser: Adviser) -> Diagnosis:
    """The diagnosis of one interval by itself, for a trial or a report that has no timeline."""
    start_s, end_s = case.interval.before.t, case.interval.after.t
    found = [
        replace(_lone(advice, case), cost_pct=percent(advice.cost_s, case.command_time_s))
        for advice in adviser.judge(case)
    ]
    return concluded(found, case, adviser, judged=end_s > start_s)


def concluded(
    ranked: Sequence[Finding], case: Case, adviser: Adviser, *, judged: bool
) -> Diagnosis:
    """Where no problem was found, this decides between "nothing is wrong" and "cannot tell"."""
    findings = list(ranked)
    if all(finding.advice.level == "info" for finding in findings):
        unknown = [each for each in findings if each.advice.problem == UNKNOWN]
        findings = [each for each in findings if each.advice.problem != UNKNOWN]
        blind_s = sum(end - start for each in unknown for start, end in each.spells)
        if obstacle := _obstacle(case, adviser, judged or bool(unknown)):
            findings = [_lone(obstacle, case), *findings, *unknown]
        elif unknown and blind_s >= _MOST_BLIND_SHARE * case.interval.seconds:
            findings = [*unknown, *findings]
        else:
            findings += [_gap(each) for each in unknown]
    interval = case.interval
    failures = list(adviser.failures.values())
    return Diagnosis(agreeing(findings), interval.before.t, interval.after.t, failures)


def _obstacle(case: Case, adviser: Adviser, judged: bool) -> Advice | None:
    if not adviser.has_rules:
        evidence = f"No advice rules are installed for the source {case.description.name}."
        return cannot_tell("There are no rules for this source", evidence)
    if adviser.failures:
        return cannot_tell("A rule failed", " ".join(f"{t}." for t in adviser.failures.values()))
    if not judged:
        return cannot_tell("Nothing has been measured yet", "A whole interval is needed.")
    return None


def _gap(finding: Finding) -> Finding:
    """A short blind spell is worth a note, but does not take the verdict."""
    return replace(finding, advice=replace(finding.advice, problem="gap"))


def _lone(advice: Advice, case: Case) -> Finding:
    start_s, end_s = case.interval.before.t, case.interval.after.t
    return Finding(advice, case, start_s, end_s, True, None, [(start_s, end_s)])
