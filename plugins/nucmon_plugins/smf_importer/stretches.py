"""Works out which time each record's counts cover, and joins the records that follow on.

It is not documented whether an interval's record counts that interval or the whole session, so
both are read. Where a record is missing, nothing is known of its time, and a new stretch begins.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import lt
from typing import NamedTuple

from nucmon_plugins.smf_importer.index import Record, Session
from nucmon_plugins.smf_importer.layout import TICKS_PER_S, Section, Subtype

_TOLERANCE = 2 * TICKS_PER_S
_TOLERATED_SHARE = 0.01  # of a duration
_LEAST_INTERVAL = TICKS_PER_S
_COUNTING = (Subtype.INTERVAL, Subtype.AD_HOC, Subtype.END)


class Step(NamedTuple):
    record: Record
    since: int  # the time from which its counts run: the stretch's origin, or a step's end


@dataclass(slots=True)
class Stretch:
    """An unbroken part of a session, which becomes one report."""

    session: Session
    steps: list[Step]
    warnings: list[str] = field(default_factory=list)

    @property
    def has_baseline(self) -> bool:
        """Whether the first record counts from long before its interval, and so is only a zero."""
        record, since = self.steps[0]
        return len(self.steps) > 1 and since < record.interval_start - _TOLERANCE

    @property
    def start(self) -> int:
        return self.steps[0].record.end if self.has_baseline else self.steps[0].since

    @property
    def end(self) -> int:
        return self.steps[-1].record.end


def stretches_of(session: Session) -> Iterator[Stretch]:
    records = [each for each in session.records if each.subtype in _COUNTING and each.has_counts]
    untimed = [each for each in records if not each.duration and each.subtype != Subtype.END]
    cumulative = _only_rise(untimed)
    doubts = [_doubt(untimed[0], cumulative)] if untimed else []
    stretch = None
    for record in records:
        since = _counted_since(record, session, cumulative)
        if record.end - max(since, stretch.end if stretch else 0) < _LEAST_INTERVAL:
            continue
        if stretch and (known := _known_time(stretch, record, since)) is not None:
            stretch.steps.append(Step(record, known))
        elif not stretch:
            stretch = Stretch(session, [Step(record, since)], list(doubts))
        elif record.subtype != Subtype.END:  # which would count the earlier records again
            yield stretch
            broken = (
                f"{record.places[0]}: it does not follow on from the record before, so it begins "
                "a new report. Records are missing, or the statistics were reset"
            )
            stretch = Stretch(session, [Step(record, since)], [broken, *doubts])
    if stretch:
        yield stretch


def _counted_since(record: Record, session: Session, cumulative: bool) -> int:
    if record.subtype == Subtype.END:
        return session.start
    if not record.duration:
        return session.start if cumulative else record.interval_start
    since = record.end - record.duration
    nearest = min(record.interval_start, session.start, key=lambda time: abs(time - since))
    tolerance = max(_TOLERANCE, _TOLERATED_SHARE * record.duration)
    return nearest if abs(nearest - since) <= tolerance else max(since, 0)


def _known_time(stretch: Stretch, record: Record, since: int) -> int | None:
    """The time near `since` at which the stretch's totals are known, if there is one."""
    last = stretch.steps[-1]
    if (Section.SESSION in record.sections) != (Section.SESSION in last.record.sections):
        return None
    if abs(since - stretch.end) <= _TOLERANCE and record.subtype != Subtype.END:
        return stretch.end
    for earlier in (last.since, stretch.steps[0].since):
        if abs(since - earlier) <= _TOLERANCE:
            return None if _falls(last.record, record) else earlier
    return None


def _only_rise(records: Sequence[Record]) -> bool:
    pairs = list(pairwise(records))
    rises = any(_falls(later, earlier) for earlier, later in pairs)
    return rises and not any(_falls(*pair) for pair in pairs)


def _falls(earlier: Record, later: Record) -> bool:
    if len(earlier.totals) != len(later.totals):
        return sum(later.totals) < sum(earlier.totals)
    return any(map(lt, later.totals, earlier.totals))


def _doubt(record: Record, cumulative: bool) -> str:
    taken = (
        "The counts only rise, so they are taken as totals since the nucleus started"
        if cumulative
        else "Each is taken to count its own interval"
    )
    return f"{record.places[0]}: the records do not say how long a time they count. {taken}"
