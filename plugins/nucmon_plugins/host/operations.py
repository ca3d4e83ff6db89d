"""What the operator can do to a process: change its priority, hold it and release it."""

import os
import re
from contextlib import suppress

import psutil

from nucmon.errors import InputError
from nucmon.formats.text import clean, quoted
from nucmon.source import Operation, RowAction
from nucmon_plugins.host.processes import Processes

_LOWEST_PRIORITY, _HIGHEST_PRIORITY = 19, -20

PRIORITY = Operation(
    "PRIORITY",
    f"Set a process's nice value, from {_HIGHEST_PRIORITY} (runs first) to {_LOWEST_PRIORITY}",
    " PID NICE",
    changes=True,
    confirm="Change its priority? Only root can raise a priority again once it is lowered.",
    on_row=RowAction("processes", "pid", "Change priority", needs_more=True),
)
HOLD = Operation(
    "HOLD",
    "Stop a process, with SIGSTOP",
    " PID",
    changes=True,
    confirm="Hold this process? It does nothing until it is released, even after nucmon has ended.",
    on_row=RowAction("processes", "pid", "Hold"),
)
RELEASE = Operation(
    "RELEASE",
    "Resume a held process, with SIGCONT",
    " PID",
    changes=True,
    confirm="Release this process?",
    on_row=RowAction("processes", "pid", "Release"),
)
OPERATIONS = (PRIORITY, HOLD, RELEASE)


def parse(name: str, argument: str) -> tuple[int, int]:
    """Returns the process id and, for PRIORITY, the nice value."""
    usage, pattern = (
        (" PID NICE", r"[\s,=]+([+-]?[0-9]{1,9})") if name == "PRIORITY" else (" PID", "()")
    )
    match = re.fullmatch(rf"0*([1-9][0-9]{{0,8}}){pattern}", argument.strip())
    if not match:
        raise InputError(f"write {name}{usage}, with whole numbers, not {quoted(argument)}")
    nice = int(match[2] or 0)
    if not _HIGHEST_PRIORITY <= nice <= _LOWEST_PRIORITY:
        raise InputError(
            f"{nice} is no nice value; they go from {_HIGHEST_PRIORITY} to {_LOWEST_PRIORITY}"
        )
    return int(match[1]), nice


class Operations:
    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._held: dict[psutil.Process, str] = {}

    def carry_out(self, name: str, argument: str) -> str:
        pid, nice = parse(name, argument)
        try:
            process = self._processes.named(pid)
            title = f"{clean(process.name())} ({pid})"
            if name == PRIORITY.name:
                return _renice(process, title, nice)
            return (
                self._hold(process, title) if name == HOLD.name else self._release(process, title)
            )
        except psutil.NoSuchProcess:
            raise InputError(f"there is no process {pid}; it may have ended") from None
        except (psutil.AccessDenied, PermissionError):
            why = ", or the priority would rise" * (name == PRIORITY.name)
            raise InputError(
                f"{name} {pid} needs root: it is another user's process{why}"
            ) from None

    def still_held(self) -> list[str]:
        held = []
        for process, title in self._held.items():
            with suppress(psutil.Error):
                if process.is_running() and process.status() == psutil.STATUS_STOPPED:
                    held.append(title)
        return held

    def _hold(self, process: psutil.Process, title: str) -> str:
        own = psutil.Process()
        if process in (own, *own.parents()):
            raise InputError(f"{title} is not held: nucmon runs in it, and could never release it")
        process.suspend()
        self._held[process] = title
        return f"{title} is held. RELEASE {process.pid} lets it go on"

    def _release(self, process: psutil.Process, title: str) -> str:
        if process not in self._held and process.status() != psutil.STATUS_STOPPED:
            raise InputError(f"{title} is not held")
        process.resume()
        self._held.pop(process, None)
        return f"{title} is released"


def _renice(process: psutil.Process, title: str, nice: int) -> str:
    was = process.nice()
    process.nice(nice)
    for thread in process.threads() if psutil.LINUX else ():  # each has its own on Linux
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, thread.id, nice)
    return f"The priority of {title} changed from {was} to {process.nice()}"
