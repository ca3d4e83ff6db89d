"""What the operator did to a run, and which of it a problem followed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter

from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value
from nucmon.source import Change, Event

_ACCEPTED = "OPR001"  # the id of a command that was carried out, logged as "AUTHOR: LINE"
_FIRST_WORD = re.compile(r"[^:]*: ([^\s=]*)")
_SOON_S = 30  # a problem that begins later than this after a change is not put down to it
_SOON_INTERVALS = 3
_TIME = attrgetter("t")


@dataclass(frozen=True, slots=True)
class Trigger:
    """The changes of one command, which a problem followed."""

    changes: Sequence[Change]
    reversible: bool  # they are all still in force, and cured nothing that would come back
    undoable: bool  # UNDO would take back just these

    @property
    def old_values(self) -> dict[str, Value]:
        return {change.name: change.old for change in self.changes}


class Actions:
    """The changes and commands of a timeline. It keeps up with a live one when it is refreshed."""

    def __init__(self, timeline: Timeline) -> None:
        self.run = timeline.run
        self.alerts: list[Event] = []  # every alert and reset, which are read on the way
        self.times: list[float] = []  # of each action that may have altered the system
        self.cures: set[float] = set()  # those of the times at which a `Tracker` saw a problem end
        self._timeline = timeline
        self._changes: Sequence[Change] = ()
        self._commands: dict[float, str] = {}  # the first word of each, by its time
        self._events_read = 0
        self._altering = {each.name for each in self.run.description.operations if each.changes}
        self.refresh()

    def refresh(self) -> None:
        events = self._timeline.events(self._events_read)
        self._events_read += len(events)
        known, self._changes = len(self._changes), self._timeline.changes()
        times = {change.t for change in self._changes[known:]}
        for event in events:
            if event.kind in ("alert", "reset"):
                self.alerts.append(event)
            elif event.id == _ACCEPTED and (word := _FIRST_WORD.match(event.text)):
                self._commands[event.t] = word[1].upper()
                if word[1].upper() in self._altering:
                    times.add(event.t)
        if times:
            self.times = sorted({*self.times, *times})

    def between(self, start_s: float, end_s: float) -> Sequence[float]:
        """The times of the actions from the first time up to, but not at, the second."""
        return self.times[bisect_left(self.times, start_s) : bisect_left(self.times, end_s)]

    def settings_at(self, t: float) -> dict[str, Value]:
        changes = self._changes[: bisect_right(self._changes, t, key=_TIME)]
        return {**self.run.settings, **{c.name: c.new for c in changes if c.nucleus is None}}

    def trigger(self, start_s: float, now_s: float, names: Collection[str]) -> Trigger | None:
        """The last change just before a problem began, preferring one of the settings named."""
        soon_s = max(_SOON_S, _SOON_INTERVALS * self.run.interval_s)
        latest_s = start_s + self.run.interval_s / 2
        recent = [change for change in self._changes if start_s - soon_s <= change.t <= latest_s]
        if not recent:
            return None
        t = ([change for change in recent if change.name in names] or recent)[-1].t
        changes = [change for change in recent if change.t == t]
        later = {change.name for change in self._changes if t < change.t < now_s}
        reversible = t not in self.cures and later.isdisjoint(change.name for change in changes)
        # Events are never logged out of order, so a command may be dated just after its change.
        words = [word for at, word in self._commands.items() if 0 <= at - t < 0.05]
        return Trigger(
            changes, reversible, undoable=not later and bool(words) and "UNDO" not in words
        )
