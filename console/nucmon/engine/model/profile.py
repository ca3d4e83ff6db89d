"""Reads machine and database profiles: TOML files, each of which may be based on another."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from nucmon import _engine
from nucmon.errors import InputError
from nucmon.formats.mistakes import located, unknown
from nucmon.formats.text import clean
from nucmon.formats.toml import TomlTable, read_toml

VERSION = 1

Kind = Literal["machine", "database"]
KINDS: tuple[Kind, ...] = ("machine", "database")

_CONSOLE_KEYS = {
    "machine": ("version", "title", "based_on", "deck", "settings", "processor_cpw"),
    "database": ("version", "title", "based_on"),
}
"""The keys that the console reads. The engine reads and checks all the others."""


@dataclass(frozen=True, slots=True)
class Layer:
    """One file of a profile."""

    path: Path
    top: TomlTable


@dataclass(frozen=True, slots=True)
class Profile:
    """A file and those that it is based on."""

    name: str  # a built-in one's, or an absolute path
    title: str
    layers: tuple[Layer, ...]  # its own file first
    tables: Mapping[str, Any]  # merged, and accepted by the engine

    def giving(self, key: str) -> TomlTable:
        """The nearest file that has this top-level key, or else its own."""
        tops = [layer.top for layer in self.layers]
        return next((top for top in tops if key in top.values), tops[0])


def built_in_profiles(kind: Kind) -> dict[str, Path]:
    folder = Path(str(files("nucmon.engine.model"))) / "profiles" / f"{kind}s"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_profile(kind: Kind, reference: str) -> Profile:
    """Load a profile by built-in name or by path. An error names the file and the line."""
    name = resolve(kind, reference, Path())
    layers = _layers(kind, name)
    tables: dict[str, Any] = {}
    for layer in reversed(layers):
        own = {
            key: value for key, value in layer.top.values.items() if key not in _CONSOLE_KEYS[kind]
        }
        tables = _merged(tables, own)
    try:
        _engine.check_profile(kind, json.dumps(_plain(tables)))
    except InputError as error:
        keys = re.findall(r"[^.\[\]]+", str(error).partition(": ")[0])
        raise InputError(f"{_place(layers, keys)}: {error}") from None
    title = layers[0].top.get("title", str) or layers[0].path.stem
    return Profile(name, clean(title), layers, tables)


def resolve(kind: Kind, reference: str, folder: Path) -> str:
    """A built-in profile's name, or the absolute path of a file named from `folder`."""
    built_in = built_in_profiles(kind)
    if reference.lower() in built_in:
        return reference.lower()
    try:
        path = (folder / Path(reference).expanduser()).resolve()
        if path.exists() or not re.fullmatch(r"[\w-]*", reference):
            return str(path)  # reading it will say what is wrong
    except (OSError, ValueError, RuntimeError):
        pass
    names = ["host", *built_in] if kind == "machine" else list(built_in)
    raise unknown(kind, reference, names, f"Give a profile's path, or one of: {', '.join(names)}")


def _layers(kind: Kind, name: str) -> tuple[Layer, ...]:
    layers: list[Layer] = []
    while True:
        path = built_in_profiles(kind).get(name, Path(name))
        if any(layer.path == path for layer in layers):
            circle = " -> ".join(each.name for each in (*(layer.path for layer in layers), path))
            raise layers[-1].top.refuse("based_on", f"based_on goes round in a circle: {circle}")
        if layers and not path.exists():
            raise layers[-1].top.refuse("based_on", f"there is no {kind} profile {path}")
        top = read_toml(path, f"{kind} profile", VERSION)
        if not top.values:
            raise InputError(f"{path} is empty. `nucmon profile` prints a profile to start from")
        layers.append(Layer(path, top))
        if (base := top.get("based_on", str)) is None:
            return tuple(layers)
        with located(top.place("based_on")):
            if base == "host":
                raise InputError("host is measured, so it has no profile to build on")
            name = resolve(kind, base, path.parent)


def _merged(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged


def _plain(tables: Mapping[str, Any]) -> Any:
    """Turn dates, nan and inf, which JSON lacks, into text that the engine refuses by key."""
    return json.loads(json.dumps(tables, default=str), parse_constant=str)


def _place(layers: tuple[Layer, ...], keys: list[str]) -> str:
    """The file and line of a dotted key, in the nearest layer that has most of its parts."""
    return max((_deepest_match(layer.top, keys) for layer in layers), key=lambda reach: reach[0])[1]


def _deepest_match(section: TomlTable, keys: list[str]) -> tuple[int, str]:
    if not keys or keys[0] not in section.values:
        return 0, section.place()
    if not isinstance(section.values[keys[0]], dict):
        return 1, section.place(keys[0])
    depth, place = _deepest_match(section.section(keys[0]), keys[1:])
    return depth + 1, place
