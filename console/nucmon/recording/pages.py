"""Reads the summary of a range with SQL, a page at a time, as a query holds all that it reads."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from nucmon.recording import summaries
from nucmon.recording.summaries import Summary
from nucmon.recording.timeline import Query

PAGE_SAMPLES = 14_400


class Pages:
    """The samples after `start_s`, up to and including `end_s`."""

    def __init__(self, start_s: float, end_s: float, query: Query) -> None:
        self._query = query
        # Times go in as text, because SQL would read the digits as a decimal and could round it.
        self._within = f"t <= '{end_s}'" + f" AND t > '{start_s}'" * (start_s > 0)

    @cached_property
    def samples(self) -> range:
        """The numbers of the samples."""
        sql = f"SELECT min(sample), max(sample) FROM _samples WHERE {self._within}"
        [(first, last)] = self._query(sql)[1]
        return range(0) if first is None else range(first, last + 1)

    def of(self, summary: Summary, unread: Iterable[str] = ()) -> Iterator[str]:
        """Yield a subquery for the summary of each part of the range, in order of time.

        The caller has no use for the raw columns in `unread`, so they may count as unknown.
        """
        for is_stored, part in self._parts(summary.name):
            if is_stored:
                blocks = f"first_sample BETWEEN {part.start} AND {part.stop - 1}"
                yield summary.joined(f"(FROM recording.{summary.name} WHERE {blocks})")
            else:
                for first in part[::PAGE_SAMPLES]:
                    yield summary.between(first, min(first + PAGE_SAMPLES, part.stop) - 1, unread)

    def _parts(self, name: str) -> Iterator[tuple[bool, range]]:
        """Divide the samples into those of whole blocks with a stored summary, and the others."""
        start, stop, size = self.samples.start, self.samples.stop, summaries.BLOCK_SAMPLES
        blocks = [
            (max(first, start), min(first + size, stop))
            for first in range(start - start % size, stop, size)
        ]
        for is_stored, run in groupby(blocks, lambda block: (name, *block) in self._stored):
            joined = list(run)
            yield is_stored, range(joined[0][0], joined[-1][1])

    @cached_property
    def _stored(self) -> set[tuple[object, ...]]:
        if len(self.samples) < summaries.BLOCK_SAMPLES:
            return set()
        sql = "SELECT name, first_sample, last_sample + 1 FROM _summaries"
        return set(map(tuple, self._query(sql)[1]))
