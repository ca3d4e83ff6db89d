"""Reads the TOML files that people write, and says on which line a mistake is."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.mistakes import located, unknown
from nucmon.formats.quantities import parse_duration

MAX_BYTES = 1 << 20

_MAX_SHOWN = 100
_MAX_DEPTH = 32
_T = TypeVar("_T")
_Keys = tuple[str | int, ...]
_KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table"}
_LONG_KEY = re.compile(
    rf"""(?<![\w-])(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{_MAX_DEPTH}}}"""
)
_HEADER = re.compile(r"(\[\[?)([^\]]+)\]")
_ASSIGNMENT = re.compile(r"([^=#]+)=")


@dataclass(frozen=True, slots=True)
class TomlTable:
    """One table of a TOML file. Every error that it raises names the file and the line."""

    values: Mapping[str, Any]
    _path: Path
    _lines: Mapping[_Keys, int]
    _keys: _Keys = ()

    def place(self, key: str = "") -> str:
        """`file:line` of the key, or of the nearest table around it if the key is absent."""
        keys = (*self._keys, key)
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return f"{self._path}:{self._lines[keys]}" if keys else str(self._path)

    def refuse(self, key: str, message: str) -> InputError:
        return InputError(f"{self.place(key)}: {message}")

    def allow(self, *keys: str) -> None:
        """Refuse every key but these, so that a misspelt key is not silently ignored."""
        for key in self.values:
            if key not in keys:
                raise self.refuse(key, str(unknown("key", key, keys)))

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value = self.values.get(key)
        if value is None or type(value) is kind:
            return value
        raise self.refuse(key, f"{key} must be {_KINDS[kind]}")

    def need(self, key: str, kind: type[_T]) -> _T:
        if (value := self.get(key, kind)) is None:
            raise self.refuse(key, f"{key} is missing")
        return value

    def number(self, key: str) -> float | None:
        value = self.values.get(key)
        if value is None or (type(value) in (int, float) and math.isfinite(value)):
            return value
        raise self.refuse(key, f"{key} must be a number, without quotes")

    def parsed(self, key: str, parse: Callable[[str], _T]) -> _T | None:
        """The value as `parse` reads it, whether or not it is in quotes."""
        if key not in self.values:
            return None
        with located(f"{self.place(key)}: {key}"):
            return parse(str(self.values[key]))

    def seconds(self, key: str) -> float | None:
        """A duration such as "90s", or a bare number of seconds."""
        return self.parsed(key, parse_duration)

    def section(self, key: str) -> "TomlTable":
        """A `[key]` table, empty if there is none."""
        return TomlTable(self.get(key, dict) or {}, self._path, self._lines, (*self._keys, key))

    def sections(self, key: str) -> list["TomlTable"]:
        """Each `[[key]]` table."""
        tables = self.values.get(key, [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise self.refuse(key, f"write each {key} under its own [[{key}]] heading")
        return [
            TomlTable(table, self._path, self._lines, (*self._keys, key, index))
            for index, table in enumerate(tables)
        ]

    def leaves(self) -> Iterator[tuple[str, Any, str]]:
        """Yield the dotted name, value and place of each value, through all nested tables."""
        for key, value in self.values.items():
            if isinstance(value, dict):
                for name, leaf, place in self.section(key).leaves():
                    yield f"{key}.{name}", leaf, place
            else:
                yield key, value, self.place(key)


def read_toml(path: Path, what: str, version: int) -> TomlTable:
    """Read a file's top table. `what` names it in errors, and `version` is the newest known."""
    text = "\n".join(read_lines(path, what, MAX_BYTES)).replace("\N{NO-BREAK SPACE}", " ")
    if key := _LONG_KEY.search(text):  # tomllib's cost is quadratic in a key's parts
        line = text.count("\n", 0, key.start()) + 1
        raise InputError(f"{path}:{line}: a key can have {_MAX_DEPTH} parts at most")
    try:
        top = TomlTable(tomllib.loads(text), path, _lines(text))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a valid TOML {what}: {_explain_syntax_error(error, text)}"
        ) from None
    for name, value in top.values.items():
        if problem := _beyond_limits(value):
            raise top.refuse(name, problem)
    found = top.get("version", int)
    if found is not None and not 1 <= found <= version:
        raise top.refuse(
            "version",
            f"this {what} is of version {found}, and this nucmon reads version {version}. "
            "Upgrade nucmon, or correct the number.",
        )
    return top


def _beyond_limits(value: object, depth: int = 0) -> str | None:
    """Describe a number or a nesting that tomllib accepts but that is too large to print."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a number here is too large"
    if depth > _MAX_DEPTH:
        return f"tables and lists can be nested {_MAX_DEPTH} deep at most"
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, (_beyond_limits(part, depth + 1) for part in parts)), None)


def _explain_syntax_error(error: Exception, text: str) -> str:
    """tomllib's message, the line that it is about, and a hint if quotes were forgotten."""
    place = re.search(r"at line (\d+)", str(error))
    if place is None and "at end of document" not in str(error):
        return str(error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()[:_MAX_SHOWN]
    unquoted = re.fullmatch(r"([^=]+)=\s*([^\"'\[{#]*[A-Za-z][^\"#]*)", line)
    hint = unquoted and f'Text, sizes and times go in quotes: {unquoted[1]}= "{unquoted[2]}"'
    return "\n".join(filter(None, (str(error), f"  {line}", hint)))


def _lines(text: str) -> dict[_Keys, int]:
    """The line of each heading and key, which tomllib does not keep."""
    lines: dict[_Keys, int] = {}
    table: _Keys = ()
    repeats: Counter[_Keys] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        line = line.lstrip()[:_MAX_SHOWN]  # keys are short, so the rest need not be searched
        if header := _HEADER.match(line):
            table = _key_parts(header[2])
            lines.setdefault(table, number)
            if header[1] == "[[":
                repeats[table] += 1
                table = (*table, repeats[table] - 1)
                lines[table] = number
        elif assignment := _ASSIGNMENT.match(line):
            lines.setdefault((*table, *_key_parts(assignment[1])), number)
    return lines


def _key_parts(dotted: str) -> _Keys:
    return tuple(part.strip("\"'") for part in re.findall(r"\"[^\"]*\"|'[^']*'|[\w-]+", dotted))


Section = TomlTable  # the released name
