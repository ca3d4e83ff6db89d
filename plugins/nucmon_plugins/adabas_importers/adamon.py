"""Imports the closing summary of adamon, the monitor of Adabas for Linux, Unix and Windows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Line, Listing
from nucmon.metrics.schema import Sample
from nucmon_plugins.adabas_importers.reading import (
    CLOCK,
    NUMBER,
    Handler,
    Reader,
    number,
    plain,
    seconds,
)
from nucmon_plugins.adabas_importers.tables import description

_MOST_LINES = 200
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = rf"(\d\d?)-({'|'.join(_MONTHS)})-(\d{{4}}) {CLOCK}"
_STARTED = "%adamon-i-started"
_SUMMARY = rf"summary \(measurement time: ?{CLOCK}\)"
_SIZE = rf"{NUMBER} ?([kmgt]b?)?"
_SHIFTS = {"k": 10, "m": 20, "g": 30, "t": 40}
_COUNTS = {"commands": "commands", "throwbacks": "throwbacks", "buffer flush": "flushes"}
_PARAMETERS = {"users": "NU", "threads": "NT"}  # the other areas differ from the mainframe's


def read(listing: Listing) -> Iterator[Imported]:
    opening: Sequence[Line] = ()  # adamon's start message and the lines that follow it
    unusable = None
    for lines in listing.passages(_STARTED, "summary (measurement", most_lines=_MOST_LINES):
        if _STARTED in lines[0].text.lower():
            unusable, opening = unusable or next(iter(opening), None), lines
        elif re.fullmatch(_SUMMARY, plain(lines[0].text)):
            summary = _Summary((opening or lines)[0].number)
            summary.read([*opening, *lines], summary.patterns())
            opening = ()
            if summary.elapsed_s:
                yield summary.imported()
            else:
                unusable = unusable or lines[0]
    if unusable := unusable or next(iter(opening), None):
        raise InputError(
            f"line {unusable.number}: this output of adamon has no closing summary with a "
            "measurement time. Let adamon end by itself, as it does with LOOPS"
        )


class _Summary(Reader):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.elapsed_s = 0
        self._started: datetime | None = None
        self._database = ""
        self._disks: dict[str, int] = {}
        self._pools: dict[str, dict[str, Any]] = {}

    def patterns(self) -> Sequence[tuple[str, Handler]]:
        return [
            (rf"%adamon-i-(started|terminated), ?{_DATE}\b.*", self._message),
            (r"database (\d{1,5}), startup at .*", self._identity),
            (r"adanuc version .*", lambda: "database"),
            (_SUMMARY, self._measured),
            (r"totals ratio per sec", lambda: "totals"),
            (r"size highwater ratio", lambda: "high-water marks"),
            (rf"({'|'.join(_COUNTS)})(?:e?s)? ?: ?{NUMBER}(?: {NUMBER})?", self._count),
            (rf"([a-z]+) i/os ?: ?{NUMBER}(?: {NUMBER})?", self._disk),
            (r"buffer hit ?: ?(100|\d\d?) ?%", self._hit_rate),
            (rf"([a-z][\w ()]{{0,20}}?) ?: ?{_SIZE} {_SIZE} (\d{{1,3}}) ?%", self._peak),
        ]

    def imported(self) -> Imported:
        tables: dict[str, list[dict[str, Any]]] = {
            "system": [self.counts],
            "disks": [{"container": name, "ios": ios} for name, ios in self._disks.items()],
            "pools": list(self._pools.values()),
        }
        sized = [self._pools[name] for name in _PARAMETERS.values() if name in self._pools]
        return Imported(
            description(f"adamon summary{self._database}"),
            [Sample(float(self.elapsed_s), tables)],
            self.first_line,
            self.last_line,
            self._started,
            {pool["name"]: pool["size"] for pool in sized if pool["size"]},
            list(self.parts),
            self.skipped,
            self.warnings,
        )

    def _message(self, kind: str, day: str, month: str, year: str, *clock: str) -> str:
        self.ended = kind == "terminated"
        with suppress(ValueError, OverflowError):
            date = datetime(int(year), _MONTHS.index(month) + 1, int(day))
            since_s = seconds(*clock) - self.elapsed_s
            self._started = self._started or date + timedelta(seconds=since_s)
        return "times"

    def _identity(self, database: str) -> str:
        self._database = f" of database {int(database)}"
        return "database"

    def _measured(self, *clock: str) -> str:
        self.elapsed_s = seconds(*clock)
        return "times"

    def _count(self, label: str, total: str, rate: str | None) -> str | None:
        if not self.elapsed_s:
            return None
        self._check_rate(label, total, rate)
        return self.keep(_COUNTS[label], number(total), "totals")

    def _disk(self, container: str, total: str, rate: str | None) -> str | None:
        if not self.elapsed_s or container.upper() in self._disks:
            return None
        self._check_rate(f"{container.upper()} I/Os", total, rate)
        self._disks[container.upper()] = number(total)
        return "I/O"

    def _hit_rate(self, hit_pct: str) -> str | None:
        return self.keep("stated_hit_pct", int(hit_pct), "hit rate") if self.elapsed_s else None

    def _peak(
        self, label: str, size: str, unit: str | None, high: str, high_unit: str | None, pct: str
    ) -> str | None:
        name = _PARAMETERS.get(label, label.upper())
        if not self.elapsed_s or name in self._pools:
            return None
        room, peak = _scaled(size, unit), _scaled(high, high_unit)
        rounding = _scaled("1", high_unit) if high_unit else 0
        if abs(peak - room * int(pct) / 100) > room / 100 + rounding:
            self.warn(f"the high-water mark of {label} is not {pct}% of its size, as printed")
        kind = "bytes" if unit else "count"
        self._pools[name] = {"nucleus": 1, "name": name, "unit": kind, "size": room, "high": peak}
        return "high-water marks"

    def _check_rate(self, what: str, total: str, rate: str | None) -> None:
        """Warn if the rate does not fit the total, allowing for the rounding of rate and time."""
        if rate and abs(number(total) - number(rate) * self.elapsed_s) > (
            number(rate) + self.elapsed_s
        ):
            self.warn(
                f"{number(total):,} {what} in {self.elapsed_s:,} s are not "
                f"{number(rate):,} a second, as printed"
            )


def _scaled(amount: str, unit: str | None) -> int:
    return number(amount) << (_SHIFTS[unit[0]] if unit else 0)
