"""A table of measured runs: the settings and length of each, and the figures that it gave."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path

from nucmon.errors import InputError
from nucmon.experiments.validation.sheet import Sheet, SheetRow, read_sheet
from nucmon.formats.mistakes import located, nearest_name, unknown
from nucmon.formats.text import AtLeast, clean, quoted
from nucmon.live.scenario.model import MAX_COMMANDS, parse_run_length
from nucmon.metrics.catalog import FIGURES

VERSION = 1

PUBLISHED = Path(str(files("nucmon.experiments.validation"))) / "published.csv"

HIT_RATE = "hit_pct"
"""`hit_rate_pct` over the whole run, even where the other figures are of its last part."""

COST = "cpu_cost_pct"
GAIN = "throughput_gain_pct"
LOG_CHANNEL_CHANGE = "log_channel_change_pct"

CHANGES = {
    COST: "cpu_per_transaction_us",
    GAIN: "transactions_per_s",
    LOG_CHANNEL_CHANGE: "log_channel_busy_pct",
}
"""Each of these is a figure, in percent over that of the case in `against`."""

LOG_WRITES = "log_writes"
"""The count of writes to WORK and PLOG."""

LATCH_WAITS = "latch_waits"
"""The count of waits for the shared cache's latch."""

MEASURES = (
    *(name for name in FIGURES if name != "commands"),
    *(HIT_RATE, *CHANGES, LOG_WRITES, LATCH_WAITS),
)

_DESCRIBING = ("id", "study", "commands", "duration", "last_pct", "against", "settings")
_STEADY_COMMANDS, _STEADY_PCT = 650_000_000, 33.3  # for a row that gives no length


@dataclass(frozen=True, slots=True)
class MeasuredCase:
    """One measured run."""

    id: str
    study: str
    settings: tuple[tuple[str, str], ...]
    commands: int | None
    duration_s: float | None
    last_pct: float  # the figures cover this last part of the run
    against: str | None
    measured: Mapping[str, float]  # an AtLeast stands for "more than"
    place: str


@dataclass(frozen=True, slots=True)
class Cases:
    cases: Sequence[MeasuredCase]
    notes: Sequence[str]  # the `#` lines above the table, such as its credit
    warnings: Sequence[str]

    def chosen(self, patterns: Sequence[str]) -> list[MeasuredCase]:
        """Return the cases whose id or study matches a pattern, with their `against` cases."""
        ids = set() if patterns else {case.id for case in self.cases}
        for pattern in patterns:
            matching = {case.id for case in self.cases if _matches(case, pattern)}
            if not matching:
                studies = list(dict.fromkeys(case.study for case in self.cases if case.study))
                known = [*studies, *(case.id for case in self.cases)]
                hint = f"Give an id, or one of: {', '.join(studies or known)}"
                raise unknown("case or study", pattern, known, hint)
            ids |= matching
        ids |= {case.against for case in self.cases if case.against and case.id in ids}
        return [case for case in self.cases if case.id in ids]


def read_cases(path: Path = PUBLISHED) -> Cases:
    sheet = read_sheet(path, "settings", ("commands", "last_pct", *MEASURES))
    notes = _notes(path, sheet.preamble)
    if not any(heading in MEASURES for heading in sheet.headings):
        raise InputError(f"{path} has no column of measured figures, such as etr or itr")
    cases: dict[str, MeasuredCase] = {}
    for number, line in enumerate(sheet.lines, start=1):
        with located(line.place):
            case = _case(sheet, line, number, path.parent)
            if case.id in cases:
                raise InputError(f"the id {quoted(case.id)} is also at {cases[case.id].place}")
        cases[case.id] = case
    if not cases:
        raise InputError(f"{path} has no case under its headings")
    for case in cases.values():
        if case.against and case.against not in cases:
            raise InputError(f"{case.place}: against: {unknown('id', case.against, cases)}")
    strange = (h for h in sheet.headings if h and h not in (*_DESCRIBING, *MEASURES))
    return Cases(list(cases.values()), notes, [_left_out(path, heading) for heading in strange])


def _case(sheet: Sheet, line: SheetRow, number: int, folder: Path) -> MeasuredCase:
    cells = line.cells
    if "settings" not in cells:
        raise InputError("settings is empty; it needs at least a machine, such as machine=zec12")
    if "commands" in cells and "duration" in cells:
        raise InputError("give either commands or duration, not both")
    if "against" not in cells and (change := next(filter(cells.__contains__, CHANGES), None)):
        raise InputError(f"{change} needs the id of the case to compare with, under `against`")
    has_length = "commands" in cells or "duration" in cells
    commands = _within(sheet, line, "commands", 1, MAX_COMMANDS)
    last_pct = _within(sheet, line, "last_pct", 1, 100)
    with located("duration"):
        duration_s = parse_run_length(cells["duration"]) if "duration" in cells else None
    return MeasuredCase(
        id=clean(cells.get("id", str(number))),
        study=clean(cells.get("study", "")),
        settings=_settings(cells["settings"], folder),
        commands=round(commands) if commands else None if has_length else _STEADY_COMMANDS,
        duration_s=duration_s,
        last_pct=last_pct or (100 if has_length else _STEADY_PCT),
        against=cells.get("against"),
        measured={name: _measured(sheet, name, cells[name]) for name in cells if name in MEASURES},
        place=line.place,
    )


def _within(sheet: Sheet, line: SheetRow, heading: str, lowest: int, highest: int) -> float | None:
    if (text := line.cells.get(heading)) is None:
        return None
    if not lowest <= (number := sheet.number(heading, text)) <= highest:
        raise InputError(f"{heading}: {text} is out of range; it takes {lowest} to {highest}")
    return number


def _measured(sheet: Sheet, heading: str, text: str) -> float:
    number = sheet.number(heading, text)
    if text.startswith("<") or (number < 0 and heading not in CHANGES):
        raise InputError(f"{heading}: {quoted(text)} is no measurement; give a number, or >NUMBER")
    return AtLeast(number) if text.startswith(">") else number


def _settings(text: str, folder: Path) -> tuple[tuple[str, str], ...]:
    """Parse settings separated by blanks. A profile's path is relative to the table's folder."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise InputError("settings: a quotation mark is not closed") from None
    pairs = []
    for word in words:
        name, sign, value = word.rstrip(",;").partition("=")
        if not sign or not name:
            raise InputError(f"settings: write NAME=VALUE, such as LBP=64M, not {quoted(word)}")
        is_path = value.lower().endswith(".toml") and not value.startswith("~")
        pairs.append((name, str(folder / value) if is_path else value))
    return tuple(pairs)


def _notes(path: Path, preamble: Sequence[str]) -> list[str]:
    notes = []
    for text in preamble:
        note = clean(text).strip('"').rstrip(',; "')
        if version := re.search(r"nucmon cases, version ([0-9]{1,9})", note):
            if int(version[1]) != VERSION:
                raise InputError(
                    f"{path} is of version {version[1]}, and this nucmon reads version {VERSION}"
                )
        elif note.startswith("#"):
            notes.append(note.lstrip("# "))
    return notes


def _left_out(path: Path, heading: str) -> str:
    nearest = nearest_name(heading, (*_DESCRIBING, *MEASURES))
    hint = f"; perhaps {nearest}" if nearest else ""
    return f"{path}: the column {quoted(heading)} is no figure, and is left out{hint}"


def _matches(case: MeasuredCase, pattern: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in (case.id, case.study))


Case = MeasuredCase  # the released name
