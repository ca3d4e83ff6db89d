"""A live run in this process, which samples a source on its own thread and records it."""

import heapq
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from nucmon.errors import NucmonError, RunError
from nucmon.live.clocks import RealClock, VirtualClock
from nucmon.live.commands import Assignment, operations_of
from nucmon.live.configuration import RECORDINGS_MAX_BYTES
from nucmon.live.link import Answer
from nucmon.live.message_ids import BEHIND, ENDED
from nucmon.live.operator import SOURCE_WAIT_S, Operator
from nucmon.live.pace import Pace
from nucmon.metrics.interval import Interval
from nucmon.recording.folder import start_recording
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon.source import Event, Operation, Source
from nucmon.source.virtual import VirtualTime

_STOPPED = "The run was stopped"


class Session:
    """The `Link` to a source in this process. It owns the source and the recording.

    Schedule work with `at`, `watch` and `at_end`, then call `start`. That work runs on the
    session's thread and follows the source's clock, so it is as repeatable as the source is. The
    thread holds the operator's `source_lock` meanwhile, so a scheduled command never waits.
    """

    read_only = False

    def __init__(
        self,
        source: Source,
        path: Path | None,
        *,
        name: str,
        interval_s: float = 1.0,
        seed: int = 0,
        overwrite: bool = False,
        max_bytes: int = RECORDINGS_MAX_BYTES,
        poll_s: float = 0.1,
        flat_out: bool = False,
        own_alerts: Iterable[str] = (),
        source_wait_s: float = SOURCE_WAIT_S,
    ) -> None:
        """Without a path, the run is recorded in the user's folder, which is kept to `max_bytes`.

        The source is asked for its messages, and whether it has ended, every `poll_s`. Virtual time
        follows the wall clock at first, unless `flat_out` is set. A command that needs the source
        is refused if the source stays busy for `source_wait_s`.
        """
        started = datetime.now().astimezone()
        settings = dict(source.settings())
        run = Run(name, started, interval_s, seed, source.description, settings, (*own_alerts,))
        self._latest = source.sample()  # taken first, as creating the recording is slow
        self.timeline = start_recording(run, path, max_bytes, overwrite)
        self.operations: Sequence[Operation] = operations_of(source.description)
        self.failed = False
        self._source = source
        self._poll_s = poll_s
        self._clock = (
            VirtualClock(source, source.now(), Pace(None if flat_out else 1.0), self._warn)
            if isinstance(source, VirtualTime)
            else RealClock(source)
        )
        self._operator = Operator(source, self.timeline, self._clock, source_wait_s)
        self._lock = threading.Lock()  # guards only the agenda, so nobody waits long for it
        self._agenda: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._watchers: list[Callable[[Interval], object]] = []
        self._closers: list[Callable[[float], object]] = []
        self._end_t = math.inf
        self._failure: NucmonError | None = None
        self._stop = threading.Event()
        self._stop_reason = _STOPPED
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._run, name="nucmon session", daemon=True)

    @property
    def ended(self) -> str | None:
        return self._operator.ended

    @property
    def pace(self) -> Pace | None:
        return self._clock.pace

    def at(self, t: float, action: Callable[[], object]) -> None:
        """Run an action at source time `t`, after any sample and earlier action due then."""
        with self._lock:
            heapq.heappush(self._agenda, (round(t, 6), next(self._order), action))

    def sample_at(self, t: float) -> None:
        """Take an extra sample at exactly `t`. This has an effect only in virtual time."""
        if self.pace:
            self.at(t, self._take_sample)

    def end_at(self, t: float, reason: str) -> None:
        """Stop at source time `t`, after the actions that are already due then."""
        self._end_t = round(t, 6)
        self.at(t, lambda: self.stop(reason))

    def watch(self, watcher: Callable[[Interval], object]) -> None:
        """Call `watcher` with each interval as soon as it is recorded."""
        self._watchers.append(watcher)

    def at_end(self, closer: Callable[[float], object]) -> None:
        """Call `closer` with the time of the last sample, unless the run fails."""
        self._closers.append(closer)

    def start(self, early_s: float | None = None) -> None:
        """Record the first sample, and continue in the background.

        With `early_s`, a second sample is taken that soon, so that the first screen has figures.
        """
        self._operator.collect_messages()
        self.timeline.add(self._latest)
        if early_s and self._latest.t + 1.5 * early_s <= self._next_sample_t():
            self.at(self._latest.t + early_s, self._take_sample)
        self._thread.start()

    def log(self, event: Event) -> None:
        self._operator.log(event)

    def execute(self, line: str, author: str = "console", *, read_only: bool = False) -> Answer:
        return self._operator.execute(line, author, read_only=read_only)

    def change(
        self, values: Mapping[str, Value], nucleus: int | None = None, author: str = "api"
    ) -> Sequence[str]:
        """Apply values that are already parsed. A refusal raises InputError."""
        return self._operator.change(Assignment(values, nucleus), author)

    def stop(self, reason: str = _STOPPED) -> None:
        """Ask the run to end. The timeline stays readable until `close`."""
        self._stop_reason = reason
        self._stop.set()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait for the run to end, and return whether it has."""
        return self._over.wait(timeout_s)

    def close(self) -> None:
        """End the run, and close the source and the recording.

        A run that never started leaves no recording. If the run failed, the first call raises
        the error.
        """
        self._stop.set()
        if self._thread.ident is None:
            self._source.close()
        else:
            self._thread.join()
        if len(self.timeline):
            self.timeline.close()
        else:
            self.timeline.discard()
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _run(self) -> None:
        with self._keeping_failure():
            self._follow()
        try:
            with self._operator.source_lock:
                self._wind_up()
        finally:
            self._over.set()

    def _follow(self) -> None:
        """Sample and act on time until the run is over."""
        sample_t = self._next_sample_t()
        while not self._stop.is_set():
            with self._operator.source_lock:
                if self._source.finished():
                    self.stop("The run has ended")
                    return
                self._operator.collect_messages()
                with self._lock:
                    action_t = self._agenda[0][0] if self._agenda else math.inf
                due_t = min(sample_t, action_t)
                rest_s = 0.0
                if self._clock.now() < due_t:
                    rest_s = self._clock.approach(due_t)
                elif due_t == sample_t:
                    self._take_sample()
                    sample_t = self._next_sample_t()
                else:
                    with self._lock:
                        _, _, action = heapq.heappop(self._agenda)
                    action()
            self._stop.wait(min(rest_s, self._poll_s))

    def _take_sample(self) -> None:
        if self._source.now() <= self._latest.t:
            return
        self._operator.collect_messages()
        before, self._latest = self._latest, self._source.sample()
        self.timeline.add(self._latest)
        interval = Interval(self._source.description.tables, before, self._latest)
        for watcher in self._watchers:
            watcher(interval)

    def _warn(self, text: str) -> None:
        self.log(Event(self._clock.now(), BEHIND, "warning", text))

    def _next_sample_t(self) -> float:
        """Return the next multiple of the interval. Samples missed in a stall are skipped."""
        interval_s = self.timeline.run.interval_s
        return round((math.floor(self._latest.t / interval_s + 0.5) + 1) * interval_s, 6)

    def _wind_up(self) -> None:
        with self._keeping_failure():
            self._watchers.clear()  # The last interval may be very short, and nobody can act on it.
            if self._latest.t < min(self._end_t, self._source.now()):
                self._take_sample()
        with self._keeping_failure():
            self._source.close()
        with self._keeping_failure():
            self._operator.collect_messages()
        with self._keeping_failure():
            for closer in () if self._failure else self._closers:
                closer(self._latest.t)
        reason = f"The run failed: {self._failure}" if self._failure else self._stop_reason
        self.failed = self._failure is not None
        with self._keeping_failure():
            last = Event(self._latest.t, ENDED, "error" if self.failed else "info", reason)
            self._operator.end(last)

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        """Keep the first error for `close` to raise, because later ones follow from it."""
        try:
            yield
        except Exception as error:
            if self._failure is None:
                known = isinstance(error, NucmonError)
                self._failure = RunError(str(error) if known else f"internal error: {error!r}")
                self._failure.__cause__ = error
