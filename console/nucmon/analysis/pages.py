"""Reads a raw table over a range with SQL, a page at a time, as a query holds all that it reads."""

from collections.abc import Iterator
from functools import cached_property

from nucmon.recording.timeline import Query

PAGE_SAMPLES = 3600


class Pages:
    """The rows of one table in the samples after `start_s`, up to and including `end_s`."""

    def __init__(self, table: str, start_s: float, end_s: float, query: Query) -> None:
        self._table = table
        self._query = query
        # Times go in as text, because SQL would read the digits as a decimal and could round it.
        self._within = f"t <= '{end_s}'" + f" AND t > '{start_s}'" * (start_s > 0)

    @cached_property
    def samples(self) -> range:
        """The numbers of the samples, from the first that has a row to the last."""
        sql = f"SELECT min(sample), max(sample) FROM {self._table} WHERE {self._within}"
        [(first, last)] = self._query(sql)[1]
        return range(0) if first is None else range(first, last + 1)

    def __iter__(self) -> Iterator[str]:
        """Yields each page as a subquery."""
        for first in self.samples[::PAGE_SAMPLES]:
            last = min(first + PAGE_SAMPLES, self.samples.stop) - 1
            yield f"(FROM {self._table}_between({first}, {last}) WHERE {self._within})"
