"""Decides when a problem begins and ends, by showing the rules a run one second at a time."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

from nucmon.diagnosis.actions import Actions
from nucmon.diagnosis.adviser import Adviser, rank
from nucmon.diagnosis.rule import UNKNOWN, Advice, Case
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value

# Samples come a little early or late, so each of these is slightly under its round number.
_WINDOW_S = 0.95  # rules judge at least this much at a time, once there is so much
CONFIRM_S = 2.95  # a warning or a note must hold over this long, so that a hiccup is no finding
_QUIET_S = 2.95  # a problem is over when it has not shown for this long
_SUSPECT_S = 10  # what showed too briefly is forgotten after this long
_SHORTEST_S = 0.2  # or a quarter of an interval; a run often ends just after a sample
_AT_THE_START = 0.1  # of an interval: an action this early leaves the interval fit to judge


class Key(NamedTuple):
    problem: str
    name: str
    grave: bool  # more than a note

    @classmethod
    def of(cls, advice: Advice) -> "Key":
        return cls(advice.problem, advice.name, advice.level != "info")


class Sighting(NamedTuple):
    advice: Advice
    case: Case


@dataclass(slots=True)
class Episode:
    """One unbroken spell of a problem. It goes on through a change that does not cure it."""

    key: Key
    start_s: float
    end_s: float
    first: Sample | None  # of the present stretch without a change; None just after a change
    latest: Sighting  # the last window in which it showed
    confirmed: bool = False
    showing: bool = True  # in the last window that was judged
    gap_s: float = 0.0  # its longest pause so far, if it comes in bursts
    earlier_cost_s: float | None = None  # in the stretches before the present one
    earlier_time_s: float = 0.0
    worst: Sighting | None = None  # the costliest of those stretches
    whole: Sighting | None = None  # the present stretch judged at once, when that has been done
    holds: bool = True  # whether the rules also saw it in that whole stretch


class Account(NamedTuple):
    """An episode as the rules describe it, with the cost of all its stretches."""

    key: Key
    advice: Advice
    case: Case
    start_s: float
    end_s: float
    command_time_s: float
    lasting: bool
    confirmed: bool


class Tracker:
    """Is fed a run's samples in order. It may be fed only some, and then judges longer steps."""

    def __init__(
        self, actions: Actions, adviser: Adviser, fallback: dict[str, Value] | None = None
    ) -> None:
        """`fallback` gives the settings that the run itself does not show."""
        self.ended: list[Account] = []
        self.judged_s = 0.0
        self._actions = actions
        self._adviser = adviser
        self._fallback = fallback or {}
        self._description = actions.run.description
        self._shortest_s = min(actions.run.interval_s / 4, _SHORTEST_S)
        self._window: deque[Sample] = deque()
        self._open: dict[Key, Episode] = {}
        self._steady_since_s = 0.0
        self._acted_s: float | None = None  # when the operator acted, until a window is judged
        self._skipped = False

    def feed(self, sample: Sample) -> None:
        if not self._window:
            self._window.append(sample)
            self._steady_since_s = sample.t
            return
        before = self._window[-1]
        if acted := self._actions.between(before.t, sample.t):
            self._cut(acted[0], acted[-1])
            # An interval with a change in it shows both settings, so it is left out, unless the
            # one before was too: a run that is changed all the time must still be judged.
            mixed = acted[-1] - before.t > _AT_THE_START * (sample.t - before.t)
            self._skipped = mixed and not self._skipped
            self._window = deque([sample] if self._skipped else [before])
            if self._skipped:
                return
        self._window.append(sample)
        while len(self._window) > 2 and sample.t - self._window[1].t >= _WINDOW_S:
            self._window.popleft()
        if sample.t - self._window[0].t >= self._shortest_s:
            self._skipped = self._skipped and bool(acted)
            self.judged_s += sample.t - before.t
            self._observe(self._case(self._window[0], sample))

    def confirmed(self) -> dict[Key, bool]:
        """The problems that have not ended, and whether each has shown since the last action."""
        return {key: each.first is not None for key, each in self._open.items() if each.confirmed}

    def present(self) -> list[Account]:
        """The problems that have not ended, and those that are only suspected so far."""
        return [self._account(episode) for episode in self._open.values()]

    def all_so_far(self) -> list[Account]:
        """Every problem that was confirmed, or that filled a stretch too short to confirm it."""
        kept = [each for each in self._open.values() if each.confirmed or self._fills(each)]
        return [*self.ended, *(self._account(each)._replace(confirmed=True) for each in kept)]

    def _observe(self, case: Case) -> None:
        seen: dict[Key, Advice] = {}
        for advice in self._adviser.judge(case):
            seen.setdefault(Key.of(advice), advice)
        for key, advice in seen.items():
            self._note(key, Sighting(advice, case))
        blind = any(key.problem == UNKNOWN and not key.name for key in seen)
        for episode in [each for key, each in self._open.items() if key not in seen]:
            episode.showing = False
            if not blind and self._is_over(episode, case.interval.after.t):
                self._close(episode)
        self._acted_s = None

    def _note(self, key: Key, sighting: Sighting) -> None:
        before, after = sighting.case.interval.before, sighting.case.interval.after
        if (episode := self._open.get(key)) is None:
            start_s = before.t if self._acted_s is None else self._acted_s
            if age_s := sighting.advice.age_s:  # it began within the window before this one
                start_s = min(start_s, max(after.t - age_s, 2 * before.t - after.t, 0.0))
            episode = self._open[key] = Episode(key, start_s, after.t, before, sighting)
        elif self._acted_s is not None:
            return  # the first window after a cure still holds the waits that it ended
        elif episode.first is None:
            told = self._account(episode)
            episode.worst = self._worst(episode)
            episode.earlier_cost_s, episode.earlier_time_s = told.advice.cost_s, told.command_time_s
            episode.first = before
        elif not episode.showing:
            episode.gap_s = max(episode.gap_s, before.t - episode.end_s)
        episode.latest, episode.whole, episode.showing = sighting, None, True
        episode.end_s = after.t
        if sighting.advice.level == "error" or key.problem == UNKNOWN:
            episode.confirmed = True
        elif not episode.confirmed and after.t - episode.start_s >= CONFIRM_S:
            self._whole(episode)
            episode.confirmed = episode.holds

    def _is_over(self, episode: Episode, now_s: float) -> bool:
        """Once the operator has acted, one clean window is enough to call a problem cured."""
        if episode.first is None or episode.key.problem == UNKNOWN:
            return True
        patience_s = max(_QUIET_S, 2 * episode.gap_s) if episode.confirmed else _SUSPECT_S
        return now_s - episode.end_s >= min(patience_s, _SUSPECT_S)

    def _cut(self, first_s: float, last_s: float) -> None:
        for episode in list(self._open.values()):
            episode.confirmed = episode.confirmed or self._fills(episode, least_s=CONFIRM_S / 2)
            if not episode.confirmed:
                del self._open[episode.key]
            elif episode.first:
                self._whole(episode)
                episode.first = None
                episode.end_s = first_s if episode.showing else episode.end_s
        self._acted_s = self._steady_since_s = last_s

    def _fills(self, episode: Episode, least_s: float = 0.0) -> bool:
        """Whether it showed for most of the time since the start or the last action."""
        lasted_s = episode.end_s - episode.start_s
        if lasted_s < max(least_s, (self._window[-1].t - self._steady_since_s) * 2 / 3):
            return False
        self._whole(episode)
        return episode.holds

    def _close(self, episode: Episode) -> None:
        del self._open[episode.key]
        if episode.confirmed:
            advice, case = self._worst(episode)
            account = self._account(episode)
            advice = replace(advice, cost_s=account.advice.cost_s)
            self.ended.append(account._replace(advice=advice, case=case, lasting=False))
            if episode.key.grave and episode.first is None:
                self._actions.cures.add(episode.end_s)

    def _worst(self, episode: Episode) -> Sighting:
        stretches = filter(None, (self._whole(episode), episode.worst))
        return min(stretches, key=lambda sighting: rank(sighting.advice))

    def _account(self, episode: Episode) -> Account:
        advice, case = self._whole(episode)
        costs = [cost for cost in (episode.earlier_cost_s, advice.cost_s) if cost is not None]
        return Account(
            episode.key,
            replace(advice, cost_s=sum(costs) if costs else None),
            case,
            episode.start_s,
            episode.end_s,
            episode.earlier_time_s + case.command_time_s,
            lasting=episode.showing or episode.gap_s > 0,
            confirmed=episode.confirmed,
        )

    def _whole(self, episode: Episode) -> Sighting:
        """Judged over all of its present stretch, so that evidence and advice hold still."""
        if episode.whole is None:
            latest = episode.latest
            episode.whole, episode.holds = latest, True
            if episode.first and episode.first is not latest.case.interval.before:
                case = self._case(episode.first, latest.case.interval.after)
                alike = [each for each in self._adviser.judge(case) if Key.of(each) == episode.key]
                episode.holds = bool(alike)
                episode.whole = Sighting(alike[0], case) if alike else latest
        return episode.whole

    def _case(self, before: Sample, after: Sample) -> Case:
        settings = self._actions.settings_at(after.t - 1e-9)
        interval = Interval(self._description.tables, before, after)
        return Case(self._description, interval, self._fallback | settings)
