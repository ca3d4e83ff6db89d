"""Works out who waits for whom, from the command queue, the hold queue and the thread table.

The server does not say which command waits for a record. A command is taken to wait if it is of a
kind that holds its record, and another user holds that record.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from nucmon.adabas.linux.tables import thread_state
from nucmon_plugins.adabas_rest.replies import Caller, Command, Hold, Thread

Record = tuple[int | None, int | None]  # file and ISN
State = Literal["queued", "hold", "cpu"]

_CHANGING = frozenset({"A1", "E1", "N2"})
_HOLDING = _CHANGING | {"HI", "L4", "L5", "L6", "S4"}


class UserQueue:
    """Finds a caller's number, which STOPU takes. A caller who could be two users has none."""

    def __init__(self, users: Mapping[int, Caller]) -> None:
        self.users = users
        self._numbers: dict[Caller, int | None] = {}
        for number, caller in users.items():
            for known_as in {caller, caller._replace(stamp=None)}:
                self._numbers[known_as] = None if known_as in self._numbers else number

    def number(self, caller: Caller) -> int | None:
        if caller in self._numbers:
            return self._numbers[caller]
        # A stamp that the user queue lacks may be a newer session of the same process.
        number = self._numbers.get(caller._replace(stamp=None))
        return number if number is not None and not self.users[number].stamp else None


class HoldQueue:
    def __init__(self, holds: Sequence[Hold]) -> None:
        self.holds = holds
        self.held = Counter(hold.caller for hold in holds)
        self.by_record: dict[Record, list[Hold]] = defaultdict(list)
        for hold in holds:
            self.by_record[hold.file, hold.isn].append(hold)

    def obstacle(self, command: Command) -> Hold | None:
        """The other user's hold that this command waits for."""
        holds = self.by_record.get((command.file, command.isn), ()) if may_wait(command) else ()
        others = [hold for hold in holds if hold.caller != command.caller]
        shares_it = len(others) < len(holds) and command.code not in _CHANGING
        return others[0] if others and not shares_it else None


@dataclass(slots=True)
class Blocker:
    """A user at the head of a chain, with the commands behind each of its holds."""

    caller: Caller
    behind: dict[Hold, list[Command]] = field(default_factory=lambda: defaultdict(list))

    @property
    def waiting(self) -> list[Command]:
        return [command for commands in self.behind.values() for command in commands]

    @property
    def worst_hold(self) -> Hold:
        return max(self.behind, key=lambda hold: len(self.behind[hold]))


class Waits:
    """What each command in the queue is doing at one moment."""

    def __init__(
        self, commands: Sequence[Command], holds: HoldQueue | None, threads: Sequence[Thread]
    ) -> None:
        self.obstacles = {
            command: hold for command in commands if holds and (hold := holds.obstacle(command))
        }
        self.heads = self._heads()
        others = [command for command in commands if command not in self.obstacles]
        queued = _queued(others, threads)
        self.states: list[tuple[Command, State]] = [
            *((command, "hold") for command in commands if command in self.obstacles),
            *((c, "queued" if at in queued else "cpu") for at, c in enumerate(others)),
        ]

    def count(self, state: State) -> int:
        return sum(each == state for _, each in self.states)

    def blockers(self) -> list[Blocker]:
        """The one with the most users behind it is first."""
        found: dict[Caller, Blocker] = {}
        for command in self.obstacles:
            if head := self.heads[command.caller]:
                found.setdefault(head.caller, Blocker(head.caller)).behind[head].append(command)
        return sorted(found.values(), key=lambda blocker: -len(blocker.waiting))

    def _heads(self) -> dict[Caller, Hold | None]:
        """The hold at the head of each waiting user's chain. A deadlock has none."""
        awaited = {command.caller: hold for command, hold in self.obstacles.items()}
        heads: dict[Caller, Hold | None] = {}
        for caller in awaited:
            chain: dict[Caller, Hold] = {}
            while caller in awaited and caller not in heads and caller not in chain:
                chain[caller] = awaited[caller]
                caller = awaited[caller].caller
            head = heads.get(caller) if caller in awaited else next(reversed(chain.values()))
            heads.update(dict.fromkeys(chain, head))
        return heads


def may_wait(command: Command) -> bool:
    return command.code in _HOLDING and bool(command.isn)


def state_of(thread: Thread) -> str | None:
    return thread_state(thread.status) if thread.status else None


def busy(threads: Iterable[Thread]) -> list[Thread]:
    return [thread for thread in threads if state_of(thread) not in ("idle", None)]


def _queued(commands: Sequence[Command], threads: Sequence[Thread]) -> set[int]:
    """The places of the commands that wait for a thread: as many as outnumber the threads.

    The thread table is read at another moment, so it only helps to choose among them.
    """
    if not threads:
        return set()
    running = Counter((thread.command, thread.file) for thread in busy(threads))
    unmatched = []
    for at, command in enumerate(commands):
        running[command.code, command.file] -= 1
        if running[command.code, command.file] < 0:
            unmatched.append(at)
    return set(unmatched[::-1][: max(len(commands) - len(threads), 0)])
