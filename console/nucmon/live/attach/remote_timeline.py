"""The timeline of a run in another process, read through its socket."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from nucmon.errors import InputError, NucmonError
from nucmon.live.attach import wire
from nucmon.live.attach.connection import Connection, ConnectionLostError
from nucmon.live.message_ids import ENDED
from nucmon.live.pace import Pace
from nucmon.metrics.schema import Sample
from nucmon.recording.header import run_from_json
from nucmon.recording.schema import TOTALS
from nucmon.recording.timeline import Peaks, Timeline
from nucmon.source import Change, Event

if TYPE_CHECKING:
    from nucmon.recording.reader import Recording

_HANDOVER_S = 3.0
_RETRY_S = 0.05

_T = TypeVar("_T")


class RemoteTimeline:
    """A live run's timeline as it stood at the last `refresh`.

    Once the run has ended or died, its recording is no longer locked and is read instead.
    """

    def __init__(self, connection: Connection) -> None:
        hello = connection.ask("hello")
        if hello["version"] != wire.VERSION:
            raise InputError(
                f"the run {connection.live.name} was started by another version of nucmon. "
                "Use that version to reach it."
            )
        self.run = run_from_json(hello["run"])
        self.ended: str | None = None
        self.failed = False
        self.pace: Pace | None = None
        self._connection = connection
        self._length = 0
        self._newest_t = 0.0
        self._dropped = 0  # the oldest samples, which a recording at the size cap no longer has
        self._events: list[Event] = []
        self._changes: list[Change] = []
        self._handover = threading.Lock()
        self._files = ExitStack()
        self._recording: Recording | None = None
        self._cached_sample = lru_cache(maxsize=8)(self._fetch_sample)
        self.refresh()

    def __len__(self) -> int:
        return self._length

    def sample(self, index: int) -> Sample:
        return self._cached_sample(range(self._length)[index])

    def samples(self, indexes: Sequence[int]) -> Sequence[Sample]:
        if len(indexes) == 1:
            return [self.sample(indexes[0])]
        return self._read(
            lambda ask: [Sample(**each) for each in ask("samples", list(indexes))],
            lambda file: list(
                file.samples([min(self._in_file(n), len(file) - 1) for n in indexes])
            ),
        )

    def index_at(self, t: float) -> int:
        index = self._read(
            lambda ask: int(ask("index_at", t)), lambda file: file.index_at(t) + self._dropped
        )
        return min(index, self._length - 1)

    def totals(self, first: int, last: int, most: int) -> Sequence[Sample]:
        last = min(last, self._length - 1)
        if most > 1 and 0 <= first == last - 1 == self._length - 2:  # a live console has both
            return [_totals_of(self.sample(first)), _totals_of(self.sample(last))]
        return self._read(
            lambda ask: [Sample(**each) for each in ask("totals", first, last, most)],
            lambda file: list(file.totals(self._in_file(first), self._in_file(last), most)),
        )

    def peaks(self, names: Sequence[str], edges_s: Sequence[float]) -> Peaks:
        peaks: Peaks = self._read(
            lambda ask: ask("peaks", names, edges_s), lambda file: file.peaks(names, edges_s)
        )
        return peaks

    def events(self, start: int = 0) -> Sequence[Event]:
        return self._events[start:]

    def changes(self) -> Sequence[Change]:
        return self._changes[:]

    def refresh(self) -> None:
        self._read(self._fetch_news, self._take_rest)

    def close(self) -> None:
        self._files.close()

    def _in_file(self, index: int) -> int:
        return max(index - self._dropped, 0)

    def _fetch_sample(self, index: int) -> Sample:
        return self._read(
            lambda ask: Sample(**ask("sample", index)),
            lambda file: file.sample(min(self._in_file(index), len(file) - 1)),
        )

    def _fetch_news(self, ask: Callable[..., Any]) -> None:
        news = ask("news", len(self._events), len(self._changes))
        self._events += [Event(**event) for event in news["events"]]
        self._changes += [Change(**change) for change in news["changes"]]
        self._length, self._newest_t = news["samples"], news["t"]
        self.failed, self.ended = news["failed"], news["ended"]
        self.pace = news["pace"] and Pace(**news["pace"])

    def _take_rest(self, recording: Timeline) -> None:
        self._events += recording.events(len(self._events))
        self._changes += recording.changes()[len(self._changes) :]
        self._length = max(self._length, len(recording) + self._dropped)
        last = self._events[-1] if self._events else None
        if last and last.id == ENDED:
            self.failed, self.ended = last.level == "error", last.text
        else:
            self.ended = "The run has gone away without ending"

    def _read(
        self, remote: Callable[[Callable[..., Any]], _T], local: Callable[["Recording"], _T]
    ) -> _T:
        if self._recording is None:
            try:
                return remote(self._connection.ask)
            except ConnectionLostError as lost:
                with self._handover:
                    if self._recording is None:
                        self._hand_over(self._open_recording(lost))
        assert self._recording is not None
        return local(self._recording)

    def _hand_over(self, recording: "Recording") -> None:
        newest = recording.index_at(self._newest_t)
        if recording.sample(newest).t == self._newest_t:
            self._dropped = self._length - 1 - newest
        self._recording = recording

    def _open_recording(self, lost: ConnectionLostError) -> "Recording":
        """Keep trying for a while, because the run closes its socket before its file."""
        from nucmon.recording.reader import Recording

        deadline = time.monotonic() + _HANDOVER_S
        while self._connection.live.recording and time.monotonic() < deadline:
            with suppress(NucmonError):
                return self._files.enter_context(Recording(self._connection.live.recording))
            time.sleep(_RETRY_S)
        raise lost


def _totals_of(sample: Sample) -> Sample:
    return Sample(sample.t, {name: rows for name, rows in sample.tables.items() if name in TOTALS})
