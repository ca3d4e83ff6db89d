"""Adds up the rows of a ranking, whether they come from samples or from SQL.

Every join can be done in steps, so SQL reduces a page of samples to a few rows, and those are
added here like any others.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from nucmon.metrics.schema import Row, Sample
from nucmon.metrics.top_lists import MOST_ROWS, SEPARATOR, TopList
from nucmon.recording.pages import Pages
from nucmon.recording.schema import quote_name
from nucmon.recording.summaries import of_ranking, ranked
from nucmon.recording.timeline import Query


class Tally:
    """A row also gets `samples`, `first_t`, `last_t`, and the time `t` of its worst moment."""

    def __init__(self, ranking: TopList) -> None:
        self.ranking = ranking
        self._rows: dict[Hashable, dict[str, Any]] = {}

    def rows(self) -> list[Row]:
        """Returns the rows in the order of their rank."""
        best = (row for _, row in self._best())
        return [{name: value for name, value in row.items() if name != "worst"} for row in best]

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            named = self.ranking.joins_by_name and row.get("name")
            key = named or tuple(map(row.get, self.ranking.group))
            if key in self._rows:
                self._join(self._rows[key], row)
            else:
                self._rows[key] = dict(row)
        if len(self._rows) > 2 * MOST_ROWS:
            self._rows = dict(self._best())

    def absorb(self, other: "Tally") -> None:
        self.add(other._rows.values())

    def add_sample(self, sample: Sample) -> None:
        ranking, t = self.ranking, sample.t
        seen, measure = {"samples": 1, "t": t, "first_t": t, "last_t": t}, ranking.measure
        self.add(
            {
                **{name: row.get(name) for name in (*ranking.group, *ranking.joins)},
                **seen,
                "worst": row.get(measure) or 0,
            }
            for row in sample.tables.get(ranking.table, ())
            if not ranking.where or row.get(ranking.where)
        )

    def _best(self) -> list[tuple[Hashable, dict[str, Any]]]:
        def rank(item: tuple[Hashable, Row]) -> tuple[list[int], str]:
            return [-(item[1].get(name) or 0) for name in self.ranking.order], str(item[0])

        return sorted(self._rows.items(), key=rank)[:MOST_ROWS]

    def _join(self, kept: dict[str, Any], row: Row) -> None:
        is_worse = "t" in row and (row["worst"], row["t"]) > (kept["worst"], kept["t"])
        for name, join in self.ranking.joins.items():
            old, new = kept.get(name), row.get(name)
            if join == "worst":
                kept[name] = new if is_worse else old
            elif old is None or new is None:
                kept[name] = new if old is None else old
            elif join == "union":
                kept[name] = old if old == new else _union(f"{old}{SEPARATOR}{new}")
            else:
                kept[name] = old + new if join == "sum" else max(old, new)
        if "t" in row:
            if row["last_t"] > kept["last_t"]:
                kept["user"], kept["last_t"] = row.get("user"), row["last_t"]
            if is_worse:
                kept["worst"], kept["t"] = row["worst"], row["t"]
            kept["first_t"] = min(kept["first_t"], row["first_t"])
            kept["samples"] += row["samples"]


def reduced_pages(ranking: TopList, pages: Pages, query: Query) -> Iterator[list[Row]]:
    """Yields the rows of each page of a range, already joined, for `Tally.add`."""
    seen = ("samples", "first_t", "last_t", "worst", "t")
    columns = list(dict.fromkeys((*ranking.group, *ranking.joins, *seen)))
    unions = [name for name, join in ranking.joins.items() if join == "union"]
    for page in pages.of(of_ranking(ranking)):
        _, found = query(
            f"SELECT {', '.join(map(quote_name, columns))} FROM {page} "
            f"ORDER BY {ranked(ranking)} LIMIT {MOST_ROWS}"
        )
        rows = [dict(zip(columns, values, strict=True)) for values in found]
        yield [row | {name: row[name] and _union(row[name]) for name in unions} for row in rows]


def _union(names: str) -> str:
    return SEPARATOR.join(sorted(set(names.split(SEPARATOR)) - {""}))
