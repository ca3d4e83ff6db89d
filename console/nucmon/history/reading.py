"""Reads a history. The file is open only during each call, so a collector can go on adding."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from nucmon.analysis.high_water import NEAR_LIMIT_PCT
from nucmon.diagnosis.rule import UNKNOWN
from nucmon.errors import InputError
from nucmon.formats.text import listed
from nucmon.history.days import hourly_load
from nucmon.history.file import HistoryFile, open_for_reading
from nucmon.history.limits import Outlook
from nucmon.history.schema import ChangeRow, Day, Header, IntervalRow, Limit, Peak, UnusualDay

RECENT_DAYS = 28
WEEKS_BY_HOUR = 8
GENERATED = "This history is generated. Its figures were made up, not measured."
MODELLED = "Some of these figures are modelled, not measured."

_SOON_DAYS = (30, 90)  # a limit this near ranks with an error, and with a warning
_MOST_NAMED = 20

_Row = TypeVar("_Row", Day, Limit, ChangeRow, UnusualDay)

_DATABASES = """
    SELECT dbid, count(*), min(started), any_value(last), bool_or(modelled),
           list_sort(list(DISTINCT nucleus)), list_sort(list(DISTINCT source))
    FROM file.reports JOIN (SELECT dbid, max(started) AS last FROM file.intervals GROUP BY dbid)
    USING (dbid) GROUP BY dbid
