"""What a growth plan takes from a history: a database's peak hour, and its yearly growth."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from nucmon.errors import InputError
from nucmon.history.days import HOUR, hourly_load, hours_of
from nucmon.history.documents import Documents
from nucmon.history.file import HistoryFile, open_for_reading
from nucmon.history.reading import RECENT_DAYS, choose_database, loaded_intervals
from nucmon.history.replay import in_sequence, timeline_of
from nucmon.history.schema import Day, Header, IntervalRow, UnusualDay
from nucmon.history.timeline import MemoryTimeline
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value

LEAST_GROWTH_DAYS = 28

_GROWTH_DAYS = 730
_YEAR_DAYS = 365.25
_LEAST_HOUR_S = 1800


@dataclass(frozen=True, slots=True)
class PeakHour:
    dbid: int
    nucleus: int | None  # the busiest, where each member of a cluster reports for itself
    share: float  # of the database's commands in that hour, which this nucleus ran
    started: datetime
    timeline: Timeline  # one interval, with the settings that were in force then
    settings_now: Mapping[str, Value]  # the latest that the history has of the nucleus
    generated: bool
    notes: Sequence[str]  # what a plan should state among its assumptions


@dataclass(frozen=True, slots=True)
class Growth:
    """Compound growth in per cent a year, with its 99% confidence interval. It may be negative."""

    yearly_pct: float
    low_pct: float
    high_pct: float
    since: date
    until: date

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low_pct > 0 or self.high_pct < 0


@dataclass(frozen=True, slots=True)
class YearlyGrowth:
    load: Growth | None  # of the commands a second in each day's busiest hour
    data: Growth | None  # of the space that ASSO and DATA take


def peak_hour(path: Path, dbid: int | None = None) -> PeakHour:
    """The busiest hour of a database's last four weeks, for `whatif.evidence.observe` to fit.

    Days with an unusually high load are passed over. Where the reports are longer than an hour, it
    is the busiest report. `dbid` may be left out if the history has one database. Raises InputError
    if no report shows a load.
    """
    with open_for_reading(path) as file:
        dbid = choose_database(file, dbid)
        intervals = loaded_intervals(file, dbid, RECENT_DAYS)
        if not intervals:
            raise InputError(
                f"no report of database {dbid} counts commands, so it has no peak hour"
            )
        odd = _odd_days(file, dbid)
        usual = [each for each in intervals if each.day not in odd] or intervals
        hour, members = _busiest_hour(usual)
        loads = {nucleus: hourly_load(own)[hour] for nucleus, own in members.items()}
        nucleus = max(loads, key=lambda each: loads[each])
        where = "WHERE dbid = ? AND nucleus = ? AND started IN (SELECT unnest(?)) AND etr NOT NULL"
        starts = [each.started for each in members[nucleus]]
        rows = in_sequence(file.select(IntervalRow, where, dbid, nucleus, starts))
        rows = max((list(run) for _, run in groupby(rows, attrgetter("settings"))), key=len)
        # Their gaps are closed, so that the one interval's rates are those that were measured.
        for at in range(1, len(rows)):
            before = rows[at - 1]
            rows[at] = rows[at]._replace(started=before.started + timedelta(0, before.elapsed_s))
        whole = timeline_of(file, rows)
        then = {**_settings(file, dbid, nucleus, rows[0].started), **whole.run.settings}
        now = _settings(file, dbid, nucleus, datetime.max)
        generated = file.select(Header)[0].generated
    ends = [whole.sample(0), whole.sample(len(whole) - 1)]
    run = replace(whole.run, interval_s=ends[1].t, settings=then, own_alerts=())
    share = 1.0 if not nucleus or not loads[nucleus] else loads[nucleus] / sum(loads.values())
    notes = []
    if abs(ends[1].t - HOUR.total_seconds()) > _LEAST_HOUR_S:
        notes.append("The reports do not show whole hours, so the busiest report stands for one.")
    if share < 1:
        notes.append(f"Nucleus {nucleus}, the busiest, ran {share:.0%} of the commands.")
    if passed := sorted({each.day for each in intervals} - {each.day for each in usual}):
        notes.append(f"Days of unusually high load are left out: {', '.join(map(str, passed))}.")
    timeline = MemoryTimeline(run, ends)
    return PeakHour(dbid, nucleus or None, share, rows[0].started, timeline, now, generated, notes)


def yearly_growth(path: Path, dbid: int | None = None) -> YearlyGrowth:
    """How fast a database's load and data have grown, over at most its last two years.

    Either is None if it is known for less than LEAST_GROWTH_DAYS. Less than a year cannot tell
    growth from a season, and the interval does not allow for that.
    """
    with open_for_reading(path) as file:
        days = file.select(Day, "WHERE dbid = ? ORDER BY day", choose_database(file, dbid))
    days = [each for each in days if (days[-1].day - each.day).days < _GROWTH_DAYS]
    return YearlyGrowth(
        _growth([(each.day, each.peak_etr) for each in days]),
        _growth([(each.day, each.data_bytes) for each in days]),
    )


def _growth(amounts: Sequence[tuple[date, float | None]]) -> Growth | None:
    from nucmon.history.trend import fit, is_enough

    points = [(day, math.log(amount)) for day, amount in amounts if amount and amount > 0]
    if not is_enough(points, LEAST_GROWTH_DAYS):
        return None
    trend = fit(points)
    slopes = trend.slope, trend.low, trend.high
    usual, low, high = (100 * math.expm1(min(slope * _YEAR_DAYS, 100)) for slope in slopes)
    return Growth(usual, low, high, trend.since, trend.until)


def _odd_days(file: HistoryFile, dbid: int) -> set[date]:
    """Single days only: a load that stayed high is the new load."""
    where = "WHERE dbid = ? AND figure = 'etr' AND value > usual AND days = 1"
    return {each.day for each in file.select(UnusualDay, where, dbid)}


def _busiest_hour(
    intervals: Sequence[IntervalRow],
) -> tuple[datetime, dict[int, list[IntervalRow]]]:
    """The hour, with each nucleus's intervals in it. A glimpse counts only if there is no more."""
    members: dict[datetime, dict[int, list[IntervalRow]]] = defaultdict(lambda: defaultdict(list))
    seen_s: dict[datetime, float] = defaultdict(float)
    for each in intervals:
        for hour, seconds in hours_of(each):
            members[hour][each.nucleus].append(each)
            seen_s[hour] += seconds
    loads = hourly_load(intervals)
    hour = max(loads, key=lambda hour: (seen_s[hour] >= _LEAST_HOUR_S, loads[hour], hour))
    return hour, members[hour]


def _settings(file: HistoryFile, dbid: int, nucleus: int, until: datetime) -> dict[str, Value]:
    """The last value of each setting up to a time. One report may show what another lacks."""
    rows = file.fetch(
        "SELECT settings FROM file.intervals WHERE dbid = ? AND nucleus = ? AND started <= ? "
        "GROUP BY settings ORDER BY max(started), settings",
        *(dbid, nucleus, until),
    )
    documents, digests = Documents(file), [digest for (digest,) in rows]
    documents.load(digests)
    return {k: v for digest in digests for k, v in documents.settings(digest).items()}
