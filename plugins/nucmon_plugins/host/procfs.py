"""Reads one process or thread.

On Linux it reads /proc directly. psutil takes several times as long for each file, and does not
give a thread's name or I/O. Other systems are read through psutil.
"""

import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

_HAS_PROC = psutil.LINUX
_TICK_US = 1e6 / os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_KERNEL_THREAD = 0x00200000  # PF_KTHREAD
_FILE_BYTES = 4096
_TRANSFERRED = re.compile(rb"\nread_bytes: (\d+)\nwrite_bytes: (\d+)")
_STATES = {
    b"R": "running",
    b"S": "sleeping",
    b"D": "disk wait",
    b"T": "held",
    b"t": "traced",
    b"Z": "zombie",
    b"X": "dead",
    b"I": "idle",
    b"P": "parked",
}
_PSUTIL_STATES = {"stopped": "held", "disk-sleep": "disk wait", "tracing-stop": "traced"}


class Status(NamedTuple):
    name: bytes  # as the kernel has it, which may be cut short
    state: str
    parent: int
    threads: int
    cpu_us: int
    started: float  # tells it from an earlier process with the same id
    child_faults: int = 0  # grows whenever it collects a child that has ended
    in_kernel: bool = False


class Transfers(NamedTuple):
    read_bytes: int
    write_bytes: int


def status(process: psutil.Process) -> Status:
    if _HAS_PROC:
        return _parse_stat(_read(f"/proc/{process.pid}/stat"))
    with process.oneshot():
        state, times = process.status(), process.cpu_times()
        return Status(
            os.fsencode(process.name()),
            _PSUTIL_STATES.get(state, state),
            process.ppid(),
            process.num_threads(),
            round((times.user + times.system) * 1e6),
            process.create_time(),
        )


def threads(process: psutil.Process) -> dict[int, tuple[bytes, int]]:
    """Returns the name and the CPU time in microseconds of each thread, by its id."""
    found = {}
    if _HAS_PROC:
        folder = f"/proc/{process.pid}/task"
        for id in os.listdir(folder):  # noqa: PTH208, as a Path costs more than the reading
            with suppress(OSError):  # it has just ended
                thread = _parse_stat(_read(f"{folder}/{id}/stat"))
                found[int(id)] = (thread.name, thread.cpu_us)
    else:
        with suppress(psutil.AccessDenied):
            for each in process.threads():
                found[each.id] = (b"", round((each.user_time + each.system_time) * 1e6))
    return found


def transfers(pid: int, thread: int | None = None) -> Transfers | None:
    """Returns the disk I/O of a thread, or of a process with its ended threads and children.

    It is unknown for other users' processes, unless nucmon is root.
    """
    try:
        text = _read(f"/proc/{pid}/io" if thread is None else f"/proc/{pid}/task/{thread}/io")
    except OSError:
        return None
    match = _TRANSFERRED.search(text)
    return Transfers(int(match[1]), int(match[2])) if match else None


def resident_bytes(process: psutil.Process) -> int | None:
    if _HAS_PROC:
        return int(_read(f"/proc/{process.pid}/statm").split()[1]) * _PAGE_BYTES
    try:
        return process.memory_info().rss
    except (psutil.AccessDenied, psutil.ZombieProcess):
        return None


def run_time_ns(pid: int) -> int | None:
    """Reads a process's CPU clock. Linux derives the clock's id from the process id."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2) if _HAS_PROC else None
    except OSError:  # a sandbox may forbid it
        return None


def _parse_stat(text: bytes) -> Status:
    """The fields are those of proc_pid_stat(5). The name can hold any byte, brackets included."""
    head, _, tail = text.rpartition(b") ")
    fields = tail.split(b" ", 20)
    if len(fields) <= 20:
        raise ProcessLookupError
    return Status(
        head.partition(b"(")[2],
        _STATES.get(fields[0], "?"),
        int(fields[1]),
        int(fields[17]),
        round((int(fields[11]) + int(fields[12])) * _TICK_US),
        int(fields[19]),
        int(fields[8]),
        bool(int(fields[6]) & _KERNEL_THREAD),
    )


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, _FILE_BYTES)
    finally:
        os.close(descriptor)
