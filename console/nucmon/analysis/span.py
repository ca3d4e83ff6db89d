"""Selects a range of a timeline, to be read as one interval or as a series of intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from nucmon.metrics.figures import PEAKS, Figures, figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import KeepsFigures, Timeline

_PAGE = 1000
_ORIGIN = Sample(0.0, {})
"""Counters are totals since the source started, so every run begins with this."""


@dataclass(frozen=True, slots=True)
class Span:
    """The samples from `first` to `last`. If `first` is None, it begins when the source started."""

    timeline: Timeline
    first: int | None
    last: int

    @classmethod
    def between(cls, timeline: Timeline, start_s: float | None, end_s: float | None) -> "Span":
        """Spans the samples nearest to two times. A time of None leaves that end open."""
        last = len(timeline) - 1 if end_s is None else nearest(timeline, end_s)
        return cls(timeline, min(nearest(timeline, start_s), last) if start_s else None, last)

    def answered(self) -> "Span":
        """Drops the failed samples at the end, which would leave every total unknown."""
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
        """Returns the whole span as one interval, with every table."""
        timeline = self.timeline
        before = _ORIGIN if self.first is None or self.last < 0 else timeline.sample(self.first)
        after = _ORIGIN if self.last < 0 else timeline.sample(self.last)
        peaks = self._peaks([before, after])[0]
        return Interval(timeline.run.description.tables, before, after, peaks)

    def series(self, most: int) -> Sequence[tuple[float, Figures]]:
        """Divides the span into at most `most` even steps, and gives each one's end and figures.

        A run often ends just after a sample. So short a step would look like a spike, and is left
        out.
        """
        if self.last < 0:
            return []
        tables = self.timeline.run.description.tables
        samples = self.timeline.totals(self.first or 0, self.last, most + 1)
        shortest_s = self.timeline.run.interval_s / 4
        return [
            (b.t, figures(Interval(tables, a, b, peaks)))
            for (a, b), peaks in zip(pairwise(samples), self._peaks(samples), strict=True)
            if b.t - a.t >= shortest_s
        ]

    def _peaks(self, edges: Sequence[Sample]) -> list[Figures]:
        """A sample has only the peaks since the one before it, so a longer step needs them all."""
        timeline, steps = self.timeline, len(edges) - 1
        tables = timeline.run.description.tables
        has = {(table.name, column.name) for table in tables for column in table.columns}
        names = [name for name, column in PEAKS.items() if column in has]
        skips = 0 < steps < self.last - (self.first or 0)
        if not (names and skips and isinstance(timeline, KeepsFigures)):
            return [{}] * steps
        peaks = timeline.peaks(names, [sample.t for sample in edges])
        return [dict(zip(names, values, strict=True)) for values in peaks]


def nearest(timeline: Timeline, t: float) -> int:
    """Returns the index of the sample that is nearest to `t`.

    Samples are taken slightly late, so `index_at(10)` would give the one taken at 9 seconds.
    """
    if not len(timeline):
        return -1
    index = timeline.index_at(t)
    if index + 1 == len(timeline):
        return index
    before, after = timeline.totals(index, index + 1, 2)
    return index if t - before.t <= after.t - t else index + 1
