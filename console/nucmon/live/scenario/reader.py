"""Reads a scenario's TOML file."""

import os
import re
from importlib.resources import files
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.inputs import note_input
from nucmon.formats.mistakes import unknown
from nucmon.formats.toml import MAX_BYTES, TomlTable, read_toml
from nucmon.live.scenario.model import (
    MAX_COMMANDS,
    MAX_SEED,
    VERSION,
    Compared,
    Expectation,
    Scenario,
    Setting,
    Step,
    parse_interval,
    parse_run_length,
    parse_tolerance,
)

_KEYS = ("version", "description", "source", "deck", "seed", "interval", "duration", "commands")


def find_scenario(reference: str) -> Path:
    """The file at this path or, if there is none, the scenario of the sample run so named."""
    folder = Path(str(files("nucmon_sample_runs")))
    samples = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    if os.path.exists(reference) and not os.path.isdir(reference):  # noqa: PTH110, PTH112
        return Path(reference)
    if reference in samples:
        return samples[reference]
    if re.fullmatch(r"[\w-]+", reference):
        raise unknown(
            "scenario", reference, samples, f"Give a file, or one of: {', '.join(samples)}"
        )
    return Path(reference)  # reading it will say what is wrong


def read_scenario(path: Path) -> Scenario:
    """Read a scenario and check its structure. `Script` checks its settings against the source."""
    top = _read_top(path)
    if not top.values:
        raise InputError(f'{path} is empty. The least that a scenario says is: duration = "10s"')
    top.allow(*_KEYS, "program", "skip", "settings", "step", "expect", "compare")
    if "duration" in top.values and "commands" in top.values:
        raise top.refuse("commands", "give either duration or commands, not both")
    default = Scenario()
    return Scenario(
        name=path.stem,
        description=top.get("description", str) or "",
        source=top.get("source", str) or default.source,
        deck=_file(top, "deck", path.parent),
        settings=[_setting(*leaf, path.parent) for leaf in top.section("settings").leaves()],
        seed=_whole_number(top, "seed", 0, MAX_SEED) or default.seed,
        interval_s=top.parsed("interval", parse_interval),
        duration_s=top.parsed("duration", parse_run_length),
        commands=_whole_number(top, "commands", 1, MAX_COMMANDS),
        steps=[_step(section) for section in top.sections("step")],
        expectations=[_expectation(section) for section in top.sections("expect")],
        program=_program(top, path.parent),
        compared=[_compared(section) for section in top.sections("compare")],
        skip=top.get("skip", str) or "",
    )


def _read_top(path: Path) -> TomlTable:
    try:
        return read_toml(path, "scenario", VERSION)
    except InputError:
        lines = read_lines(path, "scenario", MAX_BYTES) if path.is_file() else ()
        if path.suffix != ".toml" and any("ADARUN" in line.upper() for line in lines):
            raise InputError(f"{path} is a deck, not a scenario. Give it with --deck") from None
        raise


def _file(top: TomlTable, key: str, folder: Path) -> Path | None:
    name = top.get(key, str)
    if name is None:
        return None
    try:
        path = folder / Path(name).expanduser()
        path.stat()
    except (OSError, ValueError, RuntimeError):
        raise top.refuse(key, f"there is no {key} {name} in {folder.absolute()}") from None
    return path


def _program(top: TomlTable, folder: Path) -> Path | None:
    path = _file(top, "program", folder)
    if path:
        if path.suffix != ".py" or not path.is_file():
            raise top.refuse("program", 'a program is a Python file, as in program = "bank.py"')
        note_input(path)
    return path


def _compared(section: TomlTable) -> Compared:
    section.allow("figure", "tolerance")
    tolerance_pct = section.parsed("tolerance", parse_tolerance)
    return Compared(section.need("figure", str), tolerance_pct, section.place("figure"))


def _whole_number(section: TomlTable, key: str, lowest: int, highest: int) -> int | None:
    number = section.get(key, int)
    if number is not None and not lowest <= number <= highest:
        raise section.refuse(key, f"{key} must be from {lowest} to {highest}")
    return number


def _setting(name: str, value: object, place: str, folder: Path) -> Setting:
    if isinstance(value, str) and value.endswith(".toml") and not value.startswith("~"):
        value = str(folder / value)  # a profile's path is relative to the scenario
    if isinstance(value, bool):
        value = "YES" if value else "NO"
    if not isinstance(value, str | int | float):
        raise InputError(f"{place}: {name} must be a number, or text in quotes")
    return Setting(name, str(value), place)


def _step(section: TomlTable) -> Step:
    section.allow("do", "at", "when", "after", "for")
    given = section.values
    if ("at" in given) == ("when" in given):
        raise section.refuse("", 'a step needs either at = "10s" or when = "etr < 1000"')
    for key in ("after", "for"):
        if key in given and "at" in given:
            raise section.refuse(key, f"{key} goes with when, not with at")
    do = given.get("do", [])
    lines = do if isinstance(do, list) else [do]
    if not lines or not all(isinstance(line, str) for line in lines):
        raise section.refuse(
            "do", 'a step needs a command, as in do = "LBP=64M", or a list of them'
        )
    return Step(
        lines=lines,
        at_s=section.seconds("at") or section.seconds("after") or 0.0,
        when=section.get("when", str),
        for_s=section.seconds("for") or 0.0,
        place=section.place("do"),
        when_place=section.place("when" if "when" in given else "at"),
    )


def _expectation(section: TomlTable) -> Expectation:
    section.allow("that", "from", "to")
    start_s, end_s = section.seconds("from"), section.seconds("to")
    if end_s is not None and end_s <= (start_s or 0):
        raise section.refuse("to", "the time range must end after it starts")
    return Expectation(section.need("that", str), start_s, end_s, section.place("that"))
