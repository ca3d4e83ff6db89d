"""Declares each ranking: the table that it reads, how rows are joined, and its columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from nucmon.metrics import tables
from nucmon.metrics.schema import Kind, Table

WAITS = {
    "wait_hold_us": "Hold",
    "wait_read_us": "Read",
    "wait_log_us": "Log",
    "wait_queued_us": "Queued",
    "wait_full_us": "Str full",
    "wait_flush_us": "Flush",
}
"""The counter of each wait, and its heading."""

MOST_ROWS = 2000
"""A ranking forgets the rows that rank lower than this, so a long run takes bounded memory."""

SEPARATOR = ", "  # of the names in a union

Join = Literal["sum", "max", "worst", "union"]
"""How a column of several rows becomes one value. `worst` takes that of the row that ranks first,
or of the latest among equals, and `union` joins lists of names."""


@dataclass(frozen=True, eq=False)
class TopList:
    key: str
    title: str
    table: str
    group: tuple[str, ...]  # rows that agree in these columns are joined
    joins: Mapping[str, Join]
    order: tuple[str, ...]  # the columns that rank the rows, largest first
    partial: str = ""  # if a sample holds only a few rows: what that means for the ranking
    where: str = ""  # a column that must be above 0 for a row to count

    @property
    def measure(self) -> str:
        """The column that tells which of a group's rows is the worst."""
        return next(name for name in self.order if name != "samples")

    @property
    def joins_by_name(self) -> bool:
        """Whether all sessions with one name are one user, as they are within a sample."""
        return self.key == "users" and "name" in self.group


_TIME: dict[str, Join] = dict.fromkeys(("commands", "active_us", "response_us", *WAITS), "sum")
_BY_TIME = ("active_us", "response_us", "commands")

BLOCKERS = TopList(
    "blockers",
    "Users who kept others waiting",
    tables.BLOCKERS.name,
    ("user", "name"),
    {
        **dict.fromkeys(("program", "file", "isn"), "worst"),
        **dict.fromkeys(("waiting", "longest_wait_ms"), "max"),
    },
    ("longest_wait_ms", "samples", "waiting"),
    "Only the worst few holders at the moment of each sample are recorded.",
    where="waiting",
)
USERS = TopList(
    "users",
    "Top users",
    "top_users",
    ("user", "name"),
    {"program": "worst", "files": "union", **_TIME},
    _BY_TIME,
    "Only each interval's busiest users are recorded, so these amounts are lower bounds.",
)
PROGRAMS = TopList("programs", "Top programs", "programs", ("program",), _TIME, _BY_TIME)
FILES = TopList("files", "Top files", "command_times", ("file",), _TIME, _BY_TIME)
COMMANDS = TopList(
    "commands", "Top commands", "command_times", ("command", "file"), _TIME, _BY_TIME
)
SLOWEST = TopList(
    "slowest",
    "Slowest commands",
    "slow_commands",
    ("t", "user", "command", "file", "response_us"),
    dict.fromkeys(("name", "program", "isn", "waited_for", "nucleus"), "worst"),
    ("response_us",),
    "Only the slowest few commands of each interval are recorded.",
)

_LISTS = (BLOCKERS, USERS, PROGRAMS, FILES, COMMANDS, SLOWEST)
# A source without the first table, such as a recording of release 0.1, may have the second.
_STAND_INS = {"command_times": "commands", tables.BLOCKERS.name: "holds"}
_STANDARD_UNITS = {(t.name, c.name): c.unit for t in tables.STANDARD for c in t.columns}


def offered_lists(declared: Iterable[Table]) -> dict[str, TopList]:
    """Returns the rankings that these tables can fill, each reduced to the columns that exist."""
    declared = tuple(declared)
    offered = {}
    for each in _LISTS:
        for name in (each.table, _STAND_INS.get(each.table)):
            table = next((table for table in declared if table.name == name), None)
            if table and (fitted := _fitted(each, table)):
                offered[each.key] = fitted
                break
    return offered


def _fitted(ranking: TopList, table: Table) -> TopList | None:
    """A plugin's own table can have a standard name, so a column counts only with its unit."""
    has = {c.name for c in table.columns if _STANDARD_UNITS.get((table.name, c.name)) == c.unit}
    group = tuple(name for name in ranking.group if name in has or name == "t")
    if ranking.group[0] not in group or has.isdisjoint(ranking.order):
        return None
    if bool(ranking.partial) == bool(table.names(Kind.COUNTER)):
        return None
    joins = {name: join for name, join in ranking.joins.items() if name in has}
    order = tuple(name for name in ranking.order if name in has or name == "samples")
    fitted = replace(ranking, table=table.name, group=group, joins=joins, order=order)
    return None if ranking.where and ranking.where not in has else fitted
