"""Follows processes and their threads from one sample to the next."""

import heapq
import os
from collections.abc import Sequence
from typing import NamedTuple

import psutil

from nucmon.formats.text import clean
from nucmon.metrics.schema import Row
from nucmon_plugins.host import procfs
from nucmon_plugins.host.procfs import Status, Transfers
from nucmon_plugins.host.tables import MOST_THREADS

# Read everything every so many samples, because a sleeping process can lose its pages or its
# parent.
_THOROUGH_EVERY = 60
_NONE_YET = Transfers(0, 0)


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
            try:
                followed = earlier.get(pid) or _TrackedProcess(pid, born_in_run=not self._first)
                threads += followed.read()
            except (psutil.Error, OSError):
                continue
            self._followed[pid] = followed
            processes.append(followed.row)
        self._first = False
        return processes, heapq.nlargest(MOST_THREADS, threads, key=_busyness)

    def named(self, pid: int) -> psutil.Process:
        """Returns the process that had this id in the last sample, even if the id was reused."""
        if not psutil.pid_exists(pid):  # a thread's id would stand for its whole process
            raise psutil.NoSuchProcess(pid)
        return self._followed[pid].process if pid in self._followed else psutil.Process(pid)


class _Counters(NamedTuple):
    """The kernel's totals for a process or a thread."""

    cpu_us: int = 0
    transfers: Transfers | None = _NONE_YET


class _TrackedProcess:
    def __init__(self, pid: int, *, born_in_run: bool) -> None:
        self.process = psutil.Process(pid)
        self.row: Row = {}
        self._pid = self._turn = pid
        self._born_in_run = born_in_run
        self._ran_ns: int | None = None
        self._status: Status | None = None
        self._counters = _Counters()
        self._threads: dict[int, _Counters] = {}
        self._used = dict.fromkeys(("cpu_us", *Transfers._fields), 0)  # since the run began

    def read(self) -> Sequence[Row]:
        """Brings `row` up to date, and returns the rows of the threads that have been busy.

        A process that has not run keeps its last row, because checking that costs a small part of
        a full reading.
        """
        ran_ns, nice = procfs.run_time_ns(self._pid), os.getpriority(os.PRIO_PROCESS, self._pid)
        self._turn += 1
        thorough = self._turn % _THOROUGH_EVERY == 0
        if ran_ns and ran_ns == self._ran_ns and nice == self.row["priority"] and not thorough:
            return ()
        before, status = self._status, procfs.status(self.process)
        if before and before.started != status.started:
            raise psutil.NoSuchProcess(self._pid)  # a new process has reused the id
        if thorough or not before or before.name != status.name:
            self.row = self._identity()
        counters = _Counters(status.cpu_us, procfs.transfers(self._pid))
        busy = [] if counters == self._counters else self._busy_threads(counters)
        if before or self._born_in_run:
            self._add_use(counters, busy)
        else:
            busy = []  # what it did before the run began
        self._ran_ns, self._status, self._counters = ran_ns, status, counters
        self.row = {
            **self.row,
            **self._used,
            **({} if counters.transfers else dict.fromkeys(Transfers._fields)),
            "parent": status.parent,
            "state": status.state,
            "priority": nice,
            "threads": status.threads,
            "resident_bytes": None if status.in_kernel else procfs.resident_bytes(self.process),
        }
        return busy

    def _identity(self) -> Row:
        try:
            owner = clean(self.process.username())
        except psutil.AccessDenied:
            owner = ""
        name = clean(self.process.name())
        return {"task": str(self._pid), "pid": self._pid, "name": name, "user": owner}

    def _add_use(self, counters: _Counters, busy_threads: Sequence[Row]) -> None:
        """Adds what the process itself has used since the last reading.

        When a process collects a child that has ended, Linux adds all of the child's I/O to its
        own. The sum of its threads is free of that, but lacks the threads that have ended, so it is
        used only for such an interval.
        """
        grown = _growth(counters, self._counters)
        if counters.transfers != self._counters.transfers and self._has_collected_a_child():
            grown |= {key: sum(row[key] or 0 for row in busy_threads) for key in Transfers._fields}
        for key, amount in grown.items():
            self._used[key] += amount or 0

    def _has_collected_a_child(self) -> bool:
        """Reads the status again, as the child may have ended just before the I/O was read."""
        earlier = self._status.child_faults if self._status else 0
        return procfs.status(self.process).child_faults != earlier

    def _busy_threads(self, counters: _Counters) -> Sequence[Row]:
        earlier, self._threads = self._threads, {}
        has_moved = counters.transfers != self._counters.transfers
        process, rows = self.row["name"], []
        for id, (name, cpu_us) in procfs.threads(self.process).items():
            before = earlier.get(id) or _Counters(0, counters.transfers and _NONE_YET)
            transfers = procfs.transfers(self._pid, id) if has_moved else before.transfers
            now = self._threads[id] = _Counters(cpu_us, transfers)
            if now != before and any((grown := _growth(now, before)).values()):
                called = process if id == self._pid else clean(name.decode(errors="replace"))
                about = {"thread": id, "name": called, "pid": self._pid, "process": process}
                rows.append({**about, **grown})
        return rows


def _growth(now: _Counters, before: _Counters) -> dict[str, int | None]:
    read_bytes = write_bytes = None
    if now.transfers and before.transfers:
        read_bytes = max(now.transfers.read_bytes - before.transfers.read_bytes, 0)
        write_bytes = max(now.transfers.write_bytes - before.transfers.write_bytes, 0)
    cpu_us = max(now.cpu_us - before.cpu_us, 0)
    return {"cpu_us": cpu_us, "read_bytes": read_bytes, "write_bytes": write_bytes}


def _busyness(row: Row) -> tuple[int, int]:
    return row["cpu_us"], (row["read_bytes"] or 0) + (row["write_bytes"] or 0)
