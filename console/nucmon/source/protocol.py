"""The protocol of a source, which the embedded engine and every source plugin implement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from nucmon.metrics.schema import Sample, Table
from nucmon.settings.parameter import Parameter, Value
from nucmon.source.look import Look
from nucmon.source.questions import Login

Level = Literal["info", "warning", "error"]
EventKind = Literal["message", "command", "reply", "change", "alert", "reset", "mark"]


@dataclass(frozen=True, slots=True)
class RowAction:
    """Offers an operation on each row of a table, with the value in `column` as its argument."""

    table: str
    column: str
    label: str  # a word or two
    needs_more: bool = False  # the operator types the rest of the argument, such as a priority
    also: tuple[str, ...] = ()  # other tables with that column


@dataclass(frozen=True, slots=True)
class Operation:
    """Declares an operator command. Parsing, completion and help all use the declaration."""

    name: str
    help: str
    usage: str = ""  # what follows the name, such as "=USER" or " [NUCLEUS]"
    changes: bool = False  # refused on a read-only console
    confirm: str = ""  # the question that a console asks first, if the command destroys something
    on_row: RowAction | None = None


@dataclass(frozen=True, slots=True)
class Description:
    """Everything about a source that stays the same during a run. Recordings keep it whole."""

    name: str
    title: str
    modelled: bool
    tables: tuple[Table, ...]
    parameters: tuple[Parameter, ...]
    operations: tuple[Operation, ...]
    look: Look | None = None  # without one, it gets the engine's screens that its tables can fill
    confirm_changes: str = ""  # the question that a console asks before a change or UNDO


@dataclass(frozen=True, slots=True)
class Event:
    """A line in the log. An `alert` and its `reset` have the alert's name as their id."""

    t: float
    id: str
    level: Level
    text: str
    kind: EventKind = "message"
    nucleus: int | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """A setting's new value, for the whole source or for one nucleus."""

    t: float
    author: str
    name: str
    old: Value
    new: Value
    nucleus: int | None = None


class Preview(Protocol):
    """The part of a source that is available before it starts."""

    @property
    def description(self) -> Description: ...

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        """Every setting in force, under its declared name."""

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        """Raise InputError if `change` would refuse any of these steps, taken in order."""

    def check_operation(self, name: str, argument: str) -> None:
        """Raise InputError if the argument could never be valid for this operation."""


@dataclass(frozen=True, slots=True)
class Request:
    """The run options that a source is opened with."""

    argument: str = ""  # what follows the colon in --source NAME:ARGUMENT
    deck: Path | None = None
    settings: Sequence[tuple[str, str]] = ()  # names and values as typed; later wins
    places: Sequence[str] = ()  # where each of `settings` was written, if known, for messages
    database: Path | None = None
    seed: int = 0
    commands: int | None = None  # finish after this many
    duration_s: float | None = None  # how long the run is to last; its caller ends it
    allow_changes: bool = False  # whether nucmon may change a watched system
    query_text: bool = True  # whether users' statements may be shown and recorded
    # To be called before the source creates or starts anything. It may refuse the run.
    vet: Callable[[Preview], None] = lambda preview: None
    # The rest is for a `Remote` source.
    login: Login | None = None  # the user's answer to `LoginNeededError`
    ca_file: Path | None = None  # the certificate authorities to trust, in place of the system's
    save_replies: Path | None = None  # a file to append the server's replies to, masked
    warn: Callable[[str], None] = lambda text: None  # tells the user at once, before the run starts
    program: Path | None = None  # for the engine: a Python file to run in place of its own users


@dataclass(frozen=True, slots=True)
class Applied:
    """What an accepted change did: each setting's old and new value, and any warnings."""

    values: Mapping[str, tuple[Value, Value]]
    warnings: Sequence[str] = field(default=())
    undo: Mapping[str, Value] | None = None  # the values that undo it, if not the old ones


class Source(Preview, Protocol):
    """A running system. One thread calls it at a time.

    A refusal raises InputError and changes nothing. Once the system has failed, `finished` raises
    RunError; `events` and `close` still work.
    """

    def now(self) -> float:
        """Seconds since the source started, on the clock of its samples and events."""

    def sample(self) -> Sample:
        """Return the current values of the counters."""

    def events(self) -> Sequence[Event]:
        """The messages since the last call."""

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        """Apply all of these parsed values, or none."""

    def operate(self, name: str, argument: str) -> Sequence[str]:
        """Carry out a declared operation and return the lines of its answer, without delay."""

    def finished(self) -> bool:
        """Whether the source has ended, or has done the commands asked of it. Cheap to poll."""

    def close(self) -> None:
        """Shut down cleanly. It is safe to call this twice."""


@runtime_checkable
class Shared(Protocol):
    """The extra method of a source whose settings can also be changed outside nucmon."""

    def outside_changes(self) -> Sequence[Change]:
        """Return the changes that were noticed since the last call."""


Opener = Callable[[Request], Source]
"""What an entry point in the `nucmon.sources` group names."""


@dataclass(frozen=True, slots=True)
class Embedded:
    """Decorates the opener of a system that runs inside nucmon, as the engine does.

    Such a source is called without a plugin's guard. It has no time limits, because a large
    database may take long to open, and its failure ends the run.
    """

    open: Opener

    def __call__(self, request: Request) -> Source:
        return self.open(request)


@dataclass(frozen=True, slots=True)
class Remote:
    """Decorates the opener of a source that acts on `Request.ca_file` and `Request.save_replies`.

    nucmon refuses those options for every other source.
    """

    open: Opener

    def __call__(self, request: Request) -> Source:
        return self.open(request)
