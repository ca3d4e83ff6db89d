"""Declares the engine's operator commands, each with its argument and its action."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from nucmon.adabas.nucleus.catalog import MAX_NUCLEI
from nucmon.engine import displays, jobs
from nucmon.engine.hang import hang
from nucmon.engine.view import EngineView
from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name
from nucmon.formats.text import quoted
from nucmon.metrics.tables import BLOCKERS
from nucmon.settings.assignments import parse_nucleus
from nucmon.source import Operation, RowAction
from nucmon.source.virtual import PACING


@dataclass(frozen=True, slots=True)
class _Argument:
    usage: str
    parse: Callable[[str], Any]
    required: bool = False


@dataclass(frozen=True, slots=True)
class _Command:
    name: str
    help: str
    act: Callable[..., list[str]]  # takes an EngineView, and the argument if the command has one
    argument: _Argument | None = None
    changes: bool = False
    confirm: str = ""
    on_row: RowAction | None = None
    modelled_only: bool = False


def parse_operation(name: str, argument: str) -> Callable[[EngineView], list[str]]:
    """Return the action for a command, or refuse an argument that could never be valid."""
    command = _COMMANDS.get(name.upper())
    if command is None:
        nearest = nearest_name(name, _COMMANDS)
        hint = f"perhaps {nearest}" if nearest else f"there are {', '.join(_COMMANDS)}"
        raise InputError(f"{quoted(name)} is no operator command; {hint}")
    text = argument.strip().lstrip("=,").strip()
    if command.argument is None:
        if text:
            raise InputError(f"{command.name} takes nothing after its name")
        return command.act
    if command.argument.required and not text:
        raise InputError(f"{command.name} needs more: {command.name}{command.argument.usage}")
    value = command.argument.parse(text) if text else None
    return lambda view: command.act(view, value)


def _nucleus(text: str) -> int:
    number = parse_nucleus(re.sub(r"(?i)^NUCLEUS\s*=?\s*", "", text))
    if number > MAX_NUCLEI:
        raise InputError(f"there is no nucleus {number}; a cluster has 1 to {MAX_NUCLEI}")
    return number


def _user(text: str) -> int:
    match = re.fullmatch(r"(?i)(?:USER\s*=?\s*)?([0-9]{1,9})", text)
    if not match:
        raise InputError(f"{quoted(text)} is no user number; DUQ lists them")
    return int(match[1])


def _states(view: EngineView) -> dict[int, str]:
    return {row["nucleus"]: row["state"] for row in view.rows("nuclei")}


def _flush(view: EngineView) -> list[str]:
    view.engine.flush()
    return ["Buffer flush requested"]


def _switch_plog(view: EngineView) -> list[str]:
    view.engine.switch_plog()
    return ["Switch to the next protection log requested"]


def _synchronise(view: EngineView) -> list[str]:
    view.engine.synchronise()
    return ["New transactions wait until the open ones have ended and a flush is done"]


def _stop_user(view: EngineView, user: int) -> list[str]:
    view.engine.stop_user(user)
    return [f"User {user} is stopped, and its open transaction backed out"]


def _start(view: EngineView, nucleus: int) -> list[str]:
    if nucleus not in view.settings.nuclei:
        raise InputError(f"there is no nucleus {nucleus} to start again; add it: nuclei={nucleus}")
    if (state := _states(view).get(nucleus)) in ("active", "ending"):
        raise InputError(f"nucleus {nucleus} is {state}; START is for one that has ended")
    view.engine.start_nucleus(nucleus)
    return [f"Nucleus {nucleus} is starting"]


def _end(
    how: Literal["adaend", "halt", "cancel"], doing: str, view: EngineView, nucleus: int | None
) -> list[str]:
    view.settings.of(nucleus)
    if nucleus and (state := _states(view).get(nucleus)) in ("ended", "cancelled"):
        raise InputError(f"nucleus {nucleus} is already {state}; START {nucleus} starts it again")
    view.engine.end(how, nucleus)
    return [f"{f'Nucleus {nucleus}' if nucleus else 'Every nucleus'} {doing}"]


def _fail_facility(view: EngineView) -> list[str]:
    if view.settings.values["CLUSTER"] != "SYSPLEX":
        raise InputError("only CLUSTER=SYSPLEX has a coupling facility to lose")
    view.engine.fail_coupling_facility()
    return ["The coupling facility has failed"]


_NAMING_A_USER = ("holds", "threads", "slow_commands", "top_users", BLOCKERS.name)
_JOB = _Argument(" JOB", jobs.parse_job, required=True)
_ANY_NUCLEUS = _Argument(" [NUCLEUS]", _nucleus)

_COMMANDS = {
    command.name: command
    for command in (
        _Command("DSTAT", "Display statistics since the start", displays.statistics),
        _Command("DPARM", "Display the settings in force", displays.parameters, _ANY_NUCLEUS),
        _Command("DRES", "Display each pool's size, use and peak", displays.pools, _ANY_NUCLEUS),
        _Command("DTH", "Display each thread's state and work", displays.threads, _ANY_NUCLEUS),
        _Command("DCQ", "Display the commands that are waiting", displays.command_queue),
        _Command("DUQ", "Display the users nearest to a time limit", displays.user_queue),
        _Command("DHQ", "Display the held records with the most waiters", displays.hold_queue),
        _Command("DNC", "Count the commands in the command queue", displays.count_commands),
        _Command("DNH", "Count the entries in the hold queue", displays.count_holds),
        _Command("DNU", "Count the users", displays.count_users),
        _Command(
            "DFILUSE",
            "Display the commands run against each file, or against one by name or number",
            displays.file_use,
            _Argument("[=FILE]", str),
        ),
        _Command("DJOBS", "Display the jobs that have used most processor time", displays.jobs),
        _Command(
            "PRIORITY",
            "Give a job of the mixed workload a run priority from 0 to 99; lower is better",
            jobs.set_priority,
            _Argument(" JOB VALUE", jobs.parse_job_and_priority, required=True),
            changes=True,
            on_row=RowAction("jobs", "job", "Priority", needs_more=True),
        ),
        _Command(
            "HOLD",
            "Hold a job once its current transaction has ended",
            jobs.hold,
            _JOB,
            changes=True,
            on_row=RowAction("jobs", "job", "Hold"),
        ),
        _Command(
            "RELEASE",
            "Let a held job go on",
            jobs.release,
            _JOB,
            changes=True,
            on_row=RowAction("jobs", "job", "Release"),
        ),
        _Command(
            "FAILCF",
            "Fail the coupling facility. Structures that are not duplexed must be rebuilt",
            _fail_facility,
            changes=True,
            confirm="Fail the coupling facility? Without duplexing, the cluster stalls.",
            modelled_only=True,
        ),
        _Command("FLUSH", "Write all changed blocks to ASSO and DATA", _flush, changes=True),
        _Command("FEOFPL", "Switch to the next protection log", _switch_plog, changes=True),
        _Command(
            "SYNCC", "Bring all users to a commit point and flush", _synchronise, changes=True
        ),
        _Command(
            "HANG",
            "Cause a stall: a built-in user stops with a record in hold, until STOPU or TT",
            hang,
            changes=True,
        ),
        _Command(
            "STOPU",
            "Stop a user and back out its open transaction",
            _stop_user,
            _Argument("=USER", _user, required=True),
            changes=True,
            confirm="Stop this user and back out its open transaction?",
            on_row=RowAction("users", "user", "Stop the user", also=_NAMING_A_USER),
        ),
        _Command(
            "ADAEND",
            "End one nucleus, or all, once open transactions have ended",
            partial(_end, "adaend", "ends once its open transactions have ended"),
            _ANY_NUCLEUS,
            changes=True,
            confirm="End after the open transactions? The run ends with its last nucleus.",
        ),
        _Command(
            "HALT",
            "Back out open transactions and end one nucleus, or all",
            partial(_end, "halt", "backs out its open transactions and ends"),
            _ANY_NUCLEUS,
            changes=True,
            confirm="Back out the open transactions and end? The run ends with its last nucleus.",
        ),
        _Command(
            "CANCEL",
            "Abort one nucleus, or all, leaving recovery to its peers or to an autorestart",
            partial(_end, "cancel", "is cancelled"),
            _ANY_NUCLEUS,
            changes=True,
            confirm="Abort at once, losing open transactions? The run ends with its last nucleus.",
        ),
        _Command(
            "START",
            "Start a nucleus again that has ended or was cancelled",
            _start,
            _Argument(" NUCLEUS", _nucleus, required=True),
            changes=True,
        ),
    )
}


def operations(*, modelled: bool) -> tuple[Operation, ...]:
    """Declare the commands of a real or a modelled machine."""
    own = tuple(
        Operation(
            c.name, c.help, c.argument.usage if c.argument else "", c.changes, c.confirm, c.on_row
        )
        for c in _COMMANDS.values()
        if modelled or not c.modelled_only
    )
    return (*own, *PACING) if modelled else own
