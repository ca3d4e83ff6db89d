"""Turns a history's intervals back into a timeline, which the console and reports can read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from nucmon.diagnosis.alerts import alert_name
from nucmon.errors import InputError
from nucmon.formats.text import clean, listed
from nucmon.history.days import ended
from nucmon.history.documents import Documents
from nucmon.history.file import HistoryFile, open_for_reading
from nucmon.history.reading import choose_database
from nucmon.history.schema import Header, IntervalRow
from nucmon.history.timeline import MemoryTimeline
from nucmon.metrics.schema import Kind, Sample, Table
from nucmon.settings.parameter import Value
from nucmon.source import Change, Event

_SLACK = timedelta(seconds=2)  # intervals that are this close follow one another
_AUTHOR = "history"

_Tables = dict[str, list[dict[str, Any]]]


def nuclei_on(path: Path, dbid: int, day: date) -> list[tuple[int, float | None]]:
    """The nuclei that reported on a day, each with its load. The busiest is first."""
    with open_for_reading(path) as file:
        return _nuclei_on(file, dbid, day)


def day_timeline(path: Path, dbid: int | None, day: date, nucleus: int | None) -> MemoryTimeline:
    """One day of one nucleus, or else of the busiest."""
    with open_for_reading(path) as file:
        dbid = choose_database(file, dbid)
        nuclei = [each for each, _ in _nuclei_on(file, dbid, day)]
        if not nuclei:
            raise InputError(f"the history has no interval of database {dbid} on {day}")
        if nucleus is not None and nucleus not in nuclei:
            raise InputError(f"--nucid: on {day}, the nuclei are {listed([*map(str, nuclei)])}")
        where = "WHERE dbid = ? AND day = ? AND nucleus = ?"
        rows = file.select(IntervalRow, where, dbid, day, nuclei[0] if nucleus is None else nucleus)
        return timeline_of(file, in_sequence(rows))


def in_sequence(intervals: Sequence[IntervalRow]) -> list[IntervalRow]:
    """Of overlapping reports, take the finest intervals of the source that has the most."""
    counts = Counter(each.description for each in intervals if each.elapsed_s)
    alike = max(intervals, key=lambda each: (counts[each.description], len(each.raw or "")))
    chosen: list[IntervalRow] = []
    for each in sorted(intervals, key=lambda each: (ended(each), -len(each.raw or ""))):
        follows = not chosen or (
            each.started >= ended(chosen[-1]) - _SLACK and ended(each) > ended(chosen[-1])
        )
        if each.description == alike.description and follows:
            chosen.append(each)
    return chosen


def timeline_of(file: HistoryFile, intervals: Sequence[IntervalRow]) -> MemoryTimeline:
    """Join intervals that follow one another. A time between two of them is shown as unknown."""
    first, documents = intervals[0], Documents(file)
    run = documents.run(first.description)
    mark = "generated-" * file.select(Header)[0].generated
    nucleus = f"-n{first.nucleus}" * bool(first.nucleus)
    identity: dict[str, Value] = {
        "DBID": first.dbid,
        **({"NUCID": first.nucleus} if nucleus else {}),
    }
    alerts = list(_alerts(intervals))
    run = replace(
        run,
        name=f"{mark}db{first.dbid}{nucleus}-{first.day}",
        started=first.started.astimezone(),
        interval_s=max(each.elapsed_s for each in intervals) or 1.0,
        settings={**documents.settings(first.settings), **identity},
        own_alerts=tuple({event.id for event in alerts}),
    )
    samples = list(_samples(run.description.tables, intervals))
    return MemoryTimeline(run, samples, list(_changes(documents, intervals)), alerts)


def _nuclei_on(file: HistoryFile, dbid: int, day: date) -> list[tuple[int, float | None]]:
    return file.fetch(
        "SELECT nucleus, weighted_avg(etr, elapsed_s) AS load FROM file.intervals "
        "WHERE dbid = ? AND day = ? GROUP BY nucleus ORDER BY load DESC NULLS LAST, nucleus",
        *(dbid, day),
    )


def _seconds(intervals: Sequence[IntervalRow], interval: IntervalRow) -> tuple[float, float]:
    """An interval's start and end, as times into the timeline."""
    start_s = (interval.started - intervals[0].started).total_seconds()
    return start_s, start_s + interval.elapsed_s


def _samples(tables: Sequence[Table], intervals: Sequence[IntervalRow]) -> Iterator[Sample]:
    totals: dict[tuple[object, ...], int] = {}
    latest = Sample(0.0, {})
    yield latest
    for interval in intervals:
        start_s, end_s = _seconds(intervals, interval)
        if interval.elapsed_s and start_s - latest.t > _SLACK.total_seconds():
            failed = {t.name: [dict.fromkeys(t.names(*Kind))] for t in tables if t.name == "system"}
            yield Sample((latest.t + start_s) / 2, failed)
            yield Sample(start_s, latest.tables)
        stored = msgspec.json.decode(interval.raw, type=_Tables)
        rows = {
            t.name: [_totalled(t, row, totals) for row in stored.get(t.name, ())] for t in tables
        }
        latest = Sample(end_s, rows)
        yield latest


def _totalled(
    table: Table, stored: Mapping[str, Any], totals: dict[tuple[object, ...], int]
) -> dict[str, Any]:
    """A stored row as a sample has it. A value of the wrong kind is unknown."""
    row: dict[str, Any] = {}
    for column in table.columns:
        value = stored.get(column.name)
        if column.unit == "text":
            row[column.name] = clean(value) if isinstance(value, str) else None
        else:
            row[column.name] = value if type(value) in (int, float) else None
    identity = (table.name, *(row[name] for name in table.names(Kind.KEY)))
    for name in table.names(Kind.COUNTER):
        if row[name] is not None:
            row[name] = totals[*identity, name] = totals.get((*identity, name), 0) + row[name]
    return row


def _changes(documents: Documents, intervals: Sequence[IntervalRow]) -> Iterator[Change]:
    in_force = dict(documents.settings(intervals[0].settings))
    for interval in intervals:
        for name, new in documents.settings(interval.settings).items():
            if in_force.get(name) != new:
                yield Change(
                    _seconds(intervals, interval)[0], _AUTHOR, name, in_force.get(name), new
                )
                in_force[name] = new


def _alerts(intervals: Sequence[IntervalRow]) -> Iterator[Event]:
    """The stored verdicts as alerts. A short incident does not show in an interval's averages."""
    for (problem, level), run in groupby(intervals, lambda each: (each.problem, each.level)):
        if level in ("warning", "error"):
            spell = list(run)
            name, text = alert_name(clean(problem)), clean(spell[0].title)
            raised_s, over_s = _seconds(intervals, spell[0])[1], _seconds(intervals, spell[-1])[1]
            yield Event(raised_s, name, "error" if level == "error" else "warning", text, "alert")
            if spell[-1] is not intervals[-1]:
                yield Event(over_s + 1e-3, name, "info", f"Alert {name} is over", "reset")
