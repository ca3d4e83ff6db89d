"""Works out when each pool, queue and container will be full."""

import math
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from enum import StrEnum
from itertools import groupby, pairwise, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING

from nucmon.analysis.high_water import MEANT_TO_FILL
from nucmon.history.schema import Limit, Peak

if TYPE_CHECKING:
    from nucmon.history.trend import Points, Trend

LEAST_DAYS = 14
"""A shorter rise cannot be told from the pattern of a week."""

HORIZON_DAYS = 3652

_FORGOTTEN_AFTER_DAYS = 35  # such as the pools of a nucleus that has left the cluster
_WEEK_DAYS = 7
_LEAST_RISE_PCT = 1.0
_LEAST_RISE_SCATTERS = 3


class Outlook(StrEnum):
    RISING = "rising"
    STEADY = "no clear rise"
    TOO_SHORT = "too few days"
    RESIZED = "too few days at this size"
    FILLS = "meant to fill"


def limits_of(peaks: Sequence[Peak]) -> Iterator[Limit]:
    """A limit for each pool of each nucleus. The peaks are ordered by name, nucleus and day."""
    last_day = max((peak.day for peak in peaks), default=date.min)
    for _, own in groupby(peaks, attrgetter("name", "nucleus")):
        series = list(own)
        if (last_day - series[-1].day).days <= _FORGOTTEN_AFTER_DAYS:
            yield limit_of(series)


def limit_of(series: Sequence[Peak]) -> Limit:
    """The outlook for one pool. A changed size starts a new trend."""
    last = series[-1]
    sized = list(takewhile(lambda peak: peak.size == last.size, reversed(series)))[::-1]
    since = sized[0].day
    pool = last.dbid, last.nucleus, last.name, last.size, last.unit
    uses = daily_use(sized)
    week_pct = max(pct for day, pct in uses if (last.day - day).days < _WEEK_DAYS)
    limit = Limit(*pool, last.day, uses[-1][1], week_pct, last.high_pct, Outlook.STEADY, since)
    if last.name in MEANT_TO_FILL:
        return limit._replace(outlook=Outlook.FILLS)
    if (last.day - since).days + 1 < LEAST_DAYS:
        resized = len(sized) < len(series)
        return limit._replace(outlook=Outlook.RESIZED if resized else Outlook.TOO_SHORT)
    return _forecast(limit, sized)


def daily_use(series: Sequence[Peak]) -> list[tuple[date, float]]:
    """Each day's peak: its high-water mark, or the use that was seen if the mark is older."""
    uses = []
    earlier_mark: float | None = None
    for peak in series:
        is_old = peak.high_may_be_old if earlier_mark is None else peak.high_pct == earlier_mark
        is_old = is_old and peak.used_pct is not None
        uses.append((peak.day, max(peak.used_pct or 0.0, 0.0 if is_old else peak.high_pct or 0.0)))
        earlier_mark = peak.high_pct
    return uses


def _forecast(limit: Limit, series: Sequence[Peak]) -> Limit:
    """Both the marks and the use are followed, as an old mark can hide a rise below it."""
    from nucmon.history.trend import FEWEST_VALUES, present_trend

    if len(series) < FEWEST_VALUES:
        return limit._replace(outlook=Outlook.TOO_SHORT)
    marks = [(peak.day, peak.high_pct) for peak in series if peak.high_pct is not None]
    used = [(peak.day, peak.used_pct) for peak in series if peak.used_pct is not None]
    varied = (each for each in (_telling_marks(marks), used) if len({v for _, v in each}) > 1)
    trends = (present_trend(points, LEAST_DAYS) for points in varied)
    rising = [_dated(limit, trend) for trend in trends if trend and _is_clear(trend, limit.day)]
    return min(rising, key=lambda each: each.full_on or date.max, default=limit)


def _telling_marks(marks: "Points") -> "Points":
    """Leave out the marks that rise only because they are the highest since the nucleus started.

    Such a mark never falls. So where marks have not fallen for over a week, they are kept only if
    they were beaten more often than chance explains. Otherwise the last record stands for them all.
    Marks that fall every few days are each day's own, and get three weeks.
    """
    from nucmon.history.trend import more_records_than_chance

    falls = [at for at in range(1, len(marks)) if marks[at][1] < marks[at - 1][1]]
    trusted_days = _WEEK_DAYS * (3 if 10 * len(falls) > len(marks) else 1)
    kept: list[tuple[date, float]] = []
    for start, end in pairwise([0, *falls, len(marks)] if marks else []):
        run = marks[start:end]
        days = (run[-1][0] - run[0][0]).days + 1
        records = [run[0], *(mark for before, mark in pairwise(run) if mark[1] > before[1])]
        late = sum((day - run[0][0]).days >= _WEEK_DAYS for day, _ in records)
        telling = days <= trusted_days or more_records_than_chance(late, _WEEK_DAYS, days)
        kept += run if telling else records[-1:]
    return kept


def _is_clear(trend: "Trend", today: date) -> bool:
    least_rise = max(_LEAST_RISE_PCT, _LEAST_RISE_SCATTERS * trend.scatter)
    is_current = (today - trend.until).days <= _FORGOTTEN_AFTER_DAYS
    return is_current and trend.low > 0 and trend.slope * trend.span_days >= least_rise


def _dated(limit: Limit, trend: "Trend") -> Limit:
    """A busy day reaches the limit before the line does, so each date allows for some scatter."""

    def reached(slope: float, scatters: float, waiting_days: int = 0) -> date | None:
        level = trend.level + (slope - trend.slope) * trend.span_days / 2  # it turns at its middle
        days = math.ceil(max(100 - level - scatters * trend.scatter, 0) / slope) + waiting_days
        return None if days > HORIZON_DAYS else max(trend.until + timedelta(days), limit.day)

    dates = reached(trend.slope, 1), reached(trend.high, 2.5), reached(trend.low, 0, _WEEK_DAYS - 1)
    full_on, earliest, latest = (limit.day,) * 3 if limit.used_pct >= 100 else dates
    return limit._replace(
        outlook=Outlook.RISING,
        since=trend.since,
        rise_pct_per_day=trend.slope,
        full_on=full_on,
        earliest=earliest,
        latest=latest,
    )
