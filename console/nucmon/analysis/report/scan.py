"""Computes the statistics that need every sample of a range, not only its first and last."""

from collections import Counter
from typing import Any

from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row
from nucmon.recording.pages import Pages
from nucmon.recording.timeline import Query


class Scan:
    """Reads the samples that lie within one interval."""

    def __init__(self, interval: Interval, query: Query) -> None:
        self._query = query
        self._start_s = interval.before.t
        self._pages = Pages(interval.before.t, interval.after.t, query)

    def commands_by_thread(self) -> list[tuple[int | None, int]]:
        """Counts the commands of each thread that ran any. Thread 0 sums the rest, and is last."""
        commands: Counter[int | None] = Counter()
        for page in self._pages.of("threads", ("thread", "commands")):
            _, found = self._query(f"SELECT thread, sum(commands) FROM {page} GROUP BY thread")
            commands.update({thread: count or 0 for thread, count in found})
        return sorted((+commands).items(), key=lambda row: (row[0] is None, row[0] == 0, row[0]))

    def high_water(self) -> list[Row]:
        """Returns the peak use of each pool, with a row for each size that the pool had.

        A high-water mark that was set before the interval does not count.
        """
        before = max(self._pages.samples.start - 1, 0)
        old = f"FROM pools_between({before}, {before}) WHERE t = '{self._start_s}'"
        columns, peak, earlier = ["nucleus", "name", "unit", "size", "high"], "p.high", ""
        if self._start_s > 0:
            columns.append("used")
            peak = "if(p.high = old.high AND p.size = old.size, p.used, p.high)"
            earlier = f"LEFT JOIN ({old}) old USING (nucleus, name)"
        peaks: dict[tuple[Any, ...], Row] = {}
        for page in self._pages.of("pools", columns):
            # Of equal peaks, the first counts. One number says so much faster than a struct would.
            names, found = self._query(f"""
                WITH by_nucleus AS (
                    SELECT nucleus, name, p.unit, p.size, min(p.t) AS since, max({peak}) AS peak,
                           arg_max(p.t, coalesce({peak}, -1)::HUGEINT * {2**62} - p.sample) AS t
                    FROM {page} p {earlier} GROUP BY ALL
                )
                SELECT name, unit, size, max(peak) AS peak,
                       100 * max(peak) / nullif(size, 0) AS peak_pct,
                       arg_max(t, (peak, -t, -nucleus)) AS t,
                       nullif(arg_max(nucleus, (peak, -t, -nucleus)), 0) AS nucleus
                FROM by_nucleus GROUP BY name, unit, size ORDER BY min(since)
            """)
            for values in found:
                pool, row = tuple(values[:3]), dict(zip(names, values, strict=True))
                peaks[pool] = max(peaks.get(pool, row), row, key=_height)  # the earlier, if equal
        return sorted(peaks.values(), key=lambda row: (row["name"] is None, row["name"]))


def _height(row: Row) -> int:
    return -1 if row["peak"] is None else int(row["peak"])
