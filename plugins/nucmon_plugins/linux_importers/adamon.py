"""Imports the frames and the closing summary of adamon. Each run of it is one report."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from nucmon.adabas.linux import areas
from nucmon.adabas.linux.areas import pool_row
from nucmon.adabas.linux.printing import date_in, message_in
from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Listing
from nucmon.importing.reading import CLOCK, NUMBER, number, seconds
from nucmon.metrics.schema import Sample
from nucmon_plugins.linux_importers.output import (
    CUT,
    Heading,
    Notes,
    Printed,
    Tables,
    described,
    known,
    mentions,
    printed_lines,
)
from nucmon_plugins.linux_importers.spool import Place, Spool, streamed

_WORDS = ("adamon-i-", "summary (measurement", "highwater", "|||", "throwbacks :", "wp1 ")
_MOST_UNKNOWN_LINES = 200  # in a row, after which the output is taken to have ended
_AREAS = {
    "users": areas.USERS,
    "threads": areas.THREADS,
    "lp": areas.PROTECTION,
    "wp1 limit": areas.PROTECTION,
    "wp1 flush": areas.WORK_FLUSH,
    "write limit": areas.WRITE_LIMIT,
    "work pool": areas.WORK_POOL,
    "asso": areas.ASSO,
    "data": areas.DATA,
    "plog": areas.PLOG,
}
_CONTAINERS = ("ASSO", "DATA", "WORK", "TEMP", "PLOG")
_COUNTS = {"commands": "commands", "throwbacks": "throwbacks"}
_SHIFTS = {"k": 10, "m": 20, "g": 30, "t": 40}
_FILLED = {
    "system": "commands flushes throwbacks ios stated_hit_pct users uptime_ms",
    "pools": "unit size used high",
    "disks": "ios",
}

_LABEL = rf"({'|'.join(_AREAS)})(?:\(\d{{1,9}}\))?"
_SIZE = rf"{NUMBER} ?([kmgt]b?)?"
_CUT = re.escape(CUT)
_TITLE = re.compile(r"highwaters?")
_SCALE = re.compile(r"0 25 50 75 100%.*")
_LEVEL = re.compile(rf"{_LABEL} {_SIZE}(?:[ |]*|[ |]+(?:{_SIZE}|{_CUT}))")
_FRAME_HITS = re.compile(r"bp hit rate (100|\d\d?)[ |]*")
_SUMMARY = re.compile(rf"summary \(measurement time: ?{CLOCK}\)")
_COLUMNS = re.compile(r"totals ratio per sec|size highwater ratio")
_TOTAL = re.compile(
    rf"({'|'.join(_COUNTS)}|(?:{'|'.join(_CONTAINERS).lower()}) i/os) ?: ?"
    rf"(?:{_CUT}|{NUMBER}(?: ({_CUT}|[\d,.']{{0,14}}\d))?)"
)
_FLUSHES = re.compile(rf"buffer flushe?s ?: ?{NUMBER}")
_HITS = re.compile(r"buffer hit ?: ?(100|\d\d?) ?%")
_PEAK = re.compile(rf"{_LABEL} ?: ?{_SIZE} {_SIZE} (\d{{1,3}}) ?%")
# Without a heading, only these lines are surely adamon's.
_SURE_LEVEL = re.compile(r"[^|]*\|.*|wp1 flush .*")
_SURE_TOTAL = re.compile(r"commands ?: ?\d+ \d+")


def read(listing: Listing) -> Iterator[Imported]:
    if not mentions(listing, *_WORDS):
        return
    unusable = None
    for run in _runs(listing):
        if run.has_figures:
            yield run.imported()
        else:
            unusable = unusable or run
    if unusable:
        raise InputError(
            f"line {unusable.notes.first_line}: this output of adamon has no closing summary with "
            "a measurement time, and no frame of DISPLAY=HIGH_WATER. Let adamon end by itself, as "
            "it does with LOOPS"
        )


def _runs(listing: Listing) -> Iterator["_Run"]:
    spool, run, unknown = Spool(), None, 0
    for printed in printed_lines(listing):
        message = message_in(printed.texts[0])
        own = message.id if message and message.program == "ADAMON" else ""
        starts = message is not None and message.id == "STARTED"
        if run and (starts or unknown > _MOST_UNKNOWN_LINES or run.is_over_at(printed)):
            yield run
            run = None
        if run is None:
            if own != "STARTED" and not _is_surely_own(printed):
                continue
            run = _Run(spool, printed.line.number)
        part: str | None = "times"
        if own == "STARTED":
            run.heading.started = date_in(printed.texts[0])
        elif own == "TERMINATED":
            run.heading.ended = date_in(printed.texts[0])
        else:
            part = run.read(printed)
        run.notes.add(printed, part)
        unknown = 0 if part else unknown + 1
        if own == "TERMINATED":
            yield run
            run = None
    if run:
        yield run


def _is_surely_own(printed: Printed) -> bool:
    if any(map(printed.match, (_SUMMARY, _TITLE, _SURE_TOTAL, _PEAK))):
        return True
    return bool(printed.match(_SURE_LEVEL) and printed.match(_LEVEL))


class _Run:
    """One run of adamon, or a pasted part of one."""

    def __init__(self, spool: Spool, first_line: int) -> None:
        self.notes = Notes(first_line, first_line)
        self.heading = Heading()
        self._spool = spool
        self._frames: list[Place] = []
        self._levels: dict[str, dict[str, Any]] = {}  # of the frame that is being read
        self._frame_hit_pct: int | None = None
        self._framed = self._summarised = False
        self._elapsed_s = 0
        self._totals: dict[str, int] = {}  # by column of `system`, or by container
        self._hit_pct: int | None = None
        self._peaks: dict[str, dict[str, Any]] = {}
        self._sizes: dict[str, int] = {}

    @property
    def has_figures(self) -> bool:
        return bool(self._elapsed_s or self._peaks or self._frames or self._levels)

    def is_over_at(self, printed: Printed) -> bool:
        """The summary is the last thing that a run prints."""
        return self._summarised and bool(printed.match(_SUMMARY) or printed.match(_TITLE))

    def read(self, printed: Printed) -> str | None:
        """Take a line, and return its part of the report, or None if it is not understood."""
        line = printed.line.number
        if self.heading.read(printed.texts[-1]):
            return "database"
        if not self._summarised and self._read_frame(printed):
            self._framed = True
            return "frames"
        if match := printed.match(_SUMMARY):
            self._summarised, self._elapsed_s = True, seconds(*match.groups())
            return "times"
        if match := printed.match(_PEAK):
            return self._peak(line, *match.groups())
        if match := printed.match(_TOTAL):
            return self._total(line, *match.groups())
        if not self._summarised:
            return None
        if match := printed.match(_FLUSHES):
            self._totals.setdefault("flushes", number(match[1]))
        elif match := printed.match(_HITS):
            self._hit_pct = int(match[1])
        return "totals" if match or printed.match(_COLUMNS) else None

    def imported(self) -> Imported:
        self._end_frame()
        count, notes, heading = max(len(self._frames), 1), self.notes, self.heading
        elapsed_s = self._elapsed_s or self._time_of_frames()
        started = heading.started
        if not started and heading.ended and heading.ended.year > 1900:
            started = heading.ended - timedelta(seconds=elapsed_s)
        if count > 1 and self._totals:
            notes.parts["mean rates for each frame"] = None
        samples = (self._sample(n, count, elapsed_s, started) for n in range(1, count + 1))
        return Imported(
            described("adamon " + ("frames" if self._frames else "summary"), heading.dbid, _FILLED),
            streamed(samples, count),
            notes.first_line,
            notes.last_line,
            started,
            self._sizes,
            list(notes.parts),
            notes.skipped,
            notes.warnings,
            dbid=heading.dbid,
        )

    def _read_frame(self, printed: Printed) -> bool:
        if printed.match(_TITLE) or printed.match(_SCALE):
            self._end_frame()
        elif not (self._framed or printed.match(_SURE_LEVEL)):
            return False
        elif match := printed.match(_FRAME_HITS):
            self._frame_hit_pct = int(match[1])
        elif match := printed.match(_LEVEL):
            label, used, used_unit, size, unit = match.groups()
            if _AREAS[label].name in self._levels:
                self._end_frame()
            row = self._pool(label, size, unit or used_unit, used=_scaled(used, used_unit))
            self._levels[row["name"]] = row
        else:
            return False
        return True

    def _end_frame(self) -> None:
        if self._levels:
            system = known({"stated_hit_pct": self._frame_hit_pct})
            tables = {"system": [system], "pools": list(self._levels.values())}
            self._frames.append(self._spool.put(tables))
        self._levels, self._frame_hit_pct = {}, None

    def _total(self, line: int, label: str, total: str | None, rate: str | None) -> str | None:
        if not self._summarised and label == "commands" and total and rate and rate != CUT:
            # In a pasted part, a total and its rate tell the measurement time if only one fits.
            elapsed_s = number(total) // max(number(rate), 1)
            if 0 < elapsed_s < number(rate):
                self._summarised, self._elapsed_s = True, elapsed_s
        name = _COUNTS.get(label) or label.split()[0].upper()
        if not self._elapsed_s or not total or name in self._totals:
            return None
        if not rate:
            self.notes.warn(
                line, "this total is not trusted, because it is cut off before its rate"
            )
            return None
        amount = self._totals[name] = number(total)
        # Both the rate and the time are rounded.
        if rate != CUT and abs(amount - number(rate) * self._elapsed_s) > (
            number(rate) + self._elapsed_s
        ):
            what = label if label in _COUNTS else f"{name} I/Os"
            self.notes.warn(
                line,
                f"{amount:,} {what} in {self._elapsed_s:,} s are not {number(rate):,} a second, "
                "as printed",
            )
        return "totals" if label in _COUNTS else "I/O"

    def _peak(
        self, line: int, label: str, size: str, unit: str, high: str, high_unit: str, pct: str
    ) -> str | None:
        if _AREAS[label].name in self._peaks:
            return None
        self._summarised = True
        row = self._pool(label, size, unit, high=_scaled(high, high_unit))
        self._peaks[row["name"]] = row
        room, rounding = _scaled(size, unit), _scaled("1", high_unit) if high_unit else 0
        # What adamon's ratio means for ASSO and DATA is not known.
        odd = abs(row["high"] - room * int(pct) / 100) > room / 100 + rounding
        if odd and label not in ("asso", "data"):
            self.notes.warn(line, f"the high-water mark of {label} is not {pct}% of its size")
        return "high-water marks"

    def _pool(self, label: str, size: str | None, unit: str | None, **use: int) -> dict[str, Any]:
        area, room = _AREAS[label], _scaled(size, unit) if size else None
        if room and area in (areas.USERS, areas.THREADS):
            self._sizes[area.name] = room
        return known(pool_row(area, unit="bytes" if unit else "count", size=room, **use))

    def _time_of_frames(self) -> int:
        """The length of a run that has no summary to tell it."""
        started, ended, count = self.heading.started, self.heading.ended, len(self._frames)
        if count < 2:
            return 0
        if started and ended and ended > started:
            return int((ended - started).total_seconds())
        text = "nothing tells the frames' times, so they are shown one second apart"
        self.notes.warn(self.notes.first_line, text)
        return count

    def _sample(self, nth: int, count: int, elapsed_s: int, started: datetime | None) -> Sample:
        """adamon counts over its whole run, so every frame gets an equal part of each total."""
        frame: Tables = self._spool.get(self._frames[nth - 1]) if self._frames else {}
        levels = {row["name"]: row for row in frame.get("pools", ())}
        pools = [levels.get(name, {}) | self._peaks.get(name, {}) for name in levels | self._peaks]
        totals = {name: total * nth // count for name, total in self._totals.items()}
        ios = {name: totals.pop(name) for name in _CONTAINERS if name in totals}
        t, uptime_ms = elapsed_s * nth / count, self.heading.uptime_ms(started)
        # The last sample stands for the whole run, so it prefers the summary's hit rate.
        framed_pct = frame.get("system", [{}])[0].get("stated_hit_pct")
        hit_pcts = (self._hit_pct, framed_pct) if nth == count else (framed_pct, self._hit_pct)
        system = known(
            {
                **totals,
                "ios": sum(ios.values()) if len(ios) == len(_CONTAINERS) else None,
                "stated_hit_pct": next((pct for pct in hit_pcts if pct is not None), None),
                "users": levels.get(areas.USERS.name, {}).get("used"),
                "uptime_ms": uptime_ms and uptime_ms + int(t * 1000),
            }
        )
        disks = [{"container": name, "volume": name, "ios": n} for name, n in ios.items()]
        return Sample(t, {"system": [system] if system else [], "pools": pools, "disks": disks})


def _scaled(amount: str, unit: str | None) -> int:
    return min(number(amount) << (_SHIFTS[unit[0]] if unit else 0), 1 << 62)
