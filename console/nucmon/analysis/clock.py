"""Reads the times that users type for a moment of a run, as elapsed time or as a time of day."""

import re
from datetime import datetime, time, timedelta
from itertools import product
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from nucmon.errors import InputError
from nucmon.formats.quantities import exact_duration, read_duration
from nucmon.formats.text import quoted

_TIME_OF_DAY = re.compile(
    r"(?P<at>@\s*)?(?:(?P<date>\d{4}-\d\d-\d\d)(?:T|\s+))?"
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d{1,9})?))?",
    re.ASCII | re.IGNORECASE,
)
_DAY_S = 86400
_SMALLEST_SHIFT_S, _LARGEST_SHIFT_S = 1800, 3600


class Moment(NamedTuple):
    t: float  # seconds into the run
    is_time_of_day: bool = False
    other_reading: str = ""  # tells the user how to write the time of day, if that fits the run too


def parse_moment(text: str, started: datetime, length_s: float) -> Moment:
    """Finds the moment that `text` names in a run with this start and length.

    - `90s`, `5m` and `90` are always elapsed time.
    - `@14:03` and `2026-03-01 14:03` are always a time of day, in the time zone of `started`.
    - `14:03` and `14:03:20` are elapsed time if the run lasted that long. Otherwise they are a time
      of day, if the run was going at that time.

    A moment can lie past the end of the run. A time of day before its start counts as the start.
    """
    text = text.strip()
    elapsed_s, clock = read_duration(text), _TIME_OF_DAY.fullmatch(text)
    if clock is None:
        if elapsed_s is None:
            raise InputError(
                f"{quoted(text)} is not a duration or a time of day; "
                "write it like 90s, 1h30m, @14:03 or '2026-03-01 14:03:20'"
            )
        return Moment(elapsed_s)
    first_s, count = _occurrences(clock, started, length_s)
    if elapsed_s is None:
        if count > 1:
            raise InputError(
                f"the run passes {text.lstrip('@ ')} on {count} days. Add the date, as in "
                f"'{time_of_day(started, first_s)}' or '{time_of_day(started, first_s + _DAY_S)}'"
            )
        return Moment(max(first_s, 0.0), is_time_of_day=True)
    if not count:
        return Moment(elapsed_s)
    if elapsed_s > length_s:
        return Moment(max(first_s, 0.0), is_time_of_day=True)
    advice = (
        f"Write {exact_duration(elapsed_s)} for the time into the run, "
        f"or @{text} for the time of day."
    )
    return Moment(elapsed_s, other_reading=advice)


def time_of_day(started: datetime, t: float) -> str:
    """Writes a moment of a run with its date, in a form that `parse_moment` reads."""
    return f"{started + timedelta(seconds=t):%Y-%m-%d %H:%M:%S}"


def period(started: datetime, start_s: float, end_s: float) -> str:
    """Writes a range of a run by the calendar and the clock, with no date given twice."""
    start, end = (time_of_day(started, t) for t in (start_s, end_s))
    day = start.partition(" ")[0]
    return start if end == start else f"{start} to {end.removeprefix(f'{day} ')}"


def summer_time_explains(start: datetime, end: datetime, extra_s: float, within_s: float) -> bool:
    """Whether somewhere the clocks gained about `extra_s` between these two local times.

    A listing gives its times without a zone, and may come from any country.
    """
    if not _SMALLEST_SHIFT_S - within_s <= abs(extra_s) <= _LARGEST_SHIFT_S + within_s:
        return False
    for zone in map(ZoneInfo, available_timezones()):
        for folds in product((0, 1), repeat=2):  # the hour after a change back comes twice
            before, after = (
                zone.utcoffset(moment.replace(fold=fold)) or timedelta()
                for moment, fold in zip((start, end), folds, strict=True)
            )
            if abs((after - before).total_seconds() - extra_s) <= within_s:
                return True
    return False


def _occurrences(clock: re.Match[str], started: datetime, length_s: float) -> tuple[float, int]:
    """Returns when the run first passes a time of day, and how many times it does.

    If it never does, the time returned is the nearest one before or after the run.
    """
    try:
        day = datetime.fromisoformat(clock["date"]) if clock["date"] else started
    except ValueError:
        raise InputError(f"there is no date {clock['date']}") from None
    minute = datetime.combine(day, time(int(clock["hour"]), int(clock["minute"])), started.tzinfo)
    t = (minute - started).total_seconds() + float(clock["second"] or 0)
    if clock["date"]:
        return t, int(0 <= t <= length_s)
    # 14:03 names a whole minute, so a run that started at 14:03:20 passes it.
    if t <= -(1 if clock["second"] else 60):
        t += _DAY_S
    if t <= length_s:
        return t, int((length_s - t) // _DAY_S) + 1
    return (t if t - length_s < _DAY_S - t else t - _DAY_S), 0
