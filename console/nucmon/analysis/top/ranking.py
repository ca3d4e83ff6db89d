"""Ranks a span of a run. Counters need only its two ends, and the other tables every sample."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from nucmon.analysis.span import Span
from nucmon.analysis.top.tally import Tally, reduced_pages
from nucmon.errors import NucmonError
from nucmon.metrics.figures import percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.metrics.top_lists import WAITS, TopList, offered_lists
from nucmon.recording.pages import Pages
from nucmon.recording.timeline import Query, Timeline

Rankings = Mapping[str, Sequence[Row]]
"""The rows of each offered list, by its key and in the order of their rank."""

FEW_SAMPLES = 30
"""Up to this many samples are quicker to read whole than with SQL."""


class Ranker:
    """Ranks spans of one timeline. A span that only extends the last one costs only its new part.

    Without `query`, or if it fails, a long span is read sample by sample.
    """

    def __init__(self, timeline: Timeline, query: Query | None = None) -> None:
        self.lists = offered_lists(timeline.run.description.tables)
        self._timeline = timeline
        self._query = query
        self._tallies: dict[str, Tally] = {}
        self._counted = range(0)  # the samples in the tallies

    def unread(self, span: Span) -> range:
        """Returns the samples that ranking this span would have to read."""
        wanted, counted = _samples(span), self._counted
        extends = counted and wanted.start == counted.start and wanted.stop >= counted.stop
        return range(counted.stop, wanted.stop) if extends else wanted

    def rank(self, span: Span, wanted: Callable[[], bool] = lambda: True) -> Rankings | None:
        """Returns the rankings, or None if `wanted` turns false between two reads."""
        unread, samples = self.unread(span), _samples(span)
        if unread == samples:
            self._tallies = {key: Tally(each) for key, each in self.lists.items() if each.partial}
        self._counted = range(0)
        for _ in self._read(unread):
            if not wanted():
                return None
        self._counted = samples
        interval = span.interval()
        return {key: self._finished(each, interval) for key, each in self.lists.items()}

    def _read(self, samples: range) -> Iterator[None]:
        if not self._tallies:
            return
        if self._query and len(samples) > FEW_SAMPLES:
            with suppress(NucmonError):
                yield from self._read_with_sql(samples, self._query)
                return
        for start in range(0, len(samples), FEW_SAMPLES):
            for sample in self._timeline.samples(samples[start : start + FEW_SAMPLES]):
                for tally in self._tallies.values():
                    tally.add_sample(sample)
            yield

    def _read_with_sql(self, samples: range, query: Query) -> Iterator[None]:
        start_s = self._timeline.sample(samples.start - 1).t if samples.start else 0.0
        pages = Pages(start_s, self._timeline.sample(samples[-1]).t, query)
        # The tallies change only once every query has succeeded.
        read = {key: Tally(tally.ranking) for key, tally in self._tallies.items()}
        for tally in read.values():
            for rows in reduced_pages(tally.ranking, pages, query):
                tally.add(rows)
                yield
        for key, tally in read.items():
            self._tallies[key].absorb(tally)

    def _finished(self, ranking: TopList, interval: Interval) -> list[Row]:
        tally = self._tallies.get(ranking.key)
        if tally is None:
            tally = Tally(ranking)
            columns = (*ranking.group, *ranking.joins)
            tally.add(
                {name: row.get(name) for name in columns}
                for row in interval.rows(ranking.table)
                if any(map(row.get, ranking.order)) and (ranking.key != "files" or row.get("file"))
            )
        rows = tally.rows()
        return [_with_shares(row, interval) for row in rows] if is_timed(ranking) else rows


def is_timed(ranking: TopList) -> bool:
    """Says whether the list ranks by summed amounts, and so has the columns of `_with_shares`."""
    return "sum" in ranking.joins.values()


def _samples(span: Span) -> range:
    """Each sample holds the interval that ends at it, so the span's first sample is left out."""
    first = span.timeline.index_at(0) if span.first is None else span.first + 1
    return range(first, span.last + 1)


def _with_shares(row: Row, interval: Interval) -> Row:
    """Where commands in progress were not counted, the time is that of the commands that ended."""
    counter = "active_us" if "active_us" in row else "response_us"
    time_us = row.get(counter)
    waits = {name: time for name in WAITS if (time := row.get(name))}
    longest = max(waits, key=waits.__getitem__, default="")
    return {
        **row,
        "time_us": time_us,
        "share_pct": percent(time_us, interval.system.get(counter)),
        "mean_us": ratio(time_us, row.get("commands")),
        "waited_for": longest.removeprefix("wait_").removesuffix("_us") or None,
        "waited_pct": percent(waits.get(longest), time_us),
    }
