"""Format 1 of a history. Each class here is a table, and its fields are the table's columns.

Released files must keep opening, so a change to a field needs a new FORMAT and a migration.
Times are clock times at the database, without a zone, because that is how Adabas prints them.
"""

import typing
from collections.abc import Mapping
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypedDict

FORMAT = 1

WHOLE_DATABASE = 0
"""The `nucleus` of a report that is not about one member of a cluster."""


class Header(NamedTuple):
    nucmon_history_format: int
    generated: bool  # its figures were made up by a program


class Document(NamedTuple):
    """JSON that many rows share: a source's description, or a set of settings."""

    digest: str
    content: str


class ReportRow(NamedTuple):
    """A report is known by its first four fields."""

    dbid: int
    nucleus: int
    started: datetime
    kind: str  # empty, unless it shows one moment: then the names of its tables, or "settings"
    source: str
    modelled: bool
    collected: bool  # by a live run, so it expires
    fullness: int  # the number of values that it holds
    digest: str  # of its content


class PoolUse(TypedDict):
    name: str
    size: int
    unit: str
    used_pct: float | None  # the most that was seen in use
    high_pct: float | None  # the high-water mark, which may be older than the interval
    high_may_be_old: bool


class IntervalRow(NamedTuple):
    """A quarter of an hour of a report, or a longer part that the report does not divide."""

    dbid: int
    nucleus: int
    report: datetime
    kind: str
    day: date
    started: datetime
    elapsed_s: float
    problem: str
    level: str | None
    title: str
    culprit: str | None
    commands: int | None
    etr: float | None
    transactions_per_s: float | None
    reads_per_s: float | None
    writes_per_s: float | None
    itr: float | None
    response_mean_us: float | None
    response_p99_us: float | None
    buffer_efficiency: float | None
    hit_rate_pct: float | None
    cpu_busy_pct: float | None
    data_bytes: int | None
    pools: list[PoolUse]
    description: str  # the digest of a document
    settings: str  # the digest of a document
    raw: str  # the source's tables as JSON, with each counter's growth


class Day(NamedTuple):
    dbid: int
    day: date
    elapsed_s: float
    problem: str
    level: str | None
    title: str
    culprit: str | None
    peak_etr: float | None  # of the busiest hour
    data_bytes: int | None
    etr: float | None
    transactions_per_s: float | None
    reads_per_s: float | None
    writes_per_s: float | None
    itr: float | None
    response_mean_us: float | None
    buffer_efficiency: float | None
    hit_rate_pct: float | None
    cpu_busy_pct: float | None


class Peak(NamedTuple):
    """The highest use of one pool, queue or container on one day."""

    dbid: int
    nucleus: int
    day: date
    name: str
    size: int
    unit: str
    used_pct: float | None
    high_pct: float | None
    high_may_be_old: bool = False  # the reports leave open whether it was set on this day


class ChangeRow(NamedTuple):
    dbid: int
    nucleus: int
    seen: datetime  # the start of the first interval that has the new value
    day: date
    name: str
    old: str | None
    new: str | None
    text: str


class Limit(NamedTuple):
    """How full a pool, queue or container is, and when it will be full."""

    dbid: int
    nucleus: int
    name: str
    size: int
    unit: str
    day: date  # of the latest value
    used_pct: float
    week_pct: float  # the highest of the seven days up to it
    high_pct: float | None
    outlook: str  # one of limits.Outlook
    since: date  # the first day that the outlook rests on
    rise_pct_per_day: float | None = None
    full_on: date | None = None
    earliest: date | None = None
    latest: date | None = None


class UnusualDay(NamedTuple):
    dbid: int
    day: date
    days: int  # how many in a row
    figure: str  # or the name of a pool
    value: float
    usual: float
    text: str


TABLES: Mapping[type[Any], str] = {
    Header: "history",
    Document: "documents",
    ReportRow: "reports",
    IntervalRow: "intervals",
    Day: "days",
    Peak: "peaks",
    ChangeRow: "changes",
    Limit: "limits",
    UnusualDay: "unusual_days",
}

_SQL_TYPES: Mapping[object, str] = {
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE",
    str: "VARCHAR",
    date: "DATE",
    datetime: "TIMESTAMP",
}


def column_types(row: type[Any]) -> dict[str, str]:
    """The SQL type of each field, with NOT NULL unless the field can be None."""
    return {
        name: _sql_type(hint) + ("" if isinstance(hint, UnionType) else " NOT NULL")
        for name, hint in typing.get_type_hints(row).items()
    }


def _sql_type(hint: Any) -> str:
    if isinstance(hint, UnionType):
        return _sql_type(next(each for each in typing.get_args(hint) if each is not NoneType))
    if typing.get_origin(hint) is list:
        fields = typing.get_type_hints(typing.get_args(hint)[0]).items()
        return f"STRUCT({', '.join(f'{name} {_sql_type(each)}' for name, each in fields)})[]"
    return _SQL_TYPES[hint]
