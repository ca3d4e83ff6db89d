"""A timeline whose samples are all in memory."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import Run, evenly_spaced
from nucmon.source import Change, Event


class MemoryTimeline:
    def __init__(
        self,
        run: Run,
        samples: Sequence[Sample],
        changes: Sequence[Change] = (),
        events: Sequence[Event] = (),
    ) -> None:
        self.run = run
        self._samples = samples
        self._changes = changes
        self._events = events

    def __len__(self) -> int:
        return len(self._samples)

    def sample(self, index: int) -> Sample:
        return self._samples[index]

    def samples(self, indexes: Sequence[int]) -> Sequence[Sample]:
        return [self._samples[index] for index in indexes]

    def index_at(self, t: float) -> int:
        return max(bisect_right(self._samples, t, key=attrgetter("t")) - 1, 0)

    def totals(self, first: int, last: int, most: int) -> Sequence[Sample]:
        return self.samples(evenly_spaced(first, min(last, len(self) - 1), most))

    def events(self, start: int = 0) -> Sequence[Event]:
        return self._events[start:]

    def changes(self) -> Sequence[Change]:
        return self._changes
