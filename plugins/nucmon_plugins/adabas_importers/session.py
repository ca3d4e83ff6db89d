"""Imports the statistics that a mainframe nucleus prints as its session ends, in either layout."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from nucmon.adabas.adarun import ADARUN
from nucmon.analysis.clock import summer_time_explains
from nucmon.errors import InputError
from nucmon.formats.text import format_clock
from nucmon.importing.importer import Imported, Line, Listing
from nucmon.importing.mainframe import mainframe_run
from nucmon.importing.reading import (
    CLOCK,
    NUMBER,
    Handler,
    Reader,
    number,
    plain,
    seconds,
)
from nucmon.metrics.schema import Sample
from nucmon_plugins.adabas_importers.tables import SESSION_TABLES

_MOST_LINES = 10_000  # a table of 5,000 files may come before the last counts
_ADABAS = "a ?d ?a ?b ?a ?s"
_TITLE = re.compile(rf"(?:the )?{_ADABAS} nucleus session(?: statistics)?")
_TIME = r"(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?)"
_BEGINNING = re.compile(rf"(?:started|from) {_TIME}|duration \d")
_HEAD_LINES = 30
_TIMES_TOGETHER = re.compile(rf"^wait-time {CLOCK}(?: hours)?\n+cpu[- ]time {CLOCK}", re.MULTILINE)
_ENDS_IN_NUMBER = re.compile(r"(?!total |.*\d:\d\d$).*\d[,.']?")
_SCREEN_COLUMNS = (79, 80, 132, 133)
_TIMES = {"duration": "duration_us", "wait": "idle_us", "cpu": "cpu_work_us"}
_SOURCES = {
    "remote": "remote_commands",
    "local": "local_commands",
    "internal": "nucleus_commands",
    "operator": "operator_commands",
}
_LOG_COUNTS = {
    "protection blocks": "blocks",
    "different blocks": "different_blocks",
    "protection i/os": "ios",
}
# No sample of these lines was available, so the patterns are loose and the number may come first.
_EFFICIENCY = {
    "formats_translated": r"formats? (?:had to be )?translat\w+",
    "formats_overwritten": r"formats? (?:had to be )?overwrit\w+",
    "isn_throwbacks": r"throw-?backs (?:due to|for) isn(?: problems?)?",
    "space_throwbacks": r"throw-?backs (?:due to|for) space(?: problems?)?",
    "flushes": r"buffer[- ]?flushes(?: were executed)?",
}
_ROUNDING_S = 60  # the older layout gives the start and the end to the minute


def read(listing: Listing) -> Iterator[Imported]:
    unusable = None
    for first_line, lines in _reports(listing):
        session = _Session(first_line)
        session.read(session.uncut(lines), session.patterns())
        if imported := session.imported():
            yield imported
        else:
            unusable = unusable or first_line
    if unusable:
        raise InputError(
            f"line {unusable}: these session statistics do not say how long the session "
            "took. They need their Duration line, or their start and end"
        )


def _reports(listing: Listing) -> Iterator[tuple[int, Sequence[Line]]]:
    """Yield the number of each report's first line, and its lines without the title."""
    title = None
    for title, *lines in _titled(listing):
        yield title.number, lines
    if title is None and (lines := _untitled(listing)):
        yield lines[0].number, lines


def _untitled(listing: Listing) -> list[Line]:
    """The lines of a part that was pasted without its title. Only Adabas prints these times."""
    wait = next(listing.lines_with("wait-time"), None)
    if wait is None or wait.number > _MOST_LINES:
        return []
    lines = list(islice(listing.lines(), max(wait.number - _HEAD_LINES, 0), _MOST_LINES))
    head = [plain(line.text) for line in lines[: 2 * _HEAD_LINES]]
    start = next((i for i, text in enumerate(head) if _BEGINNING.match(text)), None)
    return lines[start:] if start is not None and _TIMES_TOGETHER.search("\n".join(head)) else []


def _titled(listing: Listing) -> Iterator[list[Line]]:
    """Yield each report's lines. A page heading or message that repeats the title starts none."""
    report: list[Line] = []
    for passage in listing.passages("nucleus session", most_lines=_MOST_LINES):
        titled = _TITLE.search(plain(passage[0].text))
        begins = titled and any(
            _BEGINNING.match(plain(line.text)) for line in passage[:_HEAD_LINES]
        )
        if report and not begins and passage[-1].number - report[0].number < _MOST_LINES:
            report += passage
            continue
        if report:
            yield report
        report = list(passage) if begins or _TITLE.fullmatch(plain(passage[0].text)) else []
    if report:
        yield report


