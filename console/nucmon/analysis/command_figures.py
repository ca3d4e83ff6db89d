"""Computes the figures of one type of command, of one file, or of both together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from nucmon.metrics.catalog import FIGURES, Figure
from nucmon.metrics.figures import TIME_SHARES, Figures, percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row

CODES = ("OP", "CL", "ET", "BT", "RI", "L1", "L3", "L4", "L6", "L9", "S1", "A1", "N1", "E1")

WORST_PERCENTILES = {"worst_p50_us": "p50_ns", "worst_p99_us": "p99_ns"}
"""A sample has these percentiles for each command and file, but no histogram to add up.

The highest of them is never below the percentile of all those commands together.
"""

_WAITS = {name: counter for name, counter in TIME_SHARES.items() if name.startswith("wait_")}

COMMAND_FIGURES: Mapping[str, Figure] = {
    **{n: FIGURES[n] for n in ("commands", "etr", "response_mean_us", "active_commands", *_WAITS)},
    **{name: Figure(name, name, "microseconds", "", "lower") for name in WORST_PERCENTILES},
}

_NAME = re.compile(
    r"""(?:command\.(?P<code>\w+)\.)?(?:file\.(?P<file>\w+|"[^"]+"|'[^']+')\.)?"""
    r"(?P<figure>[\w.]+)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class CommandFigure:
    """A name such as `command.ET.etr`, `file.stock.commands` or `command.A1.file.stock.etr`."""

    code: str  # empty for any command
    file: str  # empty for any file
    figure: str

    @classmethod
    def read(cls, name: str) -> Self | None:
        """Returns None if the name has another form. Its parts are not checked."""
        match = _NAME.fullmatch(name)
        if not match or not (match["code"] or match["file"]):
            return None
        file = match["file"] or ""
        unquoted = file[1:-1] if file.startswith(("'", '"')) else file
        return cls((match["code"] or "").upper(), unquoted, match["figure"].lower())

    def __str__(self) -> str:
        quote = "" if re.fullmatch(r"\w*", self.file, re.ASCII) else "\"'"['"' in self.file]
        command = f"command.{self.code}." if self.code else ""
        return command + (f"file.{quote}{self.file}{quote}." if self.file else "") + self.figure

    def lacks_file(self, interval: Interval) -> bool:
        """Whether the database has no such file, so that a count of 0 would mislead."""
        return bool(self.file) and self.file.lower() not in map(str.lower, file_names(interval))

    def value(self, interval: Interval) -> float | None:
        """A percentile is right only for an interval between neighbouring samples."""
        if self.lacks_file(interval) or "commands" not in interval.after.tables:
            return None
        ended = self._rows(interval, "commands")
        if column := WORST_PERCENTILES.get(self.figure):
            times_ns = (row[column] for row in ended if row.get(column) is not None)
            return ratio(max(times_ns, default=None), 1000)
        commands, times = _total(ended, "commands"), self._rows(interval, "command_times")
        active_us = _total(times, "active_us") if "command_times" in interval.after.tables else None
        figures: Figures = {
            "commands": commands,
            "etr": interval.rate(commands),
            "response_mean_us": ratio(_total(ended, "response_us"), commands),
            "active_commands": ratio(active_us, interval.seconds * 1e6),
            **{name: percent(_total(times, wait), active_us) for name, wait in _WAITS.items()},
        }
        return figures[self.figure]

    def _rows(self, interval: Interval, table: str) -> list[Row]:
        return [
            row
            for row in interval.rows(table)
            if self.code in ("", row.get("command"))
            if self.file.lower() in ("", str(row.get("file")).lower())
        ]


def file_names(interval: Interval) -> list[str]:
    rows = (*interval.rows("files"), *interval.rows("commands"))
    return list(dict.fromkeys(row["file"] for row in rows if row.get("file")))


def _total(rows: Sequence[Row], column: str) -> int | None:
    amounts = [row.get(column) for row in rows]
    return None if None in amounts else sum(filter(None, amounts))
