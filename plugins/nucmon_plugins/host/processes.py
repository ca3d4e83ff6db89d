"""Follows processes and their threads from one sample to the next."""

import heapq
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from nucmon.formats.text import clean
from nucmon.metrics.schema import Row
from nucmon_plugins.host.tables import MOST_THREADS

_STATES = {"stopped": "held", "disk-sleep": "disk wait", "tracing-stop": "traced"}
_TRANSFERRED = re.compile(rb"^read_bytes: (\d+)\nwrite_bytes: (\d+)", re.MULTILINE)
# Read everything every so many samples, because a sleeping process can lose its pages or its
# parent.
_THOROUGH_EVERY = 60


class Usage(NamedTuple):
    """A process's CPU and I/O. I/O is unknown for other users' processes unless nucmon is root."""

    cpu_us: int = 0
    read_bytes: int | None = 0
    write_bytes: int | None = 0

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(
            max(self.cpu_us - earlier.cpu_us, 0),
            _growth(self.read_bytes, earlier.read_bytes),
            _growth(self.write_bytes, earlier.write_bytes),
        )


class Processes:
    def __init__(self) -> None:
        self._followed: dict[int, _TrackedProcess] = {}
        self._first = True

    def read(self) -> tuple[list[Row], list[Row]]:
        """Returns the rows of `processes` and `threads`, without processes that end meanwhile."""
        processes: list[Row] = []
        threads: list[Row] = []
        earlier, self._followed = self._followed, {}
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                followed = earlier.get(pid) or _TrackedProcess(pid, born_in_run=not self._first)
                row, busy = followed.read()
                self._followed[pid] = followed
                processes.append(row)
                threads += busy
        self._first = False
        return processes, heapq.nlargest(MOST_THREADS, threads, key=_busyness)

    def named(self, pid: int) -> psutil.Process:
        """Returns the process that had this id in the last sample, even if the id was reused."""
        if not psutil.pid_exists(pid):  # a thread's id would stand for its whole process
            raise psutil.NoSuchProcess(pid)
        return self._followed[pid].process if pid in self._followed else psutil.Process(pid)


class _TrackedProcess:
    def __init__(self, pid: int, *, born_in_run: bool) -> None:
        self.process = psutil.Process(pid)
        self._base = self._last = Usage() if born_in_run else None
        self._threads: dict[int, Usage] = {}
        self._in_kernel = False
        self._row: Row = {}
        self._ran_ns: int | None = None
        self._turn = pid

    def read(self) -> tuple[Row, list[Row]]:
        """Returns the rows of the process and its busy threads.

        A process that has not run keeps its last row, because checking that costs a hundredth of a
        full reading.
        """
        ran_ns, nice = _run_time_ns(self.process.pid), self.process.nice()
        self._turn += 1
        thorough = not self._row or self._turn % _THOROUGH_EVERY == 0
        if ran_ns and ran_ns == self._ran_ns and nice == self._row["priority"] and not thorough:
            return self._row, []
        with self.process.oneshot():
            use = self._use()
            row = {**self._row, **self._state(thorough), "priority": nice}
        self._base = self._base or use
        self._row = {**row, **use.since(self._base)._asdict()}
        busy = [] if use == self._last else list(self._busy_threads(use))
        self._last, self._ran_ns = use, ran_ns
        return self._row, busy

    def _use(self) -> Usage:
        times = self.process.cpu_times()
        use = Usage(round((times.user + times.system) * 1e6), *self._transferred())
        if self._last and use.cpu_us < self._last.cpu_us:
            raise psutil.NoSuchProcess(self.process.pid)  # a new process has reused the id
        return use

    def _state(self, thorough: bool) -> Row:
        """Reads the state. The owner and parent are read only if `thorough` or after a rename."""
        process, status = self.process, self.process.status()
        row: dict[str, object] = {"state": _STATES.get(status, status)}
        if self._in_kernel and not thorough:
            return row
        row["name"] = clean(process.name())
        if thorough or row["name"] != self._row["name"]:
            parent = process.ppid()
            self._in_kernel = self._resident_bytes() == 0 and status != psutil.STATUS_ZOMBIE
            row |= {"task": str(process.pid), "pid": process.pid, "parent": parent}
            row["user"] = self._owner()
        resident_bytes = None if self._in_kernel else self._resident_bytes()
        return {**row, "threads": process.num_threads(), "resident_bytes": resident_bytes}

    def _busy_threads(self, use: Usage) -> Iterator[Row]:
        pid, process, earlier = self.process.pid, self._row["name"], self._threads
        if self._row["threads"] == 1:
            self._threads = {}
            grown = {pid: use.since(self._last or use)}
        else:
            self._threads = self._read_threads(use)
            earlier = earlier or {pid: self._last or use}
            grown = {id: now.since(earlier.get(id, Usage())) for id, now in self._threads.items()}
        for id, amounts in grown.items() if self._last else ():
            if any(amounts):
                name = process if id == pid else _text(self._task_file(id, "comm"))
                about = {"thread": id, "name": name, "pid": pid, "process": process}
                yield {**about, **amounts._asdict()}

    def _read_threads(self, use: Usage) -> dict[int, Usage]:
        moved = use.read_bytes is not None and (self._last is None or use[1:] != self._last[1:])
        threads = {}
        with suppress(psutil.AccessDenied):
            for id, user_s, system_s in self.process.threads():
                known = None if moved else self._threads.get(id)
                transferred = known[1:] if known else self._thread_transferred(id)
                threads[id] = Usage(round((user_s + system_s) * 1e6), *transferred)
        return threads

    def _transferred(self) -> tuple[int | None, int | None]:
        try:
            counters = self.process.io_counters()
        except (psutil.AccessDenied, psutil.ZombieProcess, AttributeError):  # macOS lacks it
            return None, None
        return counters.read_bytes, counters.write_bytes

    def _thread_transferred(self, id: int) -> tuple[int | None, int | None]:
        match = _TRANSFERRED.search(self._task_file(id, "io"))
        return (int(match[1]), int(match[2])) if match else (None, None)

    def _task_file(self, id: int, name: str) -> bytes:
        """Reads a thread's file in /proc, because psutil gives only a thread's CPU time."""
        try:
            return Path(f"/proc/{self.process.pid}/task/{id}/{name}").read_bytes()
        except OSError:
            return b""

    def _resident_bytes(self) -> int | None:
        try:
            return self.process.memory_info().rss
        except (psutil.AccessDenied, psutil.ZombieProcess):
            return None

    def _owner(self) -> str:
        try:
            return clean(self.process.username())
        except psutil.AccessDenied:
            return ""


def _run_time_ns(pid: int) -> int | None:
    """Reads a process's CPU clock. Linux derives the clock's id from the process id."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2) if psutil.LINUX else None
    except OSError:  # a sandbox may forbid it
        return None


def _growth(now: int | None, earlier: int | None) -> int | None:
    return None if now is None or earlier is None else max(now - earlier, 0)


def _busyness(row: Row) -> tuple[int, int]:
    return row["cpu_us"], (row["read_bytes"] or 0) + (row["write_bytes"] or 0)


def _text(raw: bytes) -> str:
    return clean(raw.removesuffix(b"\n").decode(errors="replace"))