class _Session(Reader):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self._period: tuple[datetime, datetime] | None = None
        self._table = ""  # the one whose rows are being read
        self._headings: dict[str, int] = {}  # the lines of the tables that still lack a total
        self._disks: dict[str, tuple[int, int]] = {}
        self._threads: dict[int, int] = {}
        self._peaks: dict[str, tuple[int, int]] = {}
        self._cut: dict[int, str] = {}  # why each of these lines is left out
        self._efficiency: tuple[float, int] | None = None

    def patterns(self) -> Sequence[tuple[str, Handler]]:
        """The patterns are tried in order, and the first that matches handles the line."""
        return [
            (rf"(?:started|from) {_TIME} (?:and ended|to) {_TIME}", self._start_and_end),
            (rf"(duration|wait|cpu)(?:[- ]time)? {CLOCK}(?: hours)?", self._time),
            (r"(?:container )?reads writes", partial(self._heading, "I/O")),
            (r"(\S+) number", self._heading),
            (rf"(asso|data|work|plog|clog) {NUMBER} {NUMBER}", self._disk),
            (rf"total {NUMBER}(?: {NUMBER})?", self._total),
            (rf"(\d{{1,3}}) {NUMBER}", self._thread),
            (rf"log(?:\.|ical) ?reads {NUMBER}", partial(self._count, "logical_reads")),
            (r"buffer eff(?:\.|iciency) (\d{1,12}(?:[.,]\d\d?)?)", self._stated_efficiency),
            (rf"{_ADABAS} executed {NUMBER} calls", partial(self._count, "commands")),
            (r"in (\d{1,3}) threads?", partial(self._count, "threads")),
            (rf"({'|'.join(_SOURCES)}) commands {NUMBER}", self._source),
            (rf"(plog|work1) ({'|'.join(_LOG_COUNTS)}) {NUMBER}", self._log),
            (rf"(?=.*%)[^=]*?\b([a-z]+) ?= ?{NUMBER} [\d,]+ \( ?(\d{{1,3}}) ?% ?\)", self._peak),
            *(
                (pattern, partial(self._count, name))
                for name, label in _EFFICIENCY.items()
                for pattern in (f"{NUMBER} {label}", f"{label}:? {NUMBER}")
            ),
        ]

    def uncut(self, lines: Sequence[Line]) -> Iterator[Line]:
        """Leave out a line whose last number may have lost digits.

        That is one at a screen's margin, or the last line unless its number ends below the one
        above. A total stays, because it is checked against its rows.
        """
        filled = [line for line in lines if line.text.strip() and plain(line.text)]
        widths = [len(line.text.rstrip()) for line in filled]
        margin = max(widths, default=0)
        for index, (line, width) in enumerate(zip(filled, widths, strict=True)):
            if width == margin and margin in _SCREEN_COLUMNS:
                where = "at the margin of a screen"
            elif line is filled[-1] and width not in widths[max(index - 1, 0) : index]:
                where = "where the listing breaks off"
            else:
                continue
            if _ENDS_IN_NUMBER.fullmatch(text := plain(line.text)) and self._knows(text):
                self._cut[line.number] = f"its last number ends {where}, so it is not trusted"
        return (line for line in lines if line.number not in self._cut)

    def _knows(self, text: str) -> bool:
        return any(re.fullmatch(pattern, text) for pattern, _ in self.patterns())

    def imported(self) -> Imported | None:
        """None if the length of the session is unknown, which every rate needs."""
        if not (elapsed_s := self._elapsed_s()):
            return None
        counts = self.counts
        if {"ASSO", "DATA"} <= self._disks.keys():
            totals = map(sum, zip(self._disks["ASSO"], self._disks["DATA"], strict=True))
            counts["physical_reads"], counts["blocks_flushed"] = totals
        self._cross_check(elapsed_s)
        settings = {name: size for name, (size, _) in self._peaks.items()}
        return Imported(
            mainframe_run("Adabas session statistics", SESSION_TABLES),
            [Sample(elapsed_s, self._tables())],
            self.first_line,
            self.last_line,
            self._period[0] if self._period else None,
            settings | ({"NT": counts["threads"]} if counts.get("threads") else {}),
            list(self.parts),
            self.skipped,
            self.warnings,
        )

    def _tables(self) -> dict[str, list[dict[str, Any]]]:
        return {
            "system": [self.counts],
            "nuclei": [{**self.counts, "nucleus": 1}],
            "threads": [
                {"nucleus": 1, "thread": thread, "commands": commands}
                for thread, commands in self._threads.items()
            ],
            "pools": [
                {"nucleus": 1, "name": name, "unit": "percent", "size": 100, "high": peak_pct}
                for name, (_, peak_pct) in self._peaks.items()
            ],
            "disks": [
                {"container": container, "reads": reads, "writes": writes}
                for container, (reads, writes) in self._disks.items()
            ],
        }

    def _start_and_end(self, start: str, end: str) -> str | None:
        self.ended = self._period is not None  # a second one starts another report
        with suppress(ValueError):
            if not self.ended:
                self._period = datetime.fromisoformat(start), datetime.fromisoformat(end)
                return "times"
        return None

    def _time(self, label: str, *clock: str) -> str | None:
        self.ended = label == "duration" and _TIMES[label] in self.counts
        return self.keep(_TIMES[label], seconds(*clock) * 10**6, "times")

    def _heading(self, word: str) -> str | None:
        """A table's heading may be printed again on a new page."""
        rows = {"I/O": self._disks, "thread": self._threads}
        is_ours = word in rows and (word == self._table or not rows[word])
        self._table = word if is_ours else ""
        if is_ours:
            self._headings.setdefault(word, self.at)
            return "I/O" if word == "I/O" else "threads"
        return "commands" if word == "source" else None

    def _disk(self, container: str, reads: str, writes: str) -> str | None:
        if self._table != "I/O" or container.upper() in self._disks:
            return None
        self._disks[container.upper()] = number(reads), number(writes)
        return "I/O"

    def _thread(self, thread: str, commands: str) -> str | None:
        if self._table != "thread" or int(thread) <= next(reversed(self._threads), 0):
            return None
        self._threads[int(thread)] = number(commands)
        return "threads"

    def _total(self, first: str, second: str | None) -> str | None:
        table, self._table = self._table, ""
        if table == "I/O" and second:
            self.check_total("reads", number(first), (reads for reads, _ in self._disks.values()))
            self.check_total("writes", number(second), (w for _, w in self._disks.values()))
        elif table == "thread" and not second:
            self.check_total("the threads", number(first), self._threads.values())
            self.counts["threads_total"] = number(first)
        else:
            return None
        del self._headings[table]
        return "I/O" if second else "threads"

    def _count(self, name: str, amount: str) -> str | None:
        part = name if name in ("commands", "threads") else "efficiency"
        return self.keep(name, number(amount), part)

    def _stated_efficiency(self, ratio: str) -> str:
        self._efficiency = self._efficiency or (float(ratio.replace(",", ".")), self.at)
        return "efficiency"

    def _source(self, source: str, amount: str) -> str | None:
        return self.keep(_SOURCES[source], number(amount), "commands")

    def _log(self, log: str, label: str, amount: str) -> str | None:
        return self.keep(f"{log}_{_LOG_COUNTS[label]}", number(amount), "logs")

    def _peak(self, name: str, size: str, peak_pct: str) -> str | None:
        """Keep a peak as a share, since it is in bytes even if the parameter is a count."""
        parameter = ADARUN.get(name.upper())
        if parameter is None or parameter.minimum is None or parameter.name in self._peaks:
            return None
        self._peaks[parameter.name] = number(size), int(peak_pct)
        return "high-water marks"

    def _elapsed_s(self) -> float:
        stated_s = self.counts.get("duration_us", 0) / 1e6
        if self._period is None:
            return stated_s
        between_s = (self._period[1] - self._period[0]).total_seconds()
        if not stated_s and between_s > 0:
            self._doubt("there is no duration, so it is taken from the start and the end")
            return between_s
        extra_s = between_s - stated_s
        if abs(extra_s) > _ROUNDING_S and not summer_time_explains(
            *self._period, extra_s, _ROUNDING_S
        ):
            self._doubt(f"the duration, {format_clock(stated_s)}, does not fit the start and end")
        return stated_s

    def _cross_check(self, elapsed_s: float) -> None:
        count = self.counts.get
        for line, why in self._cut.items():
            self.warn(why, line)
        for table, line in self._headings.items():
            self.warn(f"the {table} table breaks off before its total", line)
        if (count("idle_us", 0) + count("cpu_work_us", 0)) / 1e6 > elapsed_s + _ROUNDING_S:
            self._doubt("wait time and CPU time add up to more than the duration")
        if (commands := count("commands")) is not None:
            sources = [self.counts[name] for name in _SOURCES.values() if name in self.counts]
            totals = {
                "sources": sum(sources) if len(sources) == len(_SOURCES) else commands,
                "threads": count("threads_total", commands),
            }
            for what, total in totals.items():
                if total != commands:
                    self._doubt(f"{commands:,} calls were executed, but the {what} total {total:,}")
        logical, physical = count("logical_reads"), count("physical_reads")
        if self._efficiency and logical is not None and physical:
            stated, line = self._efficiency
            if abs(stated - logical / physical) > 0.1:  # Adabas prints it in tenths
                worked_out = f"the reads give {logical / physical:.1f}"
                self.warn(f"buffer efficiency is printed as {stated:g}, but {worked_out}", line)

    def _doubt(self, text: str) -> None:
        self.warn(text, self.first_line)
