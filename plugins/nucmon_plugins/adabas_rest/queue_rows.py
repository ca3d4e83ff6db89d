"""Builds the rows of the tables that show users, their commands and their holds."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain, islice

from nucmon.metrics.schema import Row
from nucmon_plugins.adabas_rest.queues import Blocker, HoldQueue, UserQueue, Waits
from nucmon_plugins.adabas_rest.replies import Caller, Command, Hold

MOST_ROWS = 50
TIMES = ("active_us", "wait_queued_us", "wait_hold_us")

_MOST_WAITERS_NAMED = 12


class QueueRows:
    """The rows of one sample. Each list is cut short, with the users who matter most first."""

    def __init__(self, waits: Waits, holds: HoldQueue, users: UserQueue) -> None:
        self.number = users.number
        self._waits = waits
        self._holds = holds
        self._users = users
        self._doing = {command.caller: (command, state) for command, state in waits.states}
        self._waiters: dict[Hold, list[Caller]] = defaultdict(list)
        for command, hold in waits.obstacles.items():
            self._waiters[hold].append(command.caller)

    def commands(self) -> list[Row]:
        return [
            {**self._who(command.caller), **self._work(command, state), "status": command.status}
            for command, state in self._waits.states[:MOST_ROWS]
        ]

    def users(self, details: Mapping[Caller, Row]) -> list[Row]:
        waiting = Counter(hold.caller for hold in self._waits.obstacles.values())
        callers = chain(
            details,
            waiting,
            islice(self._doing, MOST_ROWS),
            (caller for caller, _ in self._holds.held.most_common(MOST_ROWS)),
            islice(self._users.users.values(), 2 * MOST_ROWS),
        )
        distinct: dict[object, Caller] = {}
        for caller in callers:
            number = self.number(caller)
            distinct.setdefault(caller if number is None else number, caller)
        return [
            {**self._user(caller), "waiting": waiting[caller], **details.get(caller, {})}
            for caller in islice(distinct.values(), MOST_ROWS)
        ]

    def holds(self) -> list[Row]:
        awaited = sorted(self._waiters, key=lambda hold: -len(self._waiters[hold]))
        holds = dict.fromkeys([*awaited[:MOST_ROWS], *self._holds.holds[:MOST_ROWS]])
        return [self._hold(hold) for hold in islice(holds, MOST_ROWS)]

    def blocker(self, blocker: Blocker, details: Row, waited_ms: int) -> Row:
        hold, user = blocker.worst_hold, self._user(blocker.caller)
        return {
            **{name: value for name, value in user.items() if name != "blocked_by"},
            **{name: details.get(name) for name in ("transaction_ms", "idle_ms")},
            "file": file_name(hold.file),
            "isn": hold.isn,
            "waiting": len(blocker.waiting),
            "longest_wait_ms": waited_ms,
        }

    def top_users(self, span_us: int) -> list[Row]:
        """Sessions with the same login share a row."""
        times: dict[str | None, Counter[str]] = defaultdict(Counter)
        files: dict[str | None, set[int]] = defaultdict(set)
        latest = {}
        for command, state in self._waits.states:
            login = command.caller.login
            times[login].update(times_of(state, span_us))
            files[login].update([command.file] if command.file else [])
            latest[login] = command.caller
        return [
            {
                "user": self.number(latest[login]),
                "name": login,
                "files": ", ".join(map(str, sorted(files[login])[:MOST_ROWS])),
                **{name: times[login][name] for name in TIMES},
            }
            for login in sorted(times, key=lambda login: -times[login]["active_us"])[:MOST_ROWS]
        ]

    def files(self) -> list[Row]:
        used = {(command.file, command.caller) for command, _ in self._waits.states if command.file}
        users = Counter(file for file, _ in used).most_common(MOST_ROWS)
        return [{"file": file_name(file), "users": count} for file, count in users]

    def _who(self, caller: Caller) -> Row:
        return {
            "user": self.number(caller),
            "name": caller.login,
            "node": caller.node,
            "process": caller.process,
        }

    def _work(self, command: Command, state: str) -> Row:
        hold = self._waits.obstacles.get(command)
        return {
            "state": state,
            "command": command.code,
            "file": file_name(command.file),
            "isn": command.isn or None,
            "blocked_by": self.number(hold.caller) if hold else None,
        }

    def _user(self, caller: Caller) -> Row:
        doing = self._doing.get(caller)
        work = self._work(*doing) if doing else {"state": "idle"}
        return {**self._who(caller), "nucleus": 1, **work, "held": self._holds.held[caller]}

    def _hold(self, hold: Hold) -> Row:
        waiters = self._waiters.get(hold, [])
        numbers = (self.number(caller) for caller in waiters[:_MOST_WAITERS_NAMED])
        head = self._waits.heads.get(hold.caller, hold)
        return {
            **self._who(hold.caller),
            "nucleus": 1,
            "file": file_name(hold.file),
            "isn": hold.isn,
            "lock": hold.lock,
            "flags": hold.flags,
            "waiting": len(waiters),
            "waiters": " ".join(str(number) for number in numbers if number is not None),
            "head_user": self.number(head.caller) if head else None,
        }


def times_of(state: str, span_us: int) -> dict[str, int]:
    return {"active_us": span_us, f"wait_{state}_us": span_us}


def file_name(number: int | None) -> str:
    return str(number or "")
