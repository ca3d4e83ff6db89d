"""Samples the queues: who is there, who waits, and the time that this adds up to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from nucmon.metrics.schema import Row
from nucmon_plugins.adabas_rest import replies
from nucmon_plugins.adabas_rest.client import ServerError
from nucmon_plugins.adabas_rest.polling import STANDARD_TIMES, Poller, Topic, fetch
from nucmon_plugins.adabas_rest.queue_rows import TIMES, QueueRows, file_name, times_of
from nucmon_plugins.adabas_rest.queues import (
    Blocker,
    HoldQueue,
    UserQueue,
    Waits,
    busy,
    may_wait,
    state_of,
)
from nucmon_plugins.adabas_rest.replies import Caller, Command, Thread

LISTS_PERIOD_S = 5.0
MOST_BLOCKERS = 3

_MOST_COMMAND_KEYS = 200


class Activity:
    def __init__(self, poller: Poller) -> None:
        self._poller = poller
        self._commands = Topic(poller, "commandqueue", replies.command_queue, 0, STANDARD_TIMES)
        self._holds = Topic(
            poller,
            "holdqueue",
            lambda reply: HoldQueue(replies.hold_queue(reply)),
            LISTS_PERIOD_S,
            STANDARD_TIMES,
        )
        self._users = Topic(
            poller,
            "userqueue",
            lambda reply: UserQueue(replies.user_queue(reply)),
            LISTS_PERIOD_S,
            STANDARD_TIMES,
        )
        self.topics: Sequence[Topic[Any]] = (self._commands, self._holds, self._users)
        self._explained: set[Command] = set()  # those that might wait, at the last hold queue
        self._waiting_since: dict[Command, float] = {}
        self._sampled_t: float | None = None
        self._totals: Counter[str] = Counter()
        self._by_command: dict[tuple[str, str], Counter[str]] = {}

    @property
    def users(self) -> Mapping[int, Caller] | None:
        """The user queue as it was last shown."""
        return self._users.value.users if self._users.value else None

    def interrupt(self) -> None:
        """Nothing is known about the time until the next sample."""
        self._sampled_t, self._waiting_since, self._explained = None, {}, set()

    def sample(self, threads: Sequence[Thread], t: float) -> dict[str, list[Row]]:
        """Returns the tables. Those of `system` and `nuclei` have only this part of their row."""
        queue = self._commands.poll()
        commands = queue.commands if queue else ()
        holds = self._hold_queue({command for command in commands if may_wait(command)})
        waits = Waits(commands, holds, threads)
        users = self._user_queue(waits)
        self._waiting_since = {c: self._waiting_since.get(c, t) for c in waits.obstacles}
        span_us = 0 if self._sampled_t is None else round((t - self._sampled_t) * 1e6)
        self._sampled_t = t
        rows = QueueRows(waits, holds or HoldQueue(()), users or UserQueue({}))
        if queue is None:
            self.interrupt()
            return {
                "users": [{**row, "state": None, "waiting": None} for row in rows.users({})],
                "holds": [{**row, "waiting": None, "head_user": None} for row in rows.holds()],
                "command_times": self._command_times(known=False),
            }
        queued, held_up = waits.count("queued"), waits.count("hold")
        at_once = {
            "active_us": max(queue.in_use, len(busy(threads)) + queued + held_up),
            "wait_queued_us": queued if threads else None,
            "wait_read_us": sum(state_of(each) == "read" for each in threads) if threads else None,
            "wait_hold_us": held_up if holds else None,
        }
        self._totals.update({name: (count or 0) * span_us for name, count in at_once.items()})
        self._credit_commands(waits, span_us)
        blockers = waits.blockers()[:MOST_BLOCKERS]
        details = {each.caller: self._details(each, rows, t) for each in blockers}
        return {
            "system": [{name: self._totals[name] for name, n in at_once.items() if n is not None}],
            "nuclei": [
                {"queued": at_once["wait_queued_us"], "waiting_for_hold": at_once["wait_hold_us"]}
            ],
            "command_queue": rows.commands(),
            "users": [row if holds else {**row, "held": None} for row in rows.users(details)],
            "holds": rows.holds(),
            "blockers": [
                rows.blocker(each, details[each.caller], self._waited_ms(each, t))
                for each in blockers
            ],
            "top_users": rows.top_users(span_us),
            "command_times": self._command_times(known=True),
            "files": rows.files(),
        }

    def _hold_queue(self, might_wait: set[Command]) -> HoldQueue | None:
        """It is read early whenever other commands might be waiting than at its last reading."""
        read_s = self._holds.read_s
        holds = self._holds.poll(urgent=bool(might_wait) and might_wait != self._explained)
        if self._holds.read_s != read_s:
            self._explained = might_wait
        return holds

    def _user_queue(self, waits: Waits) -> UserQueue | None:
        """It is read early if a user in a chain of waits is not in it yet."""
        known = self._users.value
        chained = (c for pair in waits.obstacles.items() for c in (pair[0].caller, pair[1].caller))
        return self._users.poll(urgent=any(not known or known.number(c) is None for c in chained))

    def _waited_ms(self, blocker: Blocker, t: float) -> int:
        return round(1000 * (t - min(self._waiting_since[each] for each in blocker.waiting)))

    def _details(self, blocker: Blocker, rows: QueueRows, t: float) -> Row:
        """Asks about a user once somebody has waited for it through a whole interval."""
        number = rows.number(blocker.caller)
        if number is None or not self._waited_ms(blocker, t) or self._poller.out_of_time:
            return {}
        client, path = self._poller.client, f"{self._poller.base}/userqueue/{number}"
        try:
            details, _ = fetch(client, path, replies.user_details, STANDARD_TIMES)
        except ServerError:  # the user may have just left
            return {}
        open_ms, limit_s = client.age_ms(details.transaction_time), details.limit_s
        row = {"transaction_ms": open_ms, "idle_ms": client.age_ms(details.activity_time)}
        if open_ms is None or not limit_s:
            return row
        return {**row, "limit": "TT", "left_ms": max(min(limit_s, 2**32) * 1000 - open_ms, 0)}

    def _credit_commands(self, waits: Waits, span_us: int) -> None:
        for command, state in waits.states:
            key = (command.code or "", file_name(command.file))
            if key not in self._by_command and len(self._by_command) >= _MOST_COMMAND_KEYS:
                key = ("(other)", "")
            self._by_command.setdefault(key, Counter()).update(times_of(state, span_us))

    def _command_times(self, *, known: bool) -> list[Row]:
        return [
            {"command": code, "file": file, **{name: times[name] for name in TIMES if known}}
            for (code, file), times in self._by_command.items()
        ]
