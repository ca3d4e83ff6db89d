"""Takes a sample: asks for the statistics, notices restarts and resets, and fills the tables."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nucmon.adabas.linux import areas
from nucmon.formats.text import format_duration, listed
from nucmon.metrics.schema import Row, Sample
from nucmon.metrics.tables import THREAD_STATES
from nucmon.settings.parameter import Value
from nucmon_plugins.adabas_rest import message_ids as ids
from nucmon_plugins.adabas_rest import replies
from nucmon_plugins.adabas_rest.activity import Activity
from nucmon_plugins.adabas_rest.client import DATABASES, CostlyReplyError, ServerError
from nucmon_plugins.adabas_rest.counters import Counters
from nucmon_plugins.adabas_rest.fields import total, whole_number
from nucmon_plugins.adabas_rest.polling import STANDARD_TIMES, Poller, Topic, fetch
from nucmon_plugins.adabas_rest.queue_rows import file_name
from nucmon_plugins.adabas_rest.queues import state_of
from nucmon_plugins.adabas_rest.replies import Mark, Numbers, Thread

FLUSHES_PERIOD_S = 10.0
SPACE_PERIOD_S = 60.0

_JITTER_S = 0.25
_LETTERS = {state: letter for letter, state in THREAD_STATES.items()}
_CONTAINER_IOS = {
    "ASSO": "AaioCnt",
    "DATA": "AdioCnt",
    "WORK": "AwioCnt",
    "TEMP": "AtioCnt",
    "PLOG": "ApioCnt",
}
_THROWBACKS = {
    "isn_throwbacks": "ThbWaitIsn",
    "context_throwbacks": "ThbWaitUQContext",
    "sync_throwbacks": "ThbEtSync",
    "space_throwbacks": "ThbDWPOverflow",
}
_ACTIVITY_IOS = ("BufferPoolIO", "WorkReads", "WorkWrites", "PlogWrites")
# The fields that are counters. The other numbers in these replies rise and fall.
_COUNTED = {
    "monitor": ("AcmdCnt", "AthbCnt", "AbflCnt", *_CONTAINER_IOS.values()),
    "bpstats": ("IOLogicalReads", "IOPhysicalsReads", "IOPhysicalWrites", "FlushesTotal"),
    "actstats": (*_ACTIVITY_IOS, *_THROWBACKS.values(), "WpSpaceWaitTotal"),
}


class Sampler:
    def __init__(self, poller: Poller, now: Callable[[], float]) -> None:
        self.activity = Activity(poller)
        self._poller = poller
        self._now = now
        self._statistics = (
            Topic(poller, "monitor", replies.statistics, newer=True),
            Topic(poller, "commandstats", replies.command_counts),
            Topic(poller, "bpstats", replies.statistics),
            Topic(poller, "actstats", replies.statistics),
        )
        self._high_water = Topic(poller, "hwm", replies.high_water, 0, STANDARD_TIMES)
        self._threads = Topic(poller, "threadtable", replies.threads)
        self._flushes = Topic(poller, "bfstats", replies.flush_counts, FLUSHES_PERIOD_S, newer=True)
        self._log = Topic(poller, "plog", replies.protection_log, FLUSHES_PERIOD_S, newer=True)
        self._containers = Topic(poller, "container", replies.containers, SPACE_PERIOD_S)
        self._topics: Sequence[Topic[Any]] = (
            *self._statistics,
            self._high_water,
            self._threads,
            *self.activity.topics,
            self._flushes,
            self._log,
            self._containers,
        )
        counted = (*self._statistics, self._threads, self._flushes)
        self._counters = {topic.name: Counters() for topic in counted}
        self._seen: dict[str, dict[str, None]] = {name: {} for name in self._counters}
        self._sources: dict[str, int] = {}
        self._started: str | None = None
        self._stopped = False
        self._timing: tuple[float, float] | None = None  # the last sample's time, and its delay

    def sample(self, settings: Mapping[str, Value]) -> Sample:
        """Raises ServerError if the server gives no statistics at all."""
        try:
            return self._sample(settings)
        except ServerError:
            self._poller.forget()
            self.activity.interrupt()
            self._timing = None
            raise

    def _sample(self, settings: Mapping[str, Value]) -> Sample:
        self._poller.begin_round()
        if self._stopped:
            self._require_active()
        t, delay_s = self._read_statistics()
        high_water, threads = self._high_water.poll(), self._threads.poll() or ()
        restarted = self._restarted(high_water)
        queues = self.activity.sample(threads, t)
        for topic in self._flushes, self._log, self._containers:
            topic.poll()
        self._count(t, restarted=restarted)
        if self._mistimed(t, delay_s):
            for counters in self._counters.values():
                counters.totals = {}
        for each in self._topics:
            each.report()
        system = {**self._system(), **next(iter(queues.get("system", ())), {})}
        nucleus = {
            "nucleus": 1,
            "state": "active",
            "threads": len(threads) or None,
            "thread_states": "".join(_LETTERS[state_of(each) or "idle"] for each in threads),
            "commands": system["commands"],
            **next(iter(queues.get("nuclei", ())), {}),
        }
        tables: dict[str, Sequence[Row]] = {
            **queues,
            "system": [system],
            "nuclei": [nucleus],
            "threads": self._thread_rows(threads),
            "commands": [
                {**row, "file": ""} for row in self._rows("commandstats", "command", "commands")
            ],
            "flush_reasons": self._rows("bfstats", "reason", "flushes"),
            "pools": self._pools(settings),
            "disks": self._disks(),
            "containers": self._container_rows(),
        }
        return Sample(t, tables)

    def _read_statistics(self) -> tuple[float, float]:
        """Returns the time in the middle of reading them, and how long that took."""
        began_t = self._now()
        for topic in self._statistics:
            topic.poll()
        ended_t = self._now()
        values = (value for topic in self._statistics for value in (topic.value or {}).values())
        failures = [topic.failure for topic in self._statistics if topic.failure]
        if (amount := total(*values)) is None or amount == 0:
            # A stopped database may be answered with errors, with nothing or with zeros.
            if not any(isinstance(failure, CostlyReplyError) for failure in failures):
                self._require_active()
            if amount is None:
                raise next(iter(failures), ServerError("The server's replies hold no statistics"))
        return (began_t + ended_t) / 2, ended_t - began_t

    def _require_active(self) -> None:
        dbid = self._poller.client.address.dbid
        databases, _ = fetch(self._poller.client, DATABASES, replies.databases)
        if not any(each.dbid == dbid and each.active is not False for each in databases):
            self._stopped = True
            raise ServerError(f"Database {dbid} is not active. nucmon waits for it to start")

    def _restarted(self, high_water: replies.HighWater | None) -> bool:
        started = high_water.started if high_water else None
        changed = bool(started and self._started and started != self._started)
        restarted = changed or self._stopped
        self._started, self._stopped = started or (None if restarted else self._started), False
        if restarted:
            when = f" at {started}" if started else ""
            text = f"The nucleus was started{when}. Rates are unknown across a restart"
            self._poller.say(ids.RESTARTED, "warning", text)
            self._poller.forget()
            self.activity.interrupt()
        return restarted

    def _count(self, t: float, *, restarted: bool) -> None:
        readings: dict[str, Numbers] = {
            "threadtable": {str(each.number): each.commands for each in self._threads.value or ()},
            "bfstats": self._flushes.value or {},
        }
        for topic in self._statistics:
            values = topic.value or {}
            readings[topic.name] = {n: values.get(n) for n in _COUNTED.get(topic.name, values)}
        breaks = {}
        for name, values in readings.items():
            if len(self._seen[name]) < replies.MOST_THREADS:
                self._seen[name] |= dict.fromkeys(values)
            kept = {key: values.get(key) for key in self._seen[name]}
            breaks[name] = self._counters[name].add(kept, t, restarted=restarted)
        if reset := [name for name, found in breaks.items() if found == "reset"]:
            text = (
                f"The counters of {listed(reset)} were reset. Their rates are unknown across that"
            )
            self._poller.say(ids.RESET, "info", text)
        if leapt := [name for name, found in breaks.items() if found == "leap"]:
            text = f"The counters of {listed(leapt)} leapt too far to be trusted, and are left out"
            self._poller.say(ids.UNUSABLE, "warning", text)

    def _mistimed(self, t: float, delay_s: float) -> bool:
        """Whether the counters came so much later than before that their time is in doubt."""
        before, self._timing = self._timing, (t, delay_s)
        if before is None or delay_s - before[1] < max((t - before[0]) / 3, _JITTER_S):
            return False
        text = f"The statistics took {format_duration(delay_s)} to arrive, which leaves a gap"
        self._poller.say(ids.UNUSABLE, "warning", text)
        return True

    def _system(self) -> Row:
        monitor, codes, pool, activity = (self._counters[t.name].totals for t in self._statistics)
        _, _, pool_now, activity_now = (topic.value or {} for topic in self._statistics)
        high_water, users = self._high_water.value, self.activity.users
        in_use = {mark.area: mark.used for mark in high_water.marks} if high_water else {}
        return {
            "commands": self._first("commands", monitor.get("AcmdCnt"), self._sum("commandstats")),
            "transactions": codes.get("ET"),
            "backouts": codes.get("BT"),
            "logical_reads": pool.get("IOLogicalReads"),
            "physical_reads": pool.get("IOPhysicalsReads"),
            "blocks_flushed": pool.get("IOPhysicalWrites"),
            "flushes": self._first("flushes", pool.get("FlushesTotal"), monitor.get("AbflCnt")),
            "changed_bytes": pool_now.get("Modified"),
            "changed_limit_bytes": pool_now.get("WriteLimit") or None,
            "ios": self._first(
                "ios",
                self._sum("monitor", *_CONTAINER_IOS.values()),
                self._sum("actstats", *_ACTIVITY_IOS),
            ),
            "throwbacks": self._first(
                "throwbacks", monitor.get("AthbCnt"), self._sum("actstats", *_THROWBACKS.values())
            ),
            **{column: activity.get(name) for column, name in _THROWBACKS.items()},
            "space_waits": activity.get("WpSpaceWaitTotal"),
            "waiting_for_space": activity_now.get("WPSpaceWaitCurrent"),
            "stated_hit_pct": activity_now.get("BPHitRate"),
            "format_hit_pct": activity_now.get("FPHitRate"),
            "users": in_use.get(areas.USERS) or (None if users is None else len(users)),
            "uptime_ms": self._poller.client.age_ms(high_water.started_time)
            if high_water
            else None,
        }

    def _sum(self, topic: str, *names: str) -> int | None:
        return self._counters[topic].sum(names or self._seen[topic])

    def _first(self, column: str, *candidates: int | None) -> int | None:
        """Keeps to the first candidate that ever had a value, because their totals differ."""
        known = [at for at, value in enumerate(candidates) if value is not None]
        return candidates[self._sources.setdefault(column, known[0])] if known else None

    def _rows(self, topic: str, key: str, column: str) -> list[Row]:
        """A row stays once it has been seen. One that came back would count from zero."""
        totals = self._counters[topic].totals
        return [{key: name, column: totals.get(name)} for name in self._seen[topic]]

    def _thread_rows(self, threads: Sequence[Thread]) -> list[Row]:
        now = {
            each.number: {
                "state": state_of(each),
                "command": each.command,
                "file": file_name(each.file),
                "status": each.status,
            }
            for each in threads
        }
        return [
            {**row, "nucleus": 1, "thread": (number := int(row["thread"])), **now.get(number, {})}
            for row in self._rows("threadtable", "thread", "commands")
        ]

    def _pools(self, settings: Mapping[str, Value]) -> list[Row]:
        marks = [*(self._high_water.value.marks if self._high_water.value else ())]
        marks += self._log.value or ()
        return [self._pool(mark, settings.get(mark.area.name)) for mark in marks]

    def _pool(self, mark: Mark, setting: Value) -> Row:
        """The server states no units, so a size is in bytes only if its parameter says so."""
        factors = [1 << bits for bits in (0, 10, 20) if mark.size and mark.size << bits == setting]
        in_bytes = mark.area.unit == "bytes" and bool(factors)
        size, used, high = (
            whole_number(amount * factors[0]) if in_bytes and amount else amount
            for amount in (mark.size, mark.used, mark.high)
        )
        set_at = time.localtime(mark.high_time) if mark.high_time else None
        return areas.pool_row(
            mark.area,
            unit="bytes" if in_bytes else "count",
            size=size,
            used=used,
            high=high,
            high_at=time.strftime("%F %T", set_at) if set_at else None,
            high_age_ms=self._poller.client.age_ms(mark.high_time),
        )

    def _disks(self) -> list[Row]:
        """Version 7.0 counts only the I/O of WORK and PLOG by container."""
        activity = self._counters["actstats"].totals
        own = {"WORK": ("WorkReads", "WorkWrites"), "PLOG": ("", "PlogWrites")}
        files = self._containers.value.files if self._containers.value else ()
        rows: list[Row] = []
        for name, field in _CONTAINER_IOS.items():
            reads, writes = own.get(name, ("", ""))
            counted = self._counters["monitor"].totals.get(field)
            rows.append(
                {
                    "container": name,
                    "volume": name,
                    "size_bytes": whole_number(
                        total(*(f.size_bytes for f in files if f.kind == name))
                    ),
                    "reads": activity.get(reads),
                    "writes": activity.get(writes),
                    "ios": self._first(name, counted, self._sum("actstats", reads, writes)),
                }
            )
        return rows

    def _container_rows(self) -> list[Row]:
        files, free = self._containers.value or ((), {})
        return [
            {
                "name": file.name,
                "container": file.kind,
                "path": file.path,
                "size_bytes": file.size_bytes,
                "free_bytes": free.get(file.name),
                "block_bytes": file.block_bytes,
            }
            for file in files
        ]
