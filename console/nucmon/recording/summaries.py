"""Declares the summaries of raw tables that reports and rankings read, and stores them.

A summary joins the rows that agree in its keys. Joining summaries of two ranges gives the summary
of both, so a recording stores one for each block of samples, and a report on a day reads those in
place of millions of rows. They are only a shortcut: the same SQL reads a range that has none.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nucmon.metrics.schema import Table
from nucmon.metrics.top_lists import MOST_ROWS, SEPARATOR, TopList, offered_lists
from nucmon.recording.schema import quote_name, quote_text

BLOCK_SAMPLES = 1200


@dataclass(frozen=True)
class Summary:
    table: str
    reads: tuple[str, ...]  # the columns of the raw table
    keys: tuple[str, ...]
    joins: Mapping[str, str]  # the SQL that joins each other column
    derived: Mapping[str, str]  # the SQL for each column that the raw table lacks
    where: str = "true"
    rest: str = ""  # drops the rows that no joining could make important

    @property
    def name(self) -> str:
        """That of its stored table. A change of definition changes it, so none is ever stale."""
        return f"summary_{self.table}_{zlib.crc32(self.between(0, 0).encode()):08x}"

    def joined(self, rows: str) -> str:
        """A subquery that joins the rows of a subquery, which has the summary's own columns."""
        keys = ", ".join(map(quote_name, self.keys))
        joins = ", ".join(f"{sql} AS {quote_name(name)}" for name, sql in self.joins.items())
        return f"(SELECT {keys}, {joins} FROM {rows} GROUP BY {keys} {self.rest})"

    def between(self, first: int, last: int, unread: Iterable[str] = ()) -> str:
        """A subquery for the summary of these samples. The columns in `unread` count as unknown."""
        names = ", ".join(quote_text(name) for name in self.reads if name not in unread)
        raw = f"{self.table}_between({first}, {last}, only_columns := [{names}])"
        columns = ", ".join(
            f"{self.derived.get(name, quote_name(name))} AS {quote_name(name)}"
            for name in (*self.keys, *self.joins)
        )
        return self.joined(f"(SELECT {columns} FROM {raw} WHERE {self.where})")


def summaries_of(tables: Iterable[Table]) -> list[Summary]:
    tables = tuple(tables)
    rankings = [of_ranking(each) for each in offered_lists(tables).values() if each.partial]
    return [*filter(None, (of_threads(tables), of_pools(tables))), *rankings]


def of_threads(tables: Iterable[Table]) -> Summary | None:
    """The commands of each thread number."""
    reads = ("thread", "commands")
    if not _columns(tables, "threads").issuperset(reads):
        return None
    return Summary("threads", reads, ("thread",), {"commands": "sum(commands)"}, {})


def of_pools(tables: Iterable[Table]) -> Summary | None:
    """For each high-water mark: when it was first seen, and the highest use while it stood."""
    keys, has = ("nucleus", "name", "unit", "size", "high"), _columns(tables, "pools")
    if not has.issuperset((*keys, "used")):
        return None
    reads, used = [*keys, "used"], "used"
    if "peak_ppm" in has:
        reads.append("peak_ppm")
        peak = "round(peak_ppm / 1e6 * size)::BIGINT"
        used = f"greatest(used, if({peak} > high, high, {peak}))"
    highest_then_first = f"coalesce(used, -1)::HUGEINT * {2**62} - sample"  # quicker than a struct
    joins = {
        "since": "min(since)",
        "used": "max(used)",
        "sample": f"arg_max(sample, {highest_then_first})",
        "t": f"arg_max(t, {highest_then_first})",
    }
    return Summary("pools", tuple(reads), keys, joins, {"since": "t", "used": used})


def of_ranking(ranking: TopList) -> Summary:
    """The rows that a `Tally` makes of the same samples."""
    worst_then_latest = f"worst::HUGEINT * {2**62} + sample"
    forms = {
        "sum": 'sum("{0}")',
        "max": 'max("{0}")',
        "worst": f'arg_max_null("{{0}}", {worst_then_latest})',
        "union": f"""string_agg(DISTINCT "{{0}}", '{SEPARATOR}')""",
    }
    keys = ranking.group
    joins = {
        **{name: forms[join].format(name) for name, join in ranking.joins.items()},
        "samples": "sum(samples)",
        "first_t": "min(first_t)",
        "last_t": "max(last_t)",
        "worst": "max(worst)",
        "sample": f"arg_max(sample, {worst_then_latest})",
    }
    derived = {"samples": "1", "first_t": "t", "last_t": "t"}
    derived["worst"] = f"coalesce({quote_name(ranking.measure)}, 0)"
    if ranking.joins_by_name:
        keys = ("name", "nameless")
        joins["user"] = 'arg_max_null("user", last_t)'
        derived["nameless"] = """if(name <> '', NULL, "user")"""
    rest = ""
    if "t" in keys:  # no row is ever joined with that of another sample
        rest = f"ORDER BY {ranked(ranking)} LIMIT {MOST_ROWS}"
    else:
        joins["t"] = f"arg_max(t, {worst_then_latest})"
    where = f"{quote_name(ranking.where)} > 0" if ranking.where else "true"
    reads = (*ranking.group, *ranking.joins)
    return Summary(ranking.table, reads, keys, joins, derived, where, rest)


def ranked(ranking: TopList) -> str:
    """What to put after ORDER BY."""
    return ", ".join(f"{quote_name(name)} DESC NULLS LAST" for name in ranking.order)


def _columns(tables: Iterable[Table], name: str) -> set[str]:
    return {column.name for table in tables if table.name == name for column in table.columns}
