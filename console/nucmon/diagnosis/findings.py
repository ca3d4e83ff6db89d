"""A finding: all the episodes of one problem, with one cost and one value for each setting."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nucmon.analysis.span import Span
from nucmon.diagnosis.actions import Actions, Trigger
from nucmon.diagnosis.adviser import Adviser, rank
from nucmon.diagnosis.episodes import Account, Key
from nucmon.diagnosis.remedy import assignments, command_line, needs_restart, remedy, restart_note
from nucmon.diagnosis.rule import Advice, Case
from nucmon.metrics.figures import percent
from nucmon.settings.parameter import Value


@dataclass(frozen=True, slots=True)
class Finding:
    advice: Advice  # with the cost of all its episodes
    case: Case  # the stretch that the advice describes: the last if it lasts, or else the worst
    start_s: float
    end_s: float
    lasting: bool  # to the end of what was judged
    cost_pct: float | None  # the share of the commands' time that was lost to it while it lasted
    spells: Sequence[tuple[float, float]] = ()  # the start and end of each episode
    onset_s: float | None = None  # when the spells that the advice describes began, if not at start
    trigger: Trigger | None = None

    @property
    def since_s(self) -> float:
        return self.start_s if self.onset_s is None else self.onset_s

    @property
    def after(self) -> str | None:
        """The operator's change that it followed, as it would be typed."""
        if self.trigger is None:
            return None
        changes = self.trigger.changes
        telling = [change for change in changes if change.name == self.advice.name] or changes
        return assignments({change.name: change.new for change in telling}, self.case)

    @property
    def undo(self) -> str:
        """The command that takes that change back, while the problem and the change both last."""
        trigger = self.trigger
        # A failed nucleus or a user who hangs needs its own command, whatever the settings are.
        if trigger is None or not trigger.reversible or not self.lasting or self.advice.command:
            return ""
        if trigger.undoable:
            return "UNDO"
        nucleus = trigger.changes[0].nucleus
        where = "" if nucleus is None else f" NUCLEUS={nucleus}"
        return assignments(trigger.old_values, self.case) + where

    @property
    def cures(self) -> list[str]:
        """Command lines, each of which should cure it alone. The one to try first is first."""
        lines = (self.undo, command_line(self.advice, self.case))
        return list(dict.fromkeys(filter(None, lines)))

    @property
    def remedy(self) -> str:
        """The cures in words, such as `UNDO, which puts back NT=32`."""
        own = remedy(self.advice, self.case)
        if not self.undo or self.trigger is None:
            return own
        if own and self.advice.set != self.trigger.old_values:
            return f"{self.undo}, which takes that change back, or else {own}"
        old = assignments(self.trigger.old_values, self.case)
        return f"UNDO, which puts back {old}" if self.undo == "UNDO" else f"{self.undo}, as before"

    @property
    def message(self) -> str:
        advice = self.advice
        parts = (
            f"{advice.title}.",
            advice.culprit.story if advice.culprit else "",
            advice.evidence,
            f"It began after {self.after}." if self.after else "",
            advice.cause,
            f"Try {self.remedy}." if self.remedy else "",
            restart_note(advice, self.case),
        )
        return " ".join(filter(None, parts))

    def to_json(self) -> dict[str, Any]:
        advice, culprit = self.advice, self.advice.culprit
        return {
            "level": advice.level,
            "name": advice.name,
            "message": self.message,
            "set": dict(advice.set),
            "command": command_line(advice, self.case) or None,
            "cures": self.cures,
            "restart": needs_restart(advice, self.case),
            **{key: getattr(advice, key) for key in ("problem", "title", "evidence", "cause")},
            "culprit": culprit and culprit.name,
            "culprit_id": culprit and culprit.number,
            "after": self.after,
            "cost_s": advice.cost_s,
            **{key: getattr(self, key) for key in ("cost_pct", "start_s", "end_s", "lasting")},
        }


def findings_from(accounts: Iterable[Account], actions: Actions, now_s: float) -> list[Finding]:
    """One finding for each problem. One that was ever more than a note is not also a note."""
    by_key: dict[Key, list[Account]] = defaultdict(list)
    for account in accounts:
        by_key[account.key].append(account)
    return [
        _joined(each, actions, now_s)
        for key, each in by_key.items()
        if key.grave or key._replace(grave=True) not in by_key
    ]


def agreeing(findings: Sequence[Finding]) -> list[Finding]:
    """The same findings, in which every setting has one value.

    Where all would raise a setting, the highest value serves them all. Otherwise the first finding
    has its way, and the others leave the setting alone.
    """
    chosen: dict[str, Value] = {}
    present: dict[str, Value] = {}
    for finding in findings:
        for name, value in finding.advice.set.items():
            first = present.setdefault(name, finding.case.settings.get(name))
            if _ascending(first, chosen.setdefault(name, value), value):
                chosen[name] = value
    return [_with_values(finding, chosen) for finding in findings]


def advise(
    span: Span, deck: Mapping[str, Value] | None = None, adviser: Adviser | None = None
) -> list[Finding]:
    """The released way to get the findings of `verdict.diagnose`."""
    from nucmon.diagnosis.verdict import diagnose

    return list(diagnose(span, deck, adviser).findings)


def _joined(accounts: Sequence[Account], actions: Actions, now_s: float) -> Finding:
    worst = min(accounts, key=lambda each: rank(each.advice))
    told = accounts[-1] if accounts[-1].lasting else worst
    costs = [each.advice.cost_s for each in accounts if each.advice.cost_s is not None]
    advice = replace(told.advice, level=worst.advice.level, cost_s=sum(costs) if costs else None)
    cost_pct = percent(advice.cost_s, sum(each.command_time_s for each in accounts))

    # Bursts with no action between them have one beginning.
    onset_s = told.start_s
    for earlier in reversed([each for each in accounts if each.start_s < told.start_s]):
        if actions.between(earlier.end_s, onset_s + 1e-6):
            break
        onset_s = earlier.start_s
    trigger = (
        actions.trigger(onset_s, now_s, {advice.name, *advice.set}) if told.key.grave else None
    )
    if (
        trigger
        and trigger.changes[0].t not in actions.cures
        and _only_touched(trigger, advice, told.case)
    ):
        advice = replace(advice, set=trigger.old_values)
    return Finding(
        advice,
        told.case,
        accounts[0].start_s,
        accounts[-1].end_s,
        accounts[-1].lasting,
        cost_pct and min(cost_pct, 100.0),  # older recordings count a wait only when it ends
        [(each.start_s, each.end_s) for each in accounts],
        onset_s,
        trigger,
    )


def _only_touched(trigger: Trigger, advice: Advice, case: Case) -> bool:
    """Whether the change lowered only what the advice would raise, or the other way round.

    Then the old values are known to have been enough, and no second value need be offered.
    """
    return all(
        change.nucleus is None
        and change.name in advice.set
        and case.settings.get(change.name) == change.new
        and _ascending(change.new, change.old) == _ascending(change.new, advice.set[change.name])
        for change in trigger.changes
    )


def _with_values(finding: Finding, chosen: Mapping[str, Value]) -> Finding:
    present = finding.case.settings.get
    values = {
        name: chosen[name]
        for name, value in finding.advice.set.items()
        if value == chosen[name] or _ascending(present(name), value, chosen[name])
    }
    return replace(finding, advice=replace(finding.advice, set=values))


def _ascending(*values: Value) -> bool:
    numbers = [value for value in values if isinstance(value, int | float)]
    return len(numbers) == len(values) and numbers == sorted(set(numbers))
