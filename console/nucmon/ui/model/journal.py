"""Follows a run's events as they arrive: its messages, marks and alerts."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from nucmon.recording.timeline import Timeline
from nucmon.source import Change, Event
from nucmon.ui.model.settings import assignment

MESSAGES = 10_000
_TIME = attrgetter("t")


class Mark(NamedTuple):
    """A change, an alert or an operator's mark, which the operator can jump to."""

    t: float
    kind: str  # change, alert or mark
    label: str


class Journal:
    """Keeps the time of every message, but the text only of those near the last request."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._times = array("d")
        self._kept: list[Event] = []
        self._first_kept = 0
        self._errors: list[Event] = []
        self._changes: list[Change] = []
        self._marks: list[Mark] = []
        self._note_changes()

    def catch_up(self) -> bool:
        """Read what is new, and say whether there was any."""
        events = self._timeline.events(len(self._times))
        if not events:
            return False
        if self._first_kept + len(self._kept) == len(self._times):
            self._kept += events
            if (surplus := len(self._kept) - 2 * MESSAGES) > 0:
                del self._kept[: surplus + MESSAGES]
                self._first_kept += surplus + MESSAGES
        self._times.extend(event.t for event in events)
        self._errors += (e for e in events if e.level == "error" and e.kind == "message")
        self._marks += (
            Mark(event.t, event.kind, event.id if event.kind == "alert" else event.text)
            for event in events
            if event.kind in ("alert", "mark")
        )
        self._note_changes()
        return True

    def count(self, t: float) -> int:
        """How many messages there were by `t`."""
        return bisect_right(self._times, t)

    def messages(self, t: float) -> Sequence[Event]:
        """Returns the last 10,000 messages up to time `t`."""
        end = self.count(t)
        start = max(end - MESSAGES, 0)
        if start < self._first_kept or end > self._first_kept + len(self._kept):
            self._first_kept = max(start - MESSAGES // 2, 0)
            most = min(2 * MESSAGES, len(self._times) - self._first_kept)
            self._kept = list(self._timeline.events(self._first_kept)[:most])
        return self._kept[start - self._first_kept : end - self._first_kept]

    def last_error(self, t: float) -> Event | None:
        count = bisect_right(self._errors, t, key=_TIME)
        return self._errors[count - 1] if count else None

    def changes(self, t: float = math.inf) -> Sequence[Change]:
        return self._changes[: bisect_right(self._changes, t, key=_TIME)]

    def marks(self, after: float = -math.inf, until: float = math.inf) -> Sequence[Mark]:
        first, last = (bisect_right(self._marks, t, key=_TIME) for t in (after, until))
        return self._marks[first:last]

    def _note_changes(self) -> None:
        new = self._timeline.changes()[len(self._changes) :]
        description = self._timeline.run.description
        self._changes += new
        self._marks += (Mark(change.t, "change", assignment(description, change)) for change in new)
        self._marks.sort(key=_TIME)
