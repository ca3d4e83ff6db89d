"""Chooses what the charts of a database show, for the screen and for the page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from nucmon.history.limits import daily_use
from nucmon.history.reading import WEEKS_BY_HOUR, DatabaseDetail
from nucmon.history.schema import Limit
from nucmon.history.wording import limit_name, outlook_text
from nucmon.metrics.catalog import FIGURES

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

_FIGURES = ("response_mean_us", "buffer_efficiency", "reads_per_s", "itr", "cpu_busy_pct")


@dataclass(frozen=True, slots=True)
class Series:
    title: str
    unit: str
    values: Mapping[date, float]  # in order of days


def figure_series(detail: DatabaseDetail) -> Iterator[Series]:
    """Each figure that the reports give, by day. The load is first."""

    def values(name: str) -> dict[date, float]:
        return {d.day: value for d in detail.days if (value := getattr(d, name)) is not None}

    mean, peak = values("etr"), values("peak_etr")
    busier = any(peak[day] > 1.01 * mean.get(day, 0) for day in peak)
    candidates = [
        Series("ETR", "per second", mean),
        Series("Peak-hour ETR", "per second", peak if busier else {}),
        *(Series(FIGURES[name].label, FIGURES[name].unit, values(name)) for name in _FIGURES),
        Series(
            "Hit rate", "percent", {} if values("buffer_efficiency") else values("hit_rate_pct")
        ),
        Series("Data", "bytes", values("data_bytes")),
    ]
    return (each for each in candidates if each.values)


def limit_series(detail: DatabaseDetail, limit: Limit) -> Series:
    title = f"{limit_name(limit)}, {outlook_text(limit)}"
    return Series(title, "percent", dict(daily_use(detail.peaks_of(limit))))


def week_title(detail: DatabaseDetail) -> str:
    spread = ", long reports spread evenly" * detail.coarse
    return f"ETR by hour of the week, last {WEEKS_BY_HOUR} weeks{spread}"