"""
_RECENT = f"QUALIFY day > max(day) OVER (PARTITION BY dbid) - {RECENT_DAYS} ORDER BY day"


@dataclass(frozen=True, slots=True)
class DatabaseSummary:
    dbid: int
    reports: int
    first: datetime  # the start of the first report
    last: datetime  # the start of the last interval
    modelled: bool
    nuclei: Sequence[int]
    sources: Sequence[str]
    recent_days: Sequence[Day]
    limits: Sequence[Limit]  # the nearest first, and each for the nucleus in which it is nearest
    changes: Sequence[ChangeRow]
    unusual_days: Sequence[UnusualDay]

    @property
    def latest(self) -> Day:
        """The last day, unless it has only a note of the settings."""
        measured = (d for d in reversed(self.recent_days) if d.elapsed_s or d.problem != UNKNOWN)
        return next(measured, self.recent_days[-1])

    @property
    def peak_etr(self) -> float | None:
        """The load in the busiest hour of the recent days."""
        return max((d.peak_etr for d in self.recent_days if d.peak_etr is not None), default=None)

    @property
    def troubled_days(self) -> int:
        """How many of the recent days had a warning or an error."""
        return sum(day.level in ("warning", "error") for day in self.recent_days)

    @property
    def nearest_limit(self) -> Limit | None:
        return next((each for each in self.limits if each.outlook != Outlook.FILLS), None)

    @property
    def urgency(self) -> tuple[float, ...]:
        """Sorts the worst first: by the verdict or a limit that is near, and then by the limit."""
        limit, day = self.nearest_limit, self.latest
        left = _days_left(limit)
        by_verdict = {"error": 0, "warning": 1}.get(day.level or "", 2 + (day.problem != UNKNOWN))
        by_limit = next((rank for rank, soon in enumerate(_SOON_DAYS) if left <= soon), 3)
        fullest_pct = limit.week_pct if limit else 0.0
        return min(by_verdict, by_limit), left, -self.troubled_days, -fullest_pct, self.dbid

    def to_json(self) -> dict[str, Any]:
        day = self.latest
        return {
            "dbid": self.dbid,
            "reports": self.reports,
            "first": self.first.isoformat(timespec="seconds"),
            "last": self.last.isoformat(timespec="seconds"),
            "modelled": self.modelled,
            "nuclei": [nucleus for nucleus in self.nuclei if nucleus],
            "sources": self.sources,
            "etr": day.etr,
            "peak_etr": self.peak_etr,
            "troubled_days": self.troubled_days,
            "verdict": {
                k: getattr(day, k) for k in ("day", "problem", "level", "title", "culprit")
            },
            "limits": _objects(self.limits),
            "changes": _objects(self.changes),
            "unusual_days": _objects(self.unusual_days),
        }


@dataclass(frozen=True, slots=True)
class Overview:
    caution: str | None  # to be shown wherever the figures are
    databases: Sequence[DatabaseSummary]  # the worst first

    def to_json(self) -> dict[str, Any]:
        databases = [each.to_json() for each in self.databases]
        return {"generated": self.caution == GENERATED, "databases": databases}


@dataclass(frozen=True, slots=True)
class DatabaseDetail:
    """What the charts of one database show."""

    days: Sequence[Day]
    peaks: Sequence[Peak]  # in order of days
    week: Sequence[Sequence[float | None]]  # the mean load by weekday, from Monday, and by hour
    coarse: bool  # some of those hours are only shares of a longer report

    def peaks_of(self, limit: Limit) -> list[Peak]:
        return [p for p in self.peaks if (p.name, p.nucleus) == (limit.name, limit.nucleus)]


def read_overview(path: Path, dbid: int | None = None) -> Overview:
    """Sum up every database, or the one that is named."""
    with open_for_reading(path) as file:
        days = _by_database(file.select(Day, _RECENT))
        limits = _by_database(file.select(Limit))
        changes = _by_database(file.select(ChangeRow, "ORDER BY seen, nucleus, name"))
        unusual = _by_database(file.select(UnusualDay, "ORDER BY day"))
        if dbid is not None:
            choose_database(file, dbid)
        databases = []
        for id, reports, first, last, modelled, nuclei, sources in file.fetch(_DATABASES):
            if not days[id]:
                raise ValueError("its table days is incomplete")
            if dbid in (None, id):
                facts = reports, first, last, modelled, nuclei, sources
                lists = days[id], _nearest_first(limits[id]), changes[id], unusual[id]
                databases.append(DatabaseSummary(id, *facts, *lists))
        databases.sort(key=lambda each: each.urgency)
        return Overview(caution(file, dbid), databases)


def read_detail(path: Path, dbid: int) -> DatabaseDetail:
    with open_for_reading(path) as file:
        days = file.select(Day, "WHERE dbid = ? ORDER BY day", dbid)
        peaks = file.select(Peak, "WHERE dbid = ? ORDER BY day", dbid)
        intervals = loaded_intervals(file, dbid, 7 * WEEKS_BY_HOUR)
        loads = defaultdict(list)
        for hour, etr in hourly_load(intervals).items():
            loads[hour.weekday(), hour.hour].append(etr)
    week = [[fmean(own) if (own := loads[d, h]) else None for h in range(24)] for d in range(7)]
    return DatabaseDetail(days, peaks, week, any(each.elapsed_s > 3660 for each in intervals))


def caution(file: HistoryFile, dbid: int | None = None) -> str | None:
    """A sentence that says so, if the figures were not all measured."""
    if file.select(Header)[0].generated:
        return GENERATED
    modelled = "FROM file.reports WHERE modelled AND dbid = coalesce(?, dbid) LIMIT 1"
    return MODELLED if file.fetch(modelled, dbid) else None


def loaded_intervals(file: HistoryFile, dbid: int, days: int) -> list[IntervalRow]:
    """The intervals that show a load, in the last `days` days that have one, without `raw`."""
    [(last,)] = file.fetch("SELECT max(day) FROM file.days WHERE dbid = ? AND etr > 0", dbid)
    after = last - timedelta(days=days) if last else date.max
    where = "WHERE dbid = ? AND day > ? AND etr IS NOT NULL"
    return file.select(IntervalRow, where, dbid, after, without=["raw", "pools"])


def choose_database(file: HistoryFile, dbid: int | None) -> int:
    """Check a database id. None stands for the only database that the history has."""
    known = [id for (id,) in file.fetch("SELECT DISTINCT dbid FROM file.days ORDER BY dbid")]
    if dbid in known or (dbid is None and len(known) == 1):
        return int(known[0] if dbid is None else dbid)
    names = [*map(str, known[:_MOST_NAMED]), *["more"] * (len(known) > _MOST_NAMED)]
    has = f"It has {listed(names) or 'none yet'}"
    if dbid is None:
        raise InputError(f"choose one of the history's databases with --dbid N. {has}")
    raise InputError(f"--dbid: the history has no database {dbid}. {has}")


def _by_database(rows: Iterable[_Row]) -> dict[int, list[_Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row.dbid].append(row)
    return found


def _nearest_first(limits: Iterable[Limit]) -> list[Limit]:
    """First come those that are soon full, then those that are nearly full, and then the rest."""

    def distance(limit: Limit) -> tuple[object, ...]:
        left = _days_left(limit)
        rank = 0 if left <= _SOON_DAYS[-1] else 1 if limit.week_pct >= NEAR_LIMIT_PCT else 2
        fills = limit.outlook == Outlook.FILLS
        return fills, rank, left, -limit.week_pct, limit.name, limit.nucleus

    nearest: dict[str, Limit] = {}
    for limit in sorted(limits, key=distance):
        nearest.setdefault(limit.name, limit)
    return list(nearest.values())


def _days_left(limit: Limit | None) -> float:
    return (limit.full_on - limit.day).days if limit and limit.full_on else math.inf


def _objects(rows: Iterable[_Row]) -> list[dict[str, Any]]:
    return [{k: v for k, v in row._asdict().items() if k != "dbid"} for row in rows]
