"""Parses a command line into a change, an operation or an inquiry."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nucmon.errors import InputError
from nucmon.formats.mistakes import unknown
from nucmon.settings.assignments import parse_assignments
from nucmon.settings.parameter import Parameter, Value
from nucmon.source import Description, Operation
from nucmon.source.virtual import PACING

MAX_LINE_LENGTH = 2000

UNDO = Operation("UNDO", "Take back the last change of settings", changes=True)
MARK = Operation("MARK", "Put a note on the timeline", usage=" [TEXT]", changes=True)

_NAME = re.compile(r"([^\s=]*)\s*(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Assignment:
    """A change of settings, written `NAME=VALUE ... [NUCLEUS=n]`."""

    values: Mapping[str, Value]
    nucleus: int | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """An operation with its argument."""

    operation: Operation
    argument: str


@dataclass(frozen=True, slots=True)
class Inquiry:
    """A setting's name alone, which asks for its value."""

    parameter: Parameter


Command = Assignment | Call | Inquiry


def operations_of(description: Description) -> Sequence[Operation]:
    """Return the operations that the source declares, and those that every run has."""
    # Modelled plugins and recordings of release 0.1 have PACING without declaring it.
    implied = PACING if description.modelled else ()
    return tuple(dict.fromkeys((*description.operations, UNDO, MARK, *implied)))


def needs_source(command: Command) -> bool:
    return (
        command.operation is not MARK if isinstance(command, Call) else changes_something(command)
    )


def changes_something(command: Command) -> bool:
    return command.operation.changes if isinstance(command, Call) else type(command) is Assignment


def parse_command(description: Description, line: str) -> Command:
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"a command can have {MAX_LINE_LENGTH} characters at most")
    match = _NAME.fullmatch(line.strip())
    assert match, "the pattern takes any text"
    name, rest = match.groups()
    operations = {operation.name: operation for operation in operations_of(description)}
    if not name:
        raise InputError(f"give a command such as {next(iter(operations))}, or write NAME=VALUE")
    if operation := operations.get(name.upper()):
        # `PACE = 10` means `PACE 10`, but a note may itself begin with that sign.
        is_note = operation is MARK and match.start(2) > match.end(1)
        argument = rest if is_note else rest.removeprefix("=").strip()
        if argument and not operation.usage:
            raise InputError(f"{operation.name} takes nothing after its name")
        return Call(operation, argument)
    if name.upper() in (operation.name for operation in PACING):
        raise InputError(f"{name.upper()} needs virtual time, which only a modelled machine has")
    if "=" in rest:
        return Assignment(*parse_assignments(description.parameters, line.strip()))
    parameters = {parameter.name.upper(): parameter for parameter in description.parameters}
    if parameter := parameters.get(name.upper()):
        if rest:
            raise InputError(f"to change {parameter.name}, write {parameter.name}={rest}")
        return Inquiry(parameter)
    known = [
        *operations,
        *(parameter.name for parameter in parameters.values() if not parameter.ignored),
    ]
    raise unknown("command", name, known, f"Use NAME=VALUE, or one of: {', '.join(operations)}.")
