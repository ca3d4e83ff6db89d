"""Sums up intervals by the day and by the hour.

Reports can overlap, as a session's listing does with its SMF records. So rates are averaged over
the time that each nucleus reported, and never added up along it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from nucmon.diagnosis.rule import UNKNOWN
from nucmon.history.schema import WHOLE_DATABASE, Day, IntervalRow, Peak, PoolUse

HOUR = timedelta(hours=1)

_RATES = ("etr", "transactions_per_s", "reads_per_s", "writes_per_s")
_WEIGHTS: Mapping[str, Callable[[IntervalRow], float | None]] = {
    "itr": lambda each: (each.commands or 0) / (each.itr or math.inf),
    "response_mean_us": lambda each: each.commands,
    "buffer_efficiency": lambda each: (each.reads_per_s or 0) * each.elapsed_s or 1,
    "hit_rate_pct": lambda each: each.commands or each.elapsed_s or 1,
    "cpu_busy_pct": lambda each: each.elapsed_s,
}
"""What each of the other figures is a ratio to, and so its weight in a mean."""

_MOST_BLIND_SHARE = 0.1
_LONGEST_SPREAD = timedelta(days=7)


def day_of(intervals: Sequence[IntervalRow]) -> Day:
    """Sum up the intervals of one database on one day, which are in order of time."""
    worst, members = _worst(intervals), _by_nucleus(intervals)
    rates = {
        name: _of_database(
            {n: _mean((getattr(i, name), i.elapsed_s) for i in own) for n, own in members.items()}
        )
        for name in _RATES
    }
    ratios = {
        name: _mean((getattr(each, name), weight(each)) for each in intervals)
        for name, weight in _WEIGHTS.items()
    }
    return Day(
        worst.dbid,
        worst.day,
        max(_covered_s(own) for own in members.values()),
        worst.problem,
        worst.level,
        worst.title,
        worst.culprit,
        max(hourly_load(intervals).values(), default=None),
        next((each.data_bytes for each in reversed(intervals) if each.data_bytes), None),
        **rates,
        **ratios,
    )


def peaks_of(intervals: Sequence[IntervalRow]) -> Iterator[Peak]:
    """The highest use of each pool on one day, at the size with which it ended the day."""
    uses: dict[tuple[int, str], list[PoolUse]] = defaultdict(list)
    for interval in intervals:
        for pool in interval.pools:
            uses[interval.nucleus, pool["name"]].append(pool)
    dbid, day = intervals[0].dbid, intervals[0].day
    for (nucleus, name), seen in sorted(uses.items()):
        size, unit = seen[-1]["size"], seen[-1]["unit"]
        sized = [each for each in seen if each["size"] == size]
        used = _highest(each["used_pct"] for each in sized)
        high = _highest(each["high_pct"] for each in sized)
        may_be_old = all(each["high_may_be_old"] for each in sized if each["high_pct"] == high)
        yield Peak(dbid, nucleus, day, name, size, unit, used, high, may_be_old)


def hourly_load(intervals: Iterable[IntervalRow]) -> dict[datetime, float]:
    """The database's commands a second in each hour of the clock.

    An interval's load is taken as even, so a finer interval counts in place of a coarser one.
    """
    parts: dict[tuple[datetime, int], list[tuple[float, float, bool]]] = defaultdict(list)
    for each in intervals:
        if each.etr is not None:
            coarse = each.elapsed_s > HOUR.total_seconds() + 60
            for hour, seconds in hours_of(each):
                parts[hour, each.nucleus].append((each.etr, seconds, coarse))
    hours: dict[datetime, dict[int, float | None]] = defaultdict(dict)
    for (hour, nucleus), own in parts.items():
        fine = [(etr, seconds) for etr, seconds, coarse in own if not coarse]
        hours[hour][nucleus] = _mean(fine or [(etr, seconds) for etr, seconds, _ in own])
    return {hour: _of_database(members) or 0.0 for hour, members in sorted(hours.items())}


def hours_of(interval: IntervalRow) -> Iterator[tuple[datetime, float]]:
    """Each hour of the clock that the interval reaches into, with the seconds spent in it."""
    end = ended(interval)
    start = max(interval.started, end - _LONGEST_SPREAD)
    hour = start.replace(minute=0, second=0, microsecond=0)
    while hour < end:
        seconds = (min(end, hour + HOUR) - max(start, hour)).total_seconds()
        if seconds >= min(interval.elapsed_s / 2, 60):  # less is only a sample's lateness
            yield hour, seconds
        hour += HOUR


def ended(interval: IntervalRow) -> datetime:
    return interval.started + timedelta(seconds=interval.elapsed_s)


def _worst(intervals: Sequence[IntervalRow]) -> IntervalRow:
    """An interval with the day's verdict: the gravest problem that lasted longest."""
    for level in ("error", "warning"):
        if grave := [each for each in intervals if each.level == level]:
            lasted_s = Counter[str]()
            for each in grave:
                lasted_s[each.problem] += round(each.elapsed_s)
            return max(reversed(grave), key=lambda each: lasted_s[each.problem])
    blind = [each for each in intervals if each.problem == UNKNOWN]
    judged = [each for each in intervals if each.problem != UNKNOWN]
    enough = _covered_s(judged) >= (1 - _MOST_BLIND_SHARE) * _covered_s(intervals)
    return judged[-1] if judged and enough else blind[-1]


def _covered_s(intervals: Sequence[IntervalRow]) -> float:
    """The time that the intervals cover, with overlaps counted once."""
    seconds, until = 0.0, datetime.min
    for each in intervals:
        end = max(ended(each), until)
        seconds, until = seconds + (end - max(each.started, until)).total_seconds(), end
    return seconds


def _by_nucleus(intervals: Iterable[IntervalRow]) -> dict[int, list[IntervalRow]]:
    members = defaultdict(list)
    for each in intervals:
        members[each.nucleus].append(each)
    return members


def _of_database(rates: Mapping[int, float | None]) -> float | None:
    """The sum over a cluster's members, unless a report about the whole database gives more."""
    if len(rates) == 1:
        return next(iter(rates.values()))
    members = [rate for n, rate in rates.items() if n != WHOLE_DATABASE and rate is not None]
    return _highest([rates.get(WHOLE_DATABASE), math.fsum(members) if members else None])


def _mean(weighted: Iterable[tuple[float | None, float | None]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None and weight]
    if len(known) < 2:
        return known[0][0] if known else None
    return math.fsum(v * w for v, w in known) / math.fsum(w for _, w in known)


def _highest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
