"""Reads a raw table over a range with SQL, a page at a time, as a query holds all that it reads."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from nucmon.recording.schema import quote_text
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
        sql = f"SELECT min(sample), max(sample) FROM recording.intervals WHERE {self._within}"
        [(first, last)] = self._query(sql)[1]
        return range(0) if first is None else range(first, last + 1)

    def of(self, table: str, columns: Iterable[str]) -> Iterator[str]:
        """Yields each page of a table as a subquery, in which only these columns have values."""
        names = ", ".join(map(quote_text, columns))
        for first in self.samples[::PAGE_SAMPLES]:
            last = min(first + PAGE_SAMPLES, self.samples.stop) - 1
            yield f"(FROM {table}_between({first}, {last}, only_columns := [{names}]))"
