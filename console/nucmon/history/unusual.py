"""Finds the days that are unlike their weekday's usual, and says what changed with them."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from nucmon.analysis.high_water import MEANT_TO_FILL
from nucmon.formats.text import format_amount, listed
from nucmon.history.limits import daily_use
from nucmon.history.schema import ChangeRow, Day, Peak, UnusualDay
from nucmon.metrics.catalog import FIGURES

_WATCHED = ("etr", "itr", "response_mean_us", "buffer_efficiency", "reads_per_s", "writes_per_s")
_FEWEST_PEERS, _MOST_PEERS = 3, 6
_SPREADS = 9  # median deviations, which is about six standard deviations
_LEAST_RATIO = math.log(1.25)
_LEAST_POINTS = 15.0  # of a pool's percentage
_LENGTH_RATIO = 1.5  # a day that covers much less time than its peers is not compared
_WEEK = timedelta(days=7)


class _Deviation(NamedTuple):
    name: str
    label: str
    unit: str
    value: float
    usual: float

    @property
    def direction(self) -> tuple[str, bool]:
        return self.name, self.value > self.usual

    def __str__(self) -> str:
        value, usual = (format_amount(each, self.unit) for each in (self.value, self.usual))
        return f"{self.label} {value} (usually {usual})"


def unusual_days(
    days: Sequence[Day], peaks: Sequence[Peak], changes: Sequence[ChangeRow]
) -> Iterator[UnusualDay]:
    """Days in a row that stand out in the same way are told once."""
    peers = _peers(days)
    found: dict[date, list[_Deviation]] = defaultdict(list)
    for name in _WATCHED:
        values = {day.day: value for day in days if (value := getattr(day, name)) is not None}
        for day, usual in _outliers(values, peers, by_ratio=True):
            figure = FIGURES[name]
            found[day].append(_Deviation(name, figure.label, figure.unit, values[day], usual))
    for name, values in _pool_uses(peaks):
        for day, usual in _outliers(values, peers, by_ratio=False):
            found[day].append(_Deviation(name, f"{name} peak", "percent", values[day], usual))

    def lead(at: int) -> tuple[str, bool] | None:
        return next((each.direction for each in found.get(days[at].day, ())), None)

    for direction, run in groupby(range(len(days)), lead):
        if direction:
            first, *others = run
            odd, before = days[first], days[first - 1] if first else None
            deviations = found[odd.day]
            text = _story(odd, before, deviations, [c for c in changes if c.day == odd.day])
            name, _, _, value, usual = deviations[0]
            yield UnusualDay(odd.dbid, odd.day, 1 + len(others), name, value, usual, text)


def _peers(days: Sequence[Day]) -> dict[date, list[date]]:
    """The same weekday in the weeks before. The first weeks borrow from those after them."""
    by_weekday: dict[int, list[date]] = defaultdict(list)
    lengths_s = {day.day: day.elapsed_s for day in days}
    for day in lengths_s:
        by_weekday[day.weekday()].append(day)
    peers = {}
    for day, length_s in lengths_s.items():
        same = by_weekday[day.weekday()]
        at = bisect_left(same, day)
        near = same[max(at - _MOST_PEERS, 0) : at] + same[at + 1 : _FEWEST_PEERS + 1]
        peers[day] = [each for each in near if lengths_s[each] <= length_s * _LENGTH_RATIO]
    return peers


def _outliers(
    values: Mapping[date, float], peers: Mapping[date, Sequence[date]], *, by_ratio: bool
) -> Iterator[tuple[date, float]]:
    """Yield each day that is far from its peers, with their median.

    It must also be far from the week before, so that a lasting change is news for one week only.
    """

    def distance(value: float, other: float) -> float:
        return abs(math.log((value + 1) / (other + 1)) if by_ratio else value - other)

    usual = {}
    for day in values:
        if len(known := [values[peer] for peer in peers[day] if peer in values]) >= _FEWEST_PEERS:
            usual[day] = median(known)
    distances = {day: distance(values[day], usual[day]) for day in usual}
    spread = median(distances.values()) if distances else 0.0
    far = max(_SPREADS * spread, _LEAST_RATIO if by_ratio else _LEAST_POINTS)
    for day, away in distances.items():
        if away > far and distance(values[day], values.get(day - _WEEK, usual[day])) > far / 2:
            yield day, usual[day]


def _pool_uses(peaks: Sequence[Peak]) -> Iterator[tuple[str, dict[date, float]]]:
    """The daily use of each pool in its fullest nucleus, for each size that the pool has had."""
    uses: dict[tuple[str, int], dict[date, float]] = defaultdict(dict)
    for (name, _, size), series in groupby(peaks, attrgetter("name", "nucleus", "size")):
        for day, used_pct in daily_use(list(series)) if name not in MEANT_TO_FILL else ():
            uses[name, size][day] = max(used_pct, uses[name, size].get(day, 0.0))
    return ((name, values) for (name, _), values in uses.items())


def _story(
    day: Day, before: Day | None, deviations: Sequence[_Deviation], changes: Sequence[ChangeRow]
) -> str:
    lead, *others = deviations
    sentences = [f"Unlike other {day.day:%A}s: {lead}."]
    if others:
        sentences.append(f"With it: {listed([str(each) for each in others])}.")
    if changes:
        sentences.append(f"Changed: {listed([each.text for each in changes])}.")
    else:
        sentences.append("No parameter was seen to change.")
    if before and before.problem != day.problem:
        sentences.append(f"New verdict: {day.title}.")
    return " ".join(sentences)
