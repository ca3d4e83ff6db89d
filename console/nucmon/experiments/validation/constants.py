"""Finds the constants of profiles that were set from measured runs, by the note beside each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nucmon.engine.model.profile import KINDS, Kind, load_profile
from nucmon.formats.decoding import read_lines
from nucmon.formats.toml import MAX_BYTES

ORIGINS = {
    "fitted": "fitted",
    "solved": "solved from one run",
    "adjusted": "adjusted by hand",
}
"""The words that begin such a note, and what each means. zec12.toml explains them."""

_HEADING = re.compile(r"\[(.+)\]")
_NOTED = re.compile(
    rf"(?P<name>\S+) = (?P<value>[\d._]+|true|false) +# (?P<origin>{'|'.join(ORIGINS)})\b"
    r"(?: within (?P<least>[\d.]+) to (?P<most>[\d.]*\d))?"
)


@dataclass(frozen=True, slots=True)
class Constant:
    kind: Kind
    path: Path
    line: int  # from 0
    key: str  # dotted, such as io.read_us
    value: str
    origin: str
    bounds: tuple[float, float] | None  # what the hardware could have


def constants_of(kind: Kind, name: str) -> Iterator[Constant]:
    """Those that a profile gives or inherits."""
    overridden: set[str] = set()
    for layer in load_profile(kind, name).layers:
        table = ""
        for number, line in enumerate(read_lines(layer.path, f"{kind} profile", MAX_BYTES)):
            if heading := _HEADING.match(line):
                table = f"{heading[1]}."
            elif noted := _NOTED.match(line):
                key = table + noted["name"].strip('"')
                bounds = (float(noted["least"]), float(noted["most"])) if noted["least"] else None
                if key not in overridden:
                    yield Constant(
                        kind, layer.path, number, key, noted["value"], noted["origin"], bounds
                    )
        overridden.update(key for key, _, _ in layer.top.leaves())


def count_constants(runs: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """Count by origin the constants in the profiles that the settings of these runs name."""
    profiles = {(kind, settings[kind]) for settings in runs for kind in KINDS}
    found = {constant for kind, name in profiles for constant in constants_of(kind, name)}
    return {origin: sum(each.origin == origin for each in found) for origin in ORIGINS}
