"""The parameters that one file gives, each with its line, and the mistakes in how it is written."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.linux.catalog import PARAMETERS, is_secret, own_name
from nucmon.adabas.linux.printing import Message, without_secret
from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name
from nucmon.formats.quantities import read_size
from nucmon.formats.text import quoted
from nucmon.settings.finding import Level, SettingFinding
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import parse_value

MOST_KEPT = 500
"""The most findings, messages or skipped lines that are kept of one file or one start."""

_NUMBER = re.compile(r"[0-9]{1,15}[KMG]?")
_SWITCHED_ON = ("", "<SET>")


@dataclass(slots=True)
class NucleusSettings:
    """A parameter that the file lacks is unknown, because Linux's defaults are not declared."""

    kind: Literal["adanuc.log", "DBnnn.INI"]
    first_line: int
    last_line: int
    dbid: int | None = None
    started: datetime | None = None  # of the nucleus; only a log has it
    values: dict[str, Value] = field(default_factory=dict)  # with sizes in bytes
    lines: dict[str, int] = field(default_factory=dict)
    findings: list[SettingFinding] = field(default_factory=list)
    messages: list[tuple[int, Message]] = field(default_factory=list)  # a log's other messages
    skipped: list[tuple[int, str]] = field(default_factory=list)

    def assign(self, name: str, text: str, line: int) -> None:
        """Keep a parameter's value, or note why it cannot be kept."""
        name = own_name(name)
        if is_secret(name):
            return
        if not text and _is_switch(name.removeprefix("NO")) and name.startswith("NO"):
            name, text = name.removeprefix("NO"), "NO"
        if name not in PARAMETERS:
            self._unknown(name, line)
            return
        try:
            value = _value(PARAMETERS[name], text)
        except InputError as error:
            self.note("error", name, str(error), line)
            return
        if self.values.get(name, value) != value:
            message = f"{name} is also on line {self.lines[name]}; nucmon takes the last one"
            self.note("warning", name, message, line)
        self.values[name], self.lines[name] = value, line

    def distrust(self, line: int, why: str) -> None:
        """Forget a number that ends this line, because digits or a suffix may be missing."""
        for name in [name for name, at in self.lines.items() if at == line]:
            if isinstance(self.values[name], int):
                del self.values[name], self.lines[name]
                self.note("warning", name, f"{name} is not trusted, because {why}", line)

    def note(self, level: Level, name: str, message: str, line: int) -> None:
        if len(self.findings) < MOST_KEPT:
            self.findings.append(SettingFinding(level, name, message, line))
        elif len(self.findings) == MOST_KEPT:
            message = f"the findings after the first {MOST_KEPT} are left out"
            self.findings.append(SettingFinding("error", name, message, line))

    def skip(self, line: int, text: str) -> None:
        if len(self.skipped) < MOST_KEPT:
            self.skipped.append((line, without_secret(text)))

    def _unknown(self, name: str, line: int) -> None:
        if len(self.findings) > MOST_KEPT:
            return
        if self.kind == "adanuc.log":  # the nucleus took it, so it is no mistake
            self.note("info", name, f"nucmon does not know {name}, and leaves it out", line)
        elif name in ADARUN:
            self.note("warning", name, f"{name} is a parameter of Adabas for mainframes", line)
        else:
            nearest = nearest_name(name, PARAMETERS)
            self.note(
                "warning", name, f"{name} is unknown" + f"; perhaps {nearest}" * bool(nearest), line
            )


def _is_switch(name: str) -> bool:
    return name in PARAMETERS and PARAMETERS[name].unit is Unit.CHOICE


def _value(parameter: Parameter, text: str) -> Value:
    upper = text.upper()
    if parameter.unit is Unit.TEXT:
        return text if parameter.name.startswith("SSL") else upper  # the former are paths
    if parameter.unit is Unit.CHOICE:
        return parse_value(parameter, "YES" if upper in _SWITCHED_ON else upper)
    if not _NUMBER.fullmatch(upper):
        problem = f"{quoted(text)} is no number" if text else "it needs a value"
        suffix = ", with K, M or G if need be" * (parameter.unit is Unit.BYTES)
        raise InputError(f"{parameter.name}: {problem}; write it in digits{suffix}")
    return parse_value(parameter, str(read_size(upper)))
