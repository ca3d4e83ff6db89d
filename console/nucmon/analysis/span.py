"""A stretch of a timeline, as one interval or as a series of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from nucmon.metrics.figures import Figures, figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import Timeline

_PAGE = 1000
_ORIGIN = Sample(0.0, {})
"""Counters are totals since the source started, so every run begins with this."""


@dataclass(frozen=True, slots=True)
class Span:
    """From one sample to a later one. With `first` None, from the source's very start."""

    timeline: Timeline
    first: int | None
    last: int

    @classmethod
    def between(cls, timeline: Timeline, start_s: float | None, end_s: float | None) -> "Span":
        """From the sample nearest one time to the sample nearest another. None is open-ended."""
        last = len(timeline) - 1 if end_s is None else nearest(timeline, end_s)
        return cls(timeline, min(nearest(timeline, start_s), last) if start_s else None, last)

    def answered(self) -> "Span":
        """Without the failed samples at its end, which would leave every total unknown."""
        first, last, count = self.first or 0, self.last, 1
        while last > first:
            samples = self.timeline.totals(max(last - count, first) + 1, last, count)
            for sample in reversed(samples):
                rows = sample.tables.get("system")
                if not rows or any(value is not None for value in rows[0].values()):
                    return replace(self, last=last)
                last -= 1
            count = _PAGE
        return self

    def interval(self) -> Interval:
        """The whole of it, with every table."""
        timeline = self.timeline
        before = _ORIGIN if self.first is None or self.last < 0 else timeline.sample(self.first)
        after = _ORIGIN if self.last < 0 else timeline.sample(self.last)
        return Interval(timeline.run.description.tables, before, after)

    def series(self, most: int) -> Sequence[tuple[float, Figures]]:
        """At most `most` even steps, each as the time of its end and its figures.

        A run often ends just after a sample. That sliver would read as a spike, so it is left out.
        """
        if self.last < 0:
            return []
        tables = self.timeline.run.description.tables
        samples = self.timeline.totals(self.first or 0, self.last, most + 1)
        shortest_s = self.timeline.run.interval_s / 4
        steps = [(a, b) for a, b in pairwise(samples) if b.t - a.t >= shortest_s]
        return [(b.t, figures(Interval(tables, a, b))) for a, b in steps]


def nearest(timeline: Timeline, t: float) -> int:
    """The sample nearest to `t`. Samples come a little late, so `index_at(10)` is the ninth."""
    if not len(timeline):
        return -1
    index = timeline.index_at(t)
    if index + 1 == len(timeline):
        return index
    before, after = timeline.totals(index, index + 1, 2)
    return index if t - before.t <= after.t - t else index + 1
