"""Fits a robust straight line to daily values, apart from their weekly pattern.

The slope and its confidence interval are those of Theil and Sen, from SciPy. That takes over a
second to import, so import this module only where a trend is about to be fitted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray
from scipy import stats

FEWEST_VALUES = 8

_WINDOWS_DAYS = (182, 77, 28)
_CONFIDENCE = 0.99
_MOST_CORRELATION = 0.9
_LEAST_SLOPE_ERROR = 0.05  # of the slope, as rounded values can lie on a line too well
_RECENT_VALUES = 7
_BY_CHANCE = 0.002

Points = Sequence[tuple[date, float]]
"""A value for each of some days, in order."""

_Array = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Trend:
    since: date
    until: date
    slope: float  # for each day
    low: float  # the slope's confidence interval
    high: float
    level: float  # on the day `until`, if that were the week's highest day
    scatter: float  # the standard deviation of a day's value about the line
    residuals: _Array  # the values without the weekly pattern and the line
    days: _Array  # of the residuals, counted from `until`

    @property
    def span_days(self) -> int:
        return (self.until - self.since).days


def fit(points: Points) -> Trend:
    """Fit one line to all the points, of which there are at least FEWEST_VALUES."""
    since, until = points[0][0], points[-1][0]
    days = np.array([(day - until).days for day, _ in points], dtype=float)
    values = np.array([value for _, value in points], dtype=float)
    weekly, fitted = _weekly_pattern(days, values)
    line = stats.theilslopes(values - weekly, days, _CONFIDENCE)
    slope = float(line.slope)
    level = float(np.median(values - weekly - slope * days))
    residuals = values - weekly - level - slope * days

    # The pattern has taken up some of the noise, and neighbouring days are not independent.
    freedom = math.sqrt(len(days) / max(len(days) - fitted - 2, 1))
    scatter = freedom * _scatter(residuals)
    alike = _correlation(residuals)
    widening = freedom * math.sqrt((1 + alike) / (1 - alike))
    below, above = (
        max(float(np.nan_to_num(error)) * widening, abs(slope) * _LEAST_SLOPE_ERROR)
        for error in (slope - line.low_slope, line.high_slope - slope)
    )
    if abs(shift := float(np.median(residuals[-_RECENT_VALUES:]))) > 2 * scatter:
        level += shift  # as after a reorganisation, which frees space but does not stop growth
    level += float(weekly.max())
    return Trend(since, until, slope, slope - below, slope + above, level, scatter, residuals, days)


def present_trend(points: Points, least_days: int) -> Trend | None:
    """The trend that holds now, or None if it has not lasted `least_days`.

    It is fitted to the longest recent window that the shorter windows do not contradict. If one
    jump explains a rise better than a line does, only the days after the jump count.
    """
    trend = None
    for window_days in _WINDOWS_DAYS:
        recent = [each for each in points if (points[-1][0] - each[0]).days < window_days]
        if is_enough(recent, least_days) and (trend is None or recent[0][0] > trend.since):
            shorter = fit(recent)
            if trend is None or not shorter.low <= trend.slope <= shorter.high:
                trend = shorter
    if trend and trend.low > 0 and (after := _values_after_jump(trend)):
        return present_trend(points[-after:], least_days)
    return trend


def is_enough(points: Points, least_days: int) -> bool:
    return len(points) >= FEWEST_VALUES and (points[-1][0] - points[0][0]).days + 1 >= least_days


def more_records_than_chance(records: int, first_days: int, all_days: int) -> bool:
    """Whether a running maximum was beaten too often after its first days for a steady load.

    Under a steady load, day n sets a record with the probability 1/n, whatever the noise is like.
    """
    return bool(stats.poisson.sf(records - 1, math.log(all_days / first_days)) < _BY_CHANCE)


def _weekly_pattern(days: _Array, values: _Array) -> tuple[_Array, int]:
    """How far each value's weekday lies above the others, and how many weekdays were fitted."""
    apart = days[:, None] - days
    same_weekday = (apart > 0) & (apart % 7 == 0)
    pattern, fitted = np.zeros(len(days)), 0
    if same_weekday.any():
        slope = np.median((values[:, None] - values)[same_weekday] / apart[same_weekday])
        flat = values - slope * days
        flat -= np.median(flat)
        for weekday in range(7):
            if (own := days % 7 == weekday).sum() > 1:
                pattern[own], fitted = np.median(flat[own]), fitted + 1
    return pattern, fitted


def _scatter(residuals: _Array) -> float:
    """A standard deviation that the worst tenth of the values cannot inflate."""
    return float(np.quantile(np.abs(residuals), 0.9)) / 1.645


def _correlation(residuals: _Array) -> float:
    """Of each residual with the next. A short series understates it, which is corrected."""
    ranks = stats.rankdata(residuals.round(9)) - (len(residuals) + 1) / 2
    if not ranks.any():
        return 0.0
    measured = float(ranks[1:] @ ranks[:-1] / (ranks @ ranks))
    return min(max(measured + (2 + 5 * measured) / len(ranks), 0.0), _MOST_CORRELATION)


def _values_after_jump(trend: Trend) -> int:
    """How many values follow a jump between two steady levels, or 0 if the line fits better."""
    values = trend.residuals + trend.slope * trend.days
    before = np.arange(1, len(values))
    gains = np.cumsum(values - values.mean())[:-1] ** 2 / (before * (len(values) - before))
    at = int(np.argmax(gains)) + 1
    misfit = sum(np.abs(part - np.median(part)).sum() for part in (values[:at], values[at:]))
    return len(values) - at if misfit < np.abs(trend.residuals).sum() else 0
