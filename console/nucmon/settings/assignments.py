"""Finds a parameter from the name that a user typed, and parses lines of NAME=VALUE."""

import re
from collections.abc import Iterable

from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name
from nucmon.formats.text import listed, quoted
from nucmon.settings.parameter import Parameter, Value
from nucmon.settings.values import parse_value

_NAME_AND_SIGN = re.compile(r"(?<![^\s,])([A-Za-z_][\w.-]*)\s*=")
_MOST_CANDIDATES = 6


class UnknownNameError(InputError):
    """No parameter has this name, or begins with it."""


def find_parameter(parameters: Iterable[Parameter], name: str) -> Parameter:
    """The parameter with this name, abbreviation or unique prefix, in any letter case."""
    typed = name.strip().upper()
    by_name = {parameter.name.upper(): parameter for parameter in parameters}
    if typed in by_name:
        return by_name[typed]
    begun = [parameter for full, parameter in by_name.items() if typed and full.startswith(typed)]
    abbreviated = [p for p in begun if p.abbreviation and typed.startswith(p.abbreviation.upper())]
    if len(candidates := abbreviated or begun) == 1:
        return candidates[0]
    if candidates:
        names = [parameter.name for parameter in sorted(candidates, key=lambda p: p.ignored)]
        if len(names) > _MOST_CANDIDATES:
            names[_MOST_CANDIDATES:] = ["others"]
        raise InputError(f"{name.strip()} is ambiguous: it could be {listed(names, 'or')}")
    shown = name if re.fullmatch(r"[\w.-]{1,40}", name) else quoted(name)
    nearest = nearest_name(typed, (parameter.name for parameter in by_name.values()))
    raise UnknownNameError(f"{shown} is unknown" + (f"; perhaps {nearest}" if nearest else ""))


def parse_assignments(
    parameters: Iterable[Parameter], line: str
) -> tuple[dict[str, Value], int | None]:
    """The values in `A=1 B=2` or `A=1,B=2`, and the nucleus if `NUCLEUS=n` is among them."""
    parameters = tuple(parameters)
    lead, *pairs = _NAME_AND_SIGN.split(line)
    if lead.strip().upper() not in ("", "ADARUN"):
        raise InputError(f"{quoted(lead.strip())} is no assignment; write NAME=VALUE")
    values: dict[str, Value] = {}
    nucleus = None
    for name, rest in zip(pairs[::2], pairs[1::2], strict=True):
        text = rest.strip().removesuffix(",")
        if name.upper() == "NUCLEUS":
            nucleus = parse_nucleus(text)
        else:
            parameter = find_parameter(parameters, name)
            values[parameter.name] = parse_value(parameter, text)
    if not values:
        raise InputError("nothing to change; write NAME=VALUE, such as LBP=64M NUCLEUS=2")
    return values, nucleus


def parse_nucleus(text: str) -> int:
    """Parse a nucleus's number. The source checks later whether that nucleus exists."""
    if not re.fullmatch(r"0*[1-9][0-9]{0,5}", text.strip()[:20]):
        raise InputError(f"{quoted(text)} is no nucleus; they are numbered from 1")
    return int(text)
