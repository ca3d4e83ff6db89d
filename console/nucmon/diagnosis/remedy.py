"""Puts a piece of advice's remedy into words: what to type, and what that takes in real life."""

from collections import defaultdict
from collections.abc import Mapping

from nucmon.diagnosis.rule import Advice, Case
from nucmon.formats.text import listed
from nucmon.settings.parameter import Parameter, Value
from nucmon.settings.values import format_value


def command_line(advice: Advice, case: Case) -> str:
    """What applies it on a console; empty if nothing does."""
    return assignments(advice.set, case) or advice.command


def assignments(values: Mapping[str, Value], case: Case) -> str:
    """`NT=12 LWP=384K`"""
    return " ".join(f"{name}={typed(case, name, value)}" for name, value in values.items())


def remedy(advice: Advice, case: Case) -> str:
    """`NT=12 (from 6)`"""
    parts = [
        f"{name}={typed(case, name, value)}"
        + ("" if (old := case.settings.get(name)) is None else f" (from {typed(case, name, old)})")
        for name, value in advice.set.items()
    ]
    return listed(parts) or advice.command


def needs_restart(advice: Advice, case: Case) -> bool | None:
    """Whether the real system needs a restart for it; None if it has none of these settings."""
    known = [p for p in _parameters(advice, case) if p.adarun or p.deferred]
    return any(p.restart or p.deferred for p in known) if known else None


def restart_note(advice: Advice, case: Case) -> str:
    groups = defaultdict(list)
    for parameter in _parameters(advice, case):
        groups[_note(parameter)].append(parameter.name)
    return " ".join(note.format(listed(names)) for note, names in groups.items() if note)


def typed(case: Case, name: str, value: Value) -> str:
    parameter = case.parameter(name)
    return format_value(parameter, value) if parameter else str(value)


def _parameters(advice: Advice, case: Case) -> list[Parameter]:
    """Advice that lacks the present value to go by still says what a change would take."""
    unknown = advice.level != "info" and advice.name not in case.settings
    names = advice.set or [advice.name] * unknown
    return [parameter for name in names if (parameter := case.parameter(name))]


def _note(parameter: Parameter) -> str:
    probably = "probably " * parameter.restart_unverified
    if parameter.deferred:
        return "The server needs a restart to change {}."
    if parameter.restart:
        return f"Real Adabas {probably}needs a restart to change {{}}."
    if parameter.adarun:
        return f"Real Adabas can {probably}change {{}} without a restart."
    return "" if parameter.live else "It takes a new run to change {}."
