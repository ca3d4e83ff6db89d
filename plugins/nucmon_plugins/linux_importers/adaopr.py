"""Imports adaopr's displays, many to a file.

Displays that were printed together are a moment. Moments of one database with the same displays
are the samples of one report, which ends when the nucleus restarts or its counters are reset.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice

from nucmon.adabas.linux import areas
from nucmon.adabas.linux.printing import date_in, message_in
from nucmon.adabas.linux.tables import TABLES
from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Listing
from nucmon.metrics.schema import Kind, Sample
from nucmon_plugins.linux_importers.displays import KINDS, MOST_ROWS, Display
from nucmon_plugins.linux_importers.output import (
    Heading,
    Notes,
    Printed,
    Tables,
    described,
    mentions,
    printed_lines,
)
from nucmon_plugins.linux_importers.spool import Place, Spool, streamed

_WORDS = ("adaopr-", "cmd count", "login id", "area/entry", "adabas commands")
_PASTED_LINES = 20  # within which a part that has no heading must show a row
_SIZED = (areas.USERS.name, areas.THREADS.name, areas.CLIENTS.name)
_KEYS = {table.name: table.names(Kind.KEY) for table in TABLES}
_COUNTERS = {table.name: table.names(Kind.COUNTER) for table in TABLES}


@dataclass(slots=True)
class _Moment:
    notes: Notes
    heading: Heading
    at: datetime | None
    kinds: tuple[type[Display], ...]
    place: Place
    total: int | None
    shape: int  # the rows that the total is of, so that a part is not taken for the whole
    summary: str
    estimated: bool = False


@dataclass(slots=True)
class _Report:
    notes: Notes
    moments: list[_Moment] = field(default_factory=list)
    timed: bool = True


def read(listing: Listing) -> Iterator[Imported]:
    pasted = islice(printed_lines(listing), _PASTED_LINES)
    if not mentions(listing, *_WORDS) and not any(
        printed.match(kind.row) for printed in pasted for kind in KINDS
    ):
        return
    scanner = _Scanner()
    for printed in printed_lines(listing):
        scanner.read(printed)
    scanner.end_call()
    for report in _reports(scanner.moments):
        yield _imported(report, scanner.spool)
    if scanner.fruitless_line:
        raise InputError(
            f"line {scanner.fruitless_line}: this output of adaopr has no display that nucmon "
            "reads. It reads display=tt, hq, high_water and commands"
        )


class _Scanner:
    """Finds the moments. A call is one run of adaopr, from its start message to its last."""

    def __init__(self) -> None:
        self.spool = Spool()
        self.moments: list[_Moment] = []
        self.fruitless_line: int | None = None  # of the first call that showed nothing known
        self._heading = Heading()
        self._call_line: int | None = None
        self._first_of_call = 0
        self._notes: Notes | None = None  # of the present moment
        self._stamp: datetime | None = None  # a time that was printed for the next display
        self._at: datetime | None = None
        self._displays: dict[type[Display], Display] = {}
        self._display: Display | None = None

    def read(self, printed: Printed) -> None:
        text = printed.texts[-1]
        if (message := message_in(text)) and message.id in ("STARTED", "TERMINATED"):
            self._read_message(printed, message.program == "ADAOPR", message.id == "STARTED")
        elif self._read_display(printed):
            self._note(printed, "displays")
        else:
            understood = self._heading.read(text)
            if "startup at" not in text and (self._call_line or understood):
                self._stamp = date_in(text) or self._stamp
            if self._notes or self._call_line:
                self._note(printed, "database" if understood else None)

    def end_call(self) -> None:
        self._end_moment()
        moments = self.moments[self._first_of_call :]
        if self._call_line and not moments:
            self.fruitless_line = self.fruitless_line or self._call_line
        _give_times(moments, self._heading)
        self._heading, self._first_of_call = Heading(), len(self.moments)
        self._call_line = self._stamp = None

    def _read_message(self, printed: Printed, own: bool, starts: bool) -> None:
        at = date_in(printed.texts[-1])
        if own and not starts:
            self._heading.ended = at
            self._note(printed, "times")
        self.end_call()
        if own and starts:
            self._heading.started, self._call_line = at, printed.line.number
            self._note(printed, "times")

    def _read_display(self, printed: Printed) -> bool:
        display = self._display
        if display and not display.ended and display.read_other(printed):
            return True
        for kind in KINDS:
            if row := printed.match(kind.row):
                goes_on = isinstance(display, kind) and not display.ended
                if display and goes_on and len(display.rows) >= MOST_ROWS:
                    return False
                if not (display and goes_on and display.add(printed, row)):
                    self._begin(kind, printed).add(printed, row)
                return True
            if printed.match(kind.heading):
                self._begin(kind, printed)
                return True
        return False

    def _begin(self, kind: type[Display], printed: Printed) -> Display:
        if kind in self._displays:
            self._end_moment()
        self._at, self._stamp = self._at or self._stamp, None
        self._display = self._displays[kind] = kind(self._notes_from(printed))
        return self._display

    def _notes_from(self, printed: Printed) -> Notes:
        self._notes = self._notes or Notes(printed.line.number, printed.line.number)
        return self._notes

    def _note(self, printed: Printed, part: str | None) -> None:
        self._notes_from(printed).add(printed, part)

    def _end_moment(self) -> None:
        every = (self._displays.get(kind) for kind in KINDS)
        displays = [each for each in every if each and (each.rows or each.ended)]
        if displays and self._notes:
            heading = self._heading
            first = len(self.moments) == self._first_of_call
            at = self._at or (heading.started if first else None)
            tables = _merged(each.tables(at or heading.ended) for each in displays)
            counting = [each for each in displays if each.total() is not None]
            moment = _Moment(
                self._notes,
                replace(heading),
                at,
                tuple(map(type, displays)),
                self.spool.put(tables),
                counting[-1].total() if counting else None,
                len(counting[-1].rows) if counting else 0,
                ", ".join(each.summary() for each in displays),
            )
            self.moments.append(moment)
        self._displays, self._display, self._notes, self._at = {}, None, None, None


def _give_times(moments: list[_Moment], call: Heading) -> None:
    """Displays that a call repeated without a time lie evenly between its start and its end."""
    if len(moments) == 1:
        moments[0].at = moments[0].at or call.ended
    elif call.started and call.ended and call.ended > call.started:
        for index, moment in enumerate(moments):
            if moment.at is None:
                moment.at = call.started + (call.ended - call.started) * index / (len(moments) - 1)
                moment.estimated = True
    elif moments and not any(moment.at for moment in moments[1:]):
        moments[0].at = None


def _merged(parts: Iterable[Tables]) -> Tables:
    tables: dict[str, dict[object, dict[str, object]]] = {}
    for part in parts:
        for name, rows in part.items():
            for index, row in enumerate(rows):
                key = tuple(row[column] for column in _KEYS[name]) or index
                tables.setdefault(name, {}).setdefault(key, {}).update(row)
    return {name: list(rows.values()) for name, rows in tables.items()}


def _reports(moments: Iterable[_Moment]) -> Iterator[_Report]:
    reports: list[_Report] = []
    latest: dict[object, _Report] = {}
    for moment in moments:
        key = (moment.heading.dbid, moment.kinds, moment.at is None)
        report = latest.get(key)
        if report and moment.at and not _continues(report.moments[-1], moment):
            report = None
        if report is None:
            report = latest[key] = _Report(moment.notes, timed=moment.at is not None)
            reports.append(report)
        else:
            report.notes.take(moment.notes)
            if moment.at and moment.at == report.moments[-1].at:
                report.moments.pop()  # an interval needs a length
        report.moments.append(moment)
    return iter(reports)


def _continues(earlier: _Moment, later: _Moment) -> bool:
    return (
        (earlier.heading.startup, earlier.shape) == (later.heading.startup, later.shape)
        and (earlier.total or 0) <= (later.total or 0)
        and (earlier.at or datetime.min) <= (later.at or datetime.min)
    )


def _imported(report: _Report, spool: Spool) -> Imported:
    notes, moments = report.notes, report.moments
    first, last, count = moments[0], moments[-1], len(moments)
    if count > 1 and not report.timed:
        text = "nothing tells the displays' times, so they are one second apart and have no rates"
        notes.warn(notes.first_line, text)
    elif any(moment.estimated for moment in moments):
        text = "the displays' times, and so their rates, are estimated from adaopr's start and end"
        notes.warn(notes.first_line, text)
    filled = {"system": "uptime_ms"}
    for table, columns in (pair for kind in first.kinds for pair in kind.columns.items()):
        filled[table] = f"{filled.get(table, '')} {columns}"
    names = " and ".join(kind.name for kind in first.kinds)
    pools = spool.get(last.place).get("pools", ())
    return Imported(
        described(f"adaopr's {names}", first.heading.dbid, filled),
        streamed(_samples(report, spool), count),
        notes.first_line,
        notes.last_line,
        first.at or first.heading.started,
        {row["name"]: row["size"] for row in pools if row["name"] in _SIZED and row.get("size")},
        [f"{count:,} displays, the last with {last.summary}" if count > 1 else last.summary],
        notes.skipped,
        notes.warnings,
        dbid=first.heading.dbid,
    )


def _samples(report: _Report, spool: Spool) -> Iterator[Sample]:
    """Counters run from the first moment. One moment alone keeps those of its rows as printed."""
    start, alone = report.moments[0].at, len(report.moments) == 1
    origins: dict[tuple[object, ...], int] = {}
    for index, moment in enumerate(report.moments):
        tables = spool.get(moment.place)
        for name, rows in tables.items():
            counters = () if alone and name != "system" else _COUNTERS[name]
            for row, column in ((row, c) for row in rows for c in counters if c in row):
                key = (name, column, *(row[each] for each in _KEYS[name]))
                printed = row.pop(column)
                if report.timed and not alone:
                    row[column] = max(printed - origins.setdefault(key, printed), 0)
        system = next(iter(tables.get("system", ())), {})
        if (uptime_ms := moment.heading.uptime_ms(moment.at)) is not None:
            system["uptime_ms"] = uptime_ms
        t = (moment.at - start).total_seconds() if moment.at and start else float(index)
        yield Sample(t, {**tables, "system": [system] if system else []})
