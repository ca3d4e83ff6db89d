"""Reads what one reply to DPARM, DSTAT, DRES, DTH or DUQ says."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nucmon.adabas.adarun import ADARUN
from nucmon.importing.importer import Line
from nucmon.importing.mainframe import POOL_PARAMETERS
from nucmon.settings.parameter import Unit, Value
from nucmon_plugins.adabas_importers.replies import DPARM, DRES, DSTAT, DTH, DUQ, Reply

_N = r"(\d{1,15})\b"
_CONTAINERS = {"A": "ASSO", "D": "DATA", "W": "WORK"}
_COUNTS = {
    "COMMANDS": "commands",
    "FMT-TRAN.": "formats_translated",
    "FMT-OVWR.": "formats_overwritten",
}
_BYTES_PER_UNIT = {"LFP": 1, "LI": 1, "LQ": 1, "LWP": 1, "NAB": 4096}  # the others vary by version


@dataclass(slots=True)
class Contents:
    """Each kind of reply fills its own fields."""

    reply: Reply
    settings: dict[str, Value] = field(default_factory=dict)
    counts: dict[tuple[str, str], int] = field(default_factory=dict)  # by row and column
    rows: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[Line] = field(default_factory=list)

    @property
    def understood(self) -> bool:
        return bool(self.settings or self.counts or self.rows)


def contents_of(reply: Reply) -> Contents:
    contents, read = Contents(reply), _READERS.get(reply.kind)
    contents.skipped = [line for line in reply.lines if not (read and read(line.text, contents))]
    return contents


def _parameters(text: str, contents: Contents) -> bool:
    found = {
        name: int(value) if value.isdecimal() and ADARUN[name].unit is not Unit.TEXT else value
        for name, value in re.findall(r"(\w+)=(\w{1,15})\b", text, re.ASCII)
        if name in ADARUN and _fits(name, value)
    }
    contents.settings |= found
    return bool(found)


def _fits(name: str, value: str) -> bool:
    parameter = ADARUN[name]
    if parameter.unit is Unit.CHOICE:
        return value in parameter.choices
    return parameter.unit is Unit.TEXT or value.isdecimal()


def _statistics(text: str, contents: Contents) -> bool:
    if found := re.match(r"(READ|WRITE) I/OS? (.*)", text):
        column = f"{found[1].lower()}s"
        pairs = re.findall(rf"\b([ADW])={_N}", found[2])
        counts = {(_CONTAINERS[letter], column): int(count) for letter, count in pairs}
    elif found := re.fullmatch(rf"THREAD(\d{{1,3}})={_N} C[A-Z]*", text):
        counts = {("thread", found[1]): int(found[2])}
    else:
        pairs = re.findall(rf"NR\. OF ([A-Z.-]+)={_N}", text)
        counts = {("system", _COUNTS[label]): int(n) for label, n in pairs if label in _COUNTS}
    contents.counts |= counts
    return bool(counts)


def _resources(text: str, contents: Contents) -> bool:
    found = re.match(rf"([A-Z]{{2,4}}) *-POOL +{_N}(?: +(?:{_N}|N/A))? *(.*)", text)
    if not found:
        return text.startswith("RESOURCE ")
    name, size = POOL_PARAMETERS.get(found[1], found[1]), int(found[2])
    used = int(found[3]) if found[3] else None
    contents.rows.append({"nucleus": 1, "name": name, "unit": "bytes", "size": size, "used": used})
    if name in _BYTES_PER_UNIT and size:
        contents.settings[name] = size // _BYTES_PER_UNIT[name]
    return not found[4]  # the layout of the columns after these is not known


def _threads(text: str, contents: Contents) -> bool:
    if found := re.fullmatch(rf"THN=(\d{{1,3}}),ST=(\w*) *,USE=(?:{_N})?", text):
        use = int(found[3]) if found[3] else None
        contents.rows.append({"thread": int(found[1]), "status": found[2], "use": use})
    return bool(found)


def _users(text: str, contents: Contents) -> bool:
    """Each user has three lines."""
    if found := re.fullmatch(r"USER=(\w+),JN=(\S*)", text):
        contents.rows.append({"user": found[1], "job": found[2] or None})
    elif contents.rows and (found := re.match(r",TID=([^(]*)\(", text)):
        contents.rows[-1].setdefault("terminal", found[1].strip())
    elif contents.rows and (found := re.fullmatch(rf"TY= ?(\w*),LA={_N} S", text)):
        contents.rows[-1].setdefault("type", found[1])
        contents.rows[-1].setdefault("idle_s", int(found[2]))
    return bool(found)


_READERS: dict[str, Callable[[str, Contents], bool]] = {
    DPARM: _parameters,
    DSTAT: _statistics,
    DRES: _resources,
    DTH: _threads,
    DUQ: _users,
}
