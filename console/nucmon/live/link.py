"""What a console needs of a live run, whether it is in this process or behind a socket."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from nucmon.live.pace import Pace
from nucmon.recording.timeline import Timeline
from nucmon.source import Operation


@dataclass(frozen=True, slots=True)
class Answer:
    """The result of a command line. Its lines are also logged on the timeline."""

    ok: bool
    lines: Sequence[str]


class Link(Protocol):
    """A console's connection to a live run. Any thread may call it."""

    @property
    def timeline(self) -> Timeline: ...

    @property
    def operations(self) -> Sequence[Operation]:
        """The source's operations, and those that every run has, such as UNDO and MARK."""

    @property
    def read_only(self) -> bool: ...

    @property
    def pace(self) -> Pace | None:
        """The speed of virtual time, or None for a source in real time."""

    @property
    def ended(self) -> str | None:
        """Why the run is over or cannot be reached, or None while it continues."""

    @property
    def failed(self) -> bool:
        """Whether it ended because the source failed."""

    def execute(self, line: str) -> Answer:
        """Carry out `NAME=VALUE ... [NUCLEUS=n]` or an operation.

        It asks for no confirmation, and returns a refusal instead of raising it. It may wait for a
        busy source, so a screen calls it from another thread.
        """
