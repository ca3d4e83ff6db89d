"""Back-tests the outlook for a limit on made-up histories, whose future is known.

Each history is cut after some days, and its forecast is held against the first later day on which
the peak really reaches 100%.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import accumulate, count, islice

from nucmon.history.limits import limit_of
from nucmon.history.schema import Limit, Peak

FIRST_DAY = date(2024, 1, 1)

_Noise = Callable[[random.Random], Iterator[float]]


def _independent(noise: random.Random) -> Iterator[float]:
    spread = noise.uniform(0.5, 3)
    return (noise.gauss(0, spread) for _ in count())


def _weekly_peak(noise: random.Random) -> Iterator[float]:
    weekday, height = noise.randrange(7), noise.uniform(5, 20)
    return (each - height * (day % 7 != weekday) for day, each in enumerate(_independent(noise)))


def _wandering(noise: random.Random) -> Iterator[float]:
    """Each day keeps 60% of the deviation of the day before."""
    return accumulate(_independent(noise), lambda before, new: 0.6 * before + 0.8 * new)


def _with_dips(noise: random.Random) -> Iterator[float]:
    """One day in twenty is a holiday."""
    return (each - 25 * (noise.random() < 0.05) for each in _independent(noise))


NOISES: Mapping[str, _Noise] = {
    "Independent noise": _independent,
    "A weekly peak": _weekly_peak,
    "Wandering noise": _wandering,
    "Holidays": _with_dips,
}


@dataclass(slots=True)
class Score:
    dated: int = 0  # of the rising ones
    held: int = 0  # of the dated ones
    false_dates: int = 0  # of the flat ones
    widths: list[float] = field(
        default_factory=list
    )  # of each range, against the days that were left


def outlook(peaks_pct: list[float]) -> Limit:
    """The limit of a pool with these daily marks, in whole per cents as a listing has them."""
    days = (FIRST_DAY + timedelta(days=n) for n in count())
    marks = zip(days, peaks_pct, strict=False)
    return limit_of([Peak(1, 0, day, "NH", 9000, "count", None, round(pct)) for day, pct in marks])


def backtest(kind: _Noise, days: int, trials: int, *, cumulative: bool = False) -> Score:
    """A rising history gains 10 to 40 points in its days, and ends between 60% and 88%.

    With `cumulative`, each mark is the highest since the first day.
    """
    score, noise = Score(), random.Random(days)

    def marks(peaks: list[float]) -> list[float]:
        return list(accumulate(peaks, max)) if cumulative else peaks

    for _ in range(trials):
        slope, level = noise.uniform(10, 40) / days, noise.uniform(60, 88)
        peaks = _rising(level, slope, days, kind(noise))
        limit = outlook(marks(list(islice(peaks, days))))
        full_on = limit.day + timedelta(next(n for n, pct in enumerate(peaks, 1) if pct >= 99.5))
        if limit.earliest and limit.full_on:
            score.dated += 1
            score.held += limit.earliest <= full_on <= (limit.latest or date.max)
            width = (limit.latest or date.max) - limit.earliest
            score.widths.append(width / (full_on - limit.day))
        flat = [level + each for each in islice(kind(noise), days)]
        score.false_dates += outlook(marks(flat)).full_on is not None
    return score


def _rising(level: float, slope: float, days: int, noise: Iterator[float]) -> Iterator[float]:
    return (level + slope * (day - days) + each for day, each in enumerate(noise, 1))
