"""Adds a live run to a history as it goes on, a quarter of an hour at a time."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

from nucmon.analysis.span import Span
from nucmon.errors import NucmonError
from nucmon.formats.text import clean
from nucmon.history.adding import add_reports
from nucmon.history.file import WAIT_S
from nucmon.history.rollup import INTERVAL_S, Report, ReportKey, Roller, closing_time_s
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Timeline
from nucmon.source import Event

MOST_WAITING = 7 * 86400 // INTERVAL_S
"""The reports that are kept in memory while the history cannot be written: a week of them."""

_FAILED, _RECOVERED = "HIS001", "HIS002"


class Collector:
    """A session's watcher. It works on a thread of its own, so that it never delays a sample.

    Each quarter of an hour is one report. The file is locked only while that is written.
    """

    def __init__(
        self,
        path: Path,
        key: ReportKey,
        timeline: Timeline,
        log: Callable[[Event], None],
        wait_s: float = WAIT_S,
    ) -> None:
        self.failure: str | None = None  # why reports are waiting, while they are
        self._path = path
        self._key = key
        self._timeline = timeline
        self._log = log
        self._wait_s = wait_s
        self._roller = Roller()
        self._waiting: deque[Report] = deque(maxlen=MOST_WAITING)
        self._first = 0  # the sample with which the open interval began
        self._closing_s: float | None = None
        self._worker = ThreadPoolExecutor(1, "nucmon history")

    def __call__(self, interval: Interval) -> None:
        if self._closing_s is None:
            self._closing_s = closing_time_s(self._key.started, interval.before.t)
        if interval.after.t >= self._closing_s:
            self._closing_s = closing_time_s(self._key.started, interval.after.t)
            self._end_interval()

    def close(self) -> None:
        """Add the rest of the run, and wait until it is written. Call it once the run has ended."""
        self._end_interval()
        self._worker.shutdown()

    def _end_interval(self) -> None:
        first, last = self._first, len(self._timeline) - 1
        self._first = max(last, first)
        self._worker.submit(self._add, Span(self._timeline, first, last))

    def _add(self, span: Span) -> None:
        try:
            if span.last > (span.first or 0):
                self._waiting.append(self._report(span))
            add_reports(self._path, self._waiting, self._wait_s)
        except Exception as error:  # the run goes on, whatever becomes of its history
            why = str(error) if isinstance(error, NucmonError | OSError) else repr(error)
            failure = clean(f"The history {self._path} is not up to date: {why}")
            if failure != self.failure:
                self._say(_FAILED, failure)
            self.failure = failure
        else:
            if self.failure:
                self._say(_RECOVERED, clean(f"The history {self._path} is up to date again"))
            self._waiting.clear()
            self.failure = None

    def _report(self, span: Span) -> Report:
        """The clock is read anew for each report, so that it follows a change to summer time."""
        since_start = timedelta(seconds=self._timeline.sample(span.first or 0).t)
        started: datetime = (self._timeline.run.started + since_start).astimezone()
        key = self._key._replace(started=started.replace(tzinfo=None))
        origin = self._timeline.run.name
        return self._roller.report(key, key.started - since_start, [span], origin, collected=True)

    def _say(self, id: str, text: str) -> None:
        t = self._timeline.sample(len(self._timeline) - 1).t
        self._log(Event(t, id, "warning" if id == _FAILED else "info", text))
