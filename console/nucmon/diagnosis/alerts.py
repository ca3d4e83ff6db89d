"""Alerts are the diagnosis as it is written to a live run's log: a line when a problem begins, and
a line when it ends. The user's own alerts (`thresholds`) join the diagnosis by the same lines."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from nucmon.diagnosis.actions import Actions
from nucmon.diagnosis.adviser import Adviser, rank
from nucmon.diagnosis.episodes import CONFIRM_S, Account, Key, Tracker
from nucmon.diagnosis.findings import findings_from
from nucmon.diagnosis.rule import Advice, Case
from nucmon.diagnosis.thresholds import BUILT_IN, Rule, Streak, Thresholds, load_rules
from nucmon.diagnosis.wording import headline
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Timeline
from nucmon.source import Event

__all__ = [
    "Alerts",
    "Rule",
    "Streak",
    "active_alerts",
    "alert_accounts",
    "alert_names",
    "alerts_for",
    "load_rules",
]

_LATE_S = 2 * CONFIRM_S
_NO_QUEUES = ("TNAE", "READONLY", "TT")  # what they refuse is not due to a full queue
_NAMES = {problem: name for name, problems in BUILT_IN.items() for problem in problems}


class Alerts:
    """Is shown each interval of a live run, and logs an `alert` or a `reset` when one is due."""

    def __init__(
        self, rules: Sequence[Rule], timeline: Timeline, log: Callable[[Event], None]
    ) -> None:
        self._thresholds = Thresholds(rules, timeline, log)
        self._own = {rule.name for rule in rules}  # the user decides when these are raised
        self._log = log
        self._actions = Actions(timeline)
        self._tracker: Tracker | None = None
        self._raised: set[str] = set()

    def __call__(self, interval: Interval) -> None:
        if self._tracker is None:  # loading the rules waits until the first screen is up
            self._tracker = Tracker(self._actions, Adviser(self._actions.run.description))
            self._tracker.feed(interval.before)
        self._actions.refresh()
        self._tracker.feed(interval.after)
        self._tracker.ended.clear()
        due = [
            key
            for key, fresh in self._tracker.confirmed().items()
            if key.grave or alert_name(key.problem, key.name) in BUILT_IN
            if fresh or alert_name(key.problem, key.name) in self._raised
        ]
        names = {alert_name(key.problem, key.name) for key in due} - self._own
        t = interval.after.t
        for name in sorted(self._raised - names):
            self._log(Event(t, name, "info", f"Alert {name} is over", "reset"))
        if new := names - self._raised:
            self._raise(new, [each for each in self._tracker.present() if each.key in due], t)
        self._raised = names
        self._thresholds(interval)

    def _raise(self, names: set[str], accounts: Sequence[Account], t: float) -> None:
        for finding in sorted(
            findings_from(accounts, self._actions, t), key=lambda f: rank(f.advice)
        ):
            if (name := alert_name(finding.advice.problem, finding.advice.name)) in names:
                names = names - {name}
                self._log(Event(t, name, finding.advice.level, headline(finding), "alert"))


def alert_names(rules: Iterable[Rule]) -> list[str]:
    """Those that are built in or on a threshold. The diagnosis raises others too."""
    return [*BUILT_IN, *(rule.name for rule in rules)]


def alerts_for(problems: Iterable[str]) -> list[str]:
    """The names of all the alerts that these problems can raise."""
    return [alert_name(problem, setting) for problem in problems for setting in ("", *_NO_QUEUES)]


def alert_name(problem: str, setting: str = "") -> str:
    """What the alert for a problem is called in the log, in expressions and in configuration."""
    other = problem == "refusals" and setting in _NO_QUEUES
    return (None if other else _NAMES.get(problem)) or problem.replace("-", "_")


def active_alerts(events: Iterable[Event], t: float) -> list[Event]:
    """The `alert` events in force at a time, oldest first."""
    return [alert for alert, _, lasting in _spells(events, t) if lasting]


def alert_accounts(
    actions: Actions, known: Sequence[Account], case: Case, *, only_own: bool
) -> list[Account]:
    """The recorded alerts during a case that none of the known accounts stands for.

    Those that the diagnosis itself raised are wanted only if it has not seen every sample again.
    """
    own = actions.run.own_alerts
    if own is None:  # in release 0.1 the built-in alerts were thresholds, which the rules replace
        own = tuple({event.id for event in actions.alerts} - BUILT_IN.keys())
        only_own = True
    accounts = []
    for alert, end_s, lasting in _spells(actions.alerts, case.interval.after.t):
        alike = [each for each in known if alert_name(each.key.problem, each.key.name) == alert.id]
        if alert.id not in own:
            end_s = end_s if lasting else max(end_s - CONFIRM_S, alert.t)
        # An alert that only tells of an import is dated 0, and says nothing about the system.
        unwanted = (only_own and alert.id not in own) or not alert.t
        seen = any(e.start_s <= end_s and alert.t - _LATE_S <= e.end_s for e in alike)
        if unwanted or seen or end_s <= case.interval.before.t:
            continue
        advice = replace(alike[0].advice, cost_s=None) if alike else _advice(alert, own)
        start_s = max(alert.t - actions.run.interval_s, case.interval.before.t)
        told = alike[0].case if alike else case
        accounts.append(Account(Key.of(advice), advice, told, start_s, end_s, 0.0, lasting, True))
    return accounts


def _spells(events: Iterable[Event], until_s: float) -> Iterator[tuple[Event, float, bool]]:
    """Each alert up to a time, with its end, and whether it was still in force then."""
    raised: dict[str, Event] = {}
    for event in takewhile(lambda event: event.t <= until_s, events):
        if event.kind == "alert":
            raised[event.id] = event
        elif alert := raised.pop(event.id, None):
            yield alert, event.t, False
    yield from ((alert, until_s, True) for alert in raised.values())


def _advice(alert: Event, own: Collection[str]) -> Advice:
    word = alert.id if alert.id in own else alert.id.replace("_", "-")
    title = alert.text.partition(". ")[0].removesuffix(".")
    evidence = f"The alert {alert.id} was raised."
    return Advice(BUILT_IN.get(alert.id, [word])[0], alert.level, alert.id, title, evidence, "")
