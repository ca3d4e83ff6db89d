"""What all rules go by: where the commands' time went, and whether the nuclei keep up."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from nucmon.diagnosis.rule import Case
from nucmon.metrics.figures import percent, pool_fill_pct
from nucmon.metrics.schema import Row
from nucmon.metrics.tables import IN_THREAD
from nucmon.settings.parameter import Value
from nucmon.source import Level

SATURATED_PCT = 85

_STALLED_PCT = 25
_THREADS_SHORT_PCT = 60  # overhead and waiting for a processor are not counted as use
_BUSY_COMMANDS = 0.8  # with fewer in progress on average, the nuclei wait for their users
_MANY_USERS_SHARE, _SOME_USERS_SHARE = 0.2, 0.05
_CONTENDED_PCT = 50
_STALL_S = 0.9


class Load:
    """A case, with 0 for what it does not give. No rule fires on a 0."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.interval = case.interval
        self.seconds = case.interval.seconds or math.ulp(1)  # a single display has no length

    def supposing(self, values: Mapping[str, Value]) -> "Load":
        return Load(replace(self.case, settings={**self.case.settings, **values}))

    def figure(self, name: str) -> float:
        return self.case.figures.get(name) or 0.0

    def pct(self, name: str) -> str:
        return f"{self.figure(name):.0f}%"

    def count(self, name: str) -> int:
        return self.interval.system.get(name) or 0

    def setting(self, name: str) -> int:
        value = self.case.settings.get(name)
        return int(value) if isinstance(value, int | float) else 0

    def has(self, name: str, value: object) -> bool:
        return self.case.settings.get(name) == value

    def pools(self, name: str) -> list[Row]:
        return self._pools.get(name, [])

    @cached_property
    def _pools(self) -> dict[str | None, list[Row]]:
        by_name: dict[str | None, list[Row]] = {}
        for row in self.interval.rows("pools"):
            if row.get("size"):
                by_name.setdefault(row.get("name"), []).append(row)
        return by_name

    def fill_pct(self, name: str, mark: str = "used") -> float:
        """Of the fullest pool of that name, as it stands or at its `high` mark."""
        return max((100 * (r.get(mark) or 0) / r["size"] for r in self.pools(name)), default=0.0)

    def peak_pct(self, name: str) -> float:
        """The same at its peak in this case. An import tells that by a mark that has risen."""
        if self.timed:
            return max((pool_fill_pct(row) or 0.0 for row in self.pools(name)), default=0.0)
        earlier = {_mark(row) for row in self.interval.before.tables.get("pools", ())}
        risen = [row for row in self.pools(name) if _mark(row) not in earlier]
        return max([self.fill_pct(name), *(100 * (r.get("high") or 0) / r["size"] for r in risen)])

    @property
    def timed(self) -> bool:
        """Whether it says where commands wait. A listing does not."""
        return self.interval.system.get("wait_read_us") is not None

    @property
    def nuclei(self) -> int:
        return self.count("nuclei") or 1

    @property
    def lost_nuclei(self) -> list[int]:
        """Those that were cancelled, and that the setting `nuclei` still asks for."""
        rows = (row for row in self.interval.rows("nuclei") if row.get("state") == "cancelled")
        return [row["nucleus"] for row in rows if row["nucleus"] <= self.setting("nuclei")]

    @cached_property
    def waiting(self) -> float:
        """The commands in progress, on average."""
        if self.interval.system.get("active_us") is not None or self.count("commands"):
            return self.figure("active_commands")
        # Release 0.1 counted a wait only when it ended, so the queues at both ends must tell.
        ends = (
            sample.tables.get("nuclei", ())
            for sample in (self.interval.before, self.interval.after)
        )
        return min(sum(map(_commands_in, rows)) for rows in ends)

    @property
    def standing(self) -> bool:
        """Whether commands waited all the time, and none ended."""
        none_ended = self.timed and self.interval.system.get("commands") == 0
        return none_ended and self.seconds >= _STALL_S and self.waiting >= _STALL_S

    def wait_s(self, cause: str) -> float:
        return self.count(IN_THREAD.get(cause, f"wait_{cause}_us")) / 1e6

    def thread_pct(self, cause: str) -> float:
        """Its share of the time that commands spend in threads."""
        return percent(self.wait_s(cause), sum(map(self.wait_s, IN_THREAD))) or 0.0

    def cost_s(self, cause: str) -> float:
        """A wait in a thread, and its share of the holds and the queueing that it prolongs."""
        crowded = self.threads_taken and not self.processor_bound
        queued_s = self.wait_s("queued") if crowded or self.stalled else 0
        # A holder passes a wait on only while its own command is in progress.
        in_progress_s = sum(map(self.wait_s, ("queued", *IN_THREAD)))
        passed_on = min(in_progress_s / self.seconds, 1)
        knock_on_s = queued_s + self.wait_s("hold") * passed_on
        running = 1 - min(self.figure("wait_page_pct") / 100, 1)  # paging stretches every wait
        return (self.wait_s(cause) + knock_on_s * self.thread_pct(cause) / 100) * running

    def cost_pct(self, cause: str) -> float:
        return percent(self.cost_s(cause), self.case.command_time_s) or 0.0

    @cached_property
    def longest(self) -> str:
        """What threads spend most of their time on."""
        return max(IN_THREAD, key=self.wait_s)

    @property
    def stalled(self) -> bool:
        """Whether a stall is the cause, of which queueing and held records are only symptoms."""
        shares = (self.thread_pct("full"), self.thread_pct("flush"), self.figure("wait_page_pct"))
        return max(shares) >= _STALLED_PCT

    def stuck_in(self, letter: str) -> bool:
        """In a recording of release 0.1, a long wait shows only in the threads' states."""
        return not self.count("commands") and self._thread_states[letter] > 0

    @cached_property
    def strained(self) -> bool:
        """Whether the nuclei set the pace, rather than their users.

        Some wait is always the longest. It limits nothing while few users are waiting.
        """
        if not self.timed or not self.count("commands"):
            return False
        if self.figure("nucleus_busy_pct") >= SATURATED_PCT:
            return True
        active, users = self.figure("active_commands"), self.count("users")
        congested = (
            self.figure("wait_hold_pct") + self.figure("wait_queued_pct") >= _CONTENDED_PCT
            or self.figure("disk_busy_pct") >= SATURATED_PCT
        )
        share = _SOME_USERS_SHARE if congested else _MANY_USERS_SHARE
        return active >= max(_BUSY_COMMANDS, share * users)

    @property
    def limit_level(self) -> Level:
        """Of a limit that no setting lifts. Users who never pause are bound to meet one."""
        rate = self.case.settings.get("workload.rate")
        return "info" if self.has("workload.think", 0) and not rate else "warning"

    @cached_property
    def held_up(self) -> bool:
        """Whether commands spend more time waiting for records than on anything else."""
        return max(("hold", "queued", *IN_THREAD), key=self.wait_s) == "hold"

    @cached_property
    def threads_in_use_pct(self) -> float:
        """On average, in the nucleus where they are busiest."""
        elapsed_us = self.seconds * 1e6
        shares = (
            percent(sum(row.get(c) or 0 for c in IN_THREAD.values()), elapsed_us * row["threads"])
            for row in self.interval.rows("nuclei")
            if row.get("threads")
        )
        return min(max((share or 0.0 for share in shares), default=0.0), 100.0)

    @property
    def threads_taken(self) -> bool:
        return self.threads_in_use_pct >= _THREADS_SHORT_PCT

    @property
    def threads_short(self) -> bool:
        return self.threads_taken and self.wait_s("queued") >= self.wait_s(self.longest)

    @property
    def processor_bound(self) -> bool:
        return max(self.figure("nucleus_busy_pct"), self.machine_pct) >= SATURATED_PCT

    @property
    def machine_pct(self) -> float:
        """Of all processors, without batch work, which is meant to take what is left."""
        return self.figure("cpu_busy_pct") - self.figure("batch_pct")

    @cached_property
    def _thread_states(self) -> Counter[str]:
        return Counter("".join(r.get("thread_states") or "" for r in self.interval.rows("nuclei")))


def _commands_in(nucleus: Row) -> int:
    in_threads = len((nucleus.get("thread_states") or "").replace(".", ""))
    return in_threads + (nucleus.get("queued") or 0) + (nucleus.get("waiting_for_hold") or 0)


def _mark(pool: Row) -> tuple[object, ...]:
    return tuple(map(pool.get, ("nucleus", "name", "size", "high")))
