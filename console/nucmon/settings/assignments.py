"""Finds a parameter from the name that a user typed, and parses lines of NAME=VALUE."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name
from nucmon.formats.text import listed, quoted
from nucmon.settings.parameter import Parameter, Value
from nucmon.settings.values import IN_QUOTES, NAME_AND_SIGN, parse_value

# A quoted value or item of a list is matched too, so that no assignment is found inside it.
_NAME_OR_QUOTED = re.compile(
    rf"""{NAME_AND_SIGN}|(?<=[=,])\s*(?:{IN_QUOTES}|"(?:[^"]|"")*")(?![^\s,])"""
)
_MOST_CANDIDATES = 6


class UnknownNameError(InputError):
    """No parameter has this name, or begins with it."""


class ParameterNames:
    """Finds parameters by name, abbreviation or unique prefix, in any letter case."""

    def __init__(self, parameters: Iterable[Parameter]) -> None:
        self._by_name = {parameter.name.upper(): parameter for parameter in parameters}
        self._sorted = sorted(self._by_name)

    def candidates(self, name: str) -> list[Parameter]:
        """The parameters that the name could stand for. It is valid if there is exactly one."""
        typed = name.strip().upper()
        if typed in self._by_name:
            return [self._by_name[typed]]
        first, end = (bisect_left(self._sorted, edge) for edge in (typed, f"{typed}\uffff"))
        begun = [self._by_name[full] for full in self._sorted[first:end] if typed]
        abbreviated = [
            p for p in begun if p.abbreviation and typed.startswith(p.abbreviation.upper())
        ]
        return abbreviated or begun

    def find(self, name: str) -> Parameter:
        """The one parameter that the name stands for. The error says what was probably meant."""
        if len(candidates := self.candidates(name)) == 1:
            return candidates[0]
        if candidates:
            possible = {parameter.name for parameter in candidates}
            declared = (each for each in self._by_name.values() if each.name in possible)
            names = [parameter.name for parameter in sorted(declared, key=lambda p: p.ignored)]
            if len(names) > _MOST_CANDIDATES:
                names[_MOST_CANDIDATES:] = ["others"]
            raise InputError(f"{name.strip()} is ambiguous: it could be {listed(names, 'or')}")
        shown = name if re.fullmatch(r"[\w.-]{1,40}", name) else quoted(name)
        nearest = nearest_name(name.strip(), (each.name for each in self._by_name.values()))
        raise UnknownNameError(f"{shown} is unknown" + (f"; perhaps {nearest}" if nearest else ""))


def find_parameter(parameters: Iterable[Parameter], name: str) -> Parameter:
    """The parameter with this name, abbreviation or unique prefix, in any letter case."""
    return ParameterNames(parameters).find(name)


def parse_assignments(
    parameters: Iterable[Parameter], line: str
) -> tuple[dict[str, Value], int | None]:
    """The values in `A=1 B=2` or `A=1,B=2`, and the nucleus if `NUCLEUS=n` is among them."""
    names = ParameterNames(parameters)
    signs = [match for match in _NAME_OR_QUOTED.finditer(line) if match[1]]
    first, *ends = [*(sign.start() for sign in signs), len(line)]
    lead = line[:first]
    if lead.strip().upper() not in ("", "ADARUN"):
        raise InputError(f"{quoted(lead.strip())} is no assignment; write NAME=VALUE")
    values: dict[str, Value] = {}
    nucleus = None
    for sign, end in zip(signs, ends, strict=True):
        name, text = sign[1], line[sign.end() : end].strip().removesuffix(",")
        if name.upper() == "NUCLEUS":
            nucleus = parse_nucleus(text)
        else:
            parameter = names.find(name)
            values[parameter.name] = parse_value(parameter, text)
    if not values:
        raise InputError("nothing to change; write NAME=VALUE, such as LBP=64M NUCLEUS=2")
    return values, nucleus


def parse_nucleus(text: str) -> int:
    """Parse a nucleus's number. The source checks later whether that nucleus exists."""
    if not re.fullmatch(r"0*[1-9][0-9]{0,5}", text.strip()[:20]):
        raise InputError(f"{quoted(text)} is no nucleus; they are numbered from 1")
    return int(text)
