"""Computes the statistics that need every sample of a range, not only its first and last."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row, Table
from nucmon.recording.pages import Pages
from nucmon.recording.summaries import of_pools, of_threads
from nucmon.recording.timeline import Query


class Scan:
    """Reads the samples that lie within one interval. A source without the table gives no rows."""

    def __init__(self, tables: Sequence[Table], interval: Interval, query: Query) -> None:
        self._tables = tables
        self._query = query
        self._start_s = interval.before.t
        self._pages = Pages(interval.before.t, interval.after.t, query)

    def commands_by_thread(self) -> list[tuple[int | None, int]]:
        """Counts the commands of each thread that ran any. Thread 0 sums the rest, and is last."""
        commands: Counter[int | None] = Counter()
        summary = of_threads(self._tables)
        for page in self._pages.of(summary) if summary else ():
            _, found = self._query(f"SELECT thread, commands FROM {page}")
            commands.update({thread: count or 0 for thread, count in found})
        return sorted((+commands).items(), key=lambda row: (row[0] is None, row[0] == 0, row[0]))

    def high_water(self) -> list[Row]:
        """Returns the peak use of each pool, with a row for each size that the pool had.

        A high-water mark that was set before the interval does not count.
        """
        if not (summary := of_pools(self._tables)):
            return []
        is_old, earlier, unread = "false", "", ["used", "peak_ppm"]
        if self._start_s > 0:
            before = max(self._pages.samples.start - 1, 0)
            old = f"FROM pools_between({before}, {before}) WHERE t = '{self._start_s}'"
            is_old, unread = "p.high = old.high AND p.size = old.size", []
            earlier = f"LEFT JOIN ({old}) old USING (nucleus, name)"
        highest_then_first = "(coalesce(peak, -1), -reached, -nucleus)"
        peaks: dict[tuple[Any, ...], Row] = {}
        for page in self._pages.of(summary, unread):
            names, found = self._query(f"""
                WITH marks AS (
                    SELECT nucleus, name, p.unit, p.size, since,
                           if({is_old}, p.used, p.high) AS peak, if({is_old}, p.t, since) AS reached
                    FROM {page} p {earlier}
                )
                SELECT name, unit, size, max(peak) AS peak,
                       100 * max(peak) / nullif(size, 0) AS peak_pct,
                       arg_max(reached, {highest_then_first}) AS t,
                       nullif(arg_max(nucleus, {highest_then_first}), 0) AS nucleus
                FROM marks GROUP BY name, unit, size ORDER BY min(since)
            """)
            for values in found:
                pool, row = tuple(values[:3]), dict(zip(names, values, strict=True))
                peaks[pool] = max(peaks.get(pool, row), row, key=_height)  # the earlier, if equal
        return sorted(peaks.values(), key=lambda row: (row["name"] is None, row["name"]))


def _height(row: Row) -> int:
    return -1 if row["peak"] is None else int(row["peak"])
