"""A base class for sources that watch a running system, and counters that survive resets."""

import time
from collections.abc import Hashable, Mapping, Sequence

from nucmon.errors import InputError
from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value
from nucmon.source import Applied, Description, Event, Level, Request


class Watcher:
    """A `Source` with no settings or operations. A subclass adds `description` and `sample`."""

    description: Description

    def __init__(self, request: Request) -> None:
        """Refuse the run options that apply only to the embedded engine."""
        for option, given in {
            "--deck": request.deck,
            "--db": request.database,
            "--seed": request.seed,
            "--commands": request.commands,
            "--set": request.settings and not self.description.parameters,
        }.items():
            if given:
                raise InputError(f"{option} does not apply to the source {self.description.name}")
        self._started_s = time.monotonic()
        self._events: list[Event] = []

    def say(self, id: str, level: Level, text: str) -> None:
        """Write a message to the log."""
        self._events.append(Event(self.now(), id, level, text))

    def now(self) -> float:
        return time.monotonic() - self._started_s

    def sample(self) -> Sample:
        raise NotImplementedError

    def events(self) -> Sequence[Event]:
        taken, self._events = self._events, []
        return taken

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        return {}

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        """Accept every change. A subclass that declares parameters checks them here."""

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        raise InputError(f"the source {self.description.name} has no settings")

    def check_operation(self, name: str, argument: str) -> None:
        """Accept every argument. A subclass that declares operations checks them here."""

    def operate(self, name: str, argument: str) -> Sequence[str]:
        raise InputError(f"the source {self.description.name} has no operation {name}")

    def finished(self) -> bool:
        return False

    def close(self) -> None:
        """Do nothing. A subclass releases its connections and files here."""


class Totals:
    """Turns a system's own counters into totals since the run began, which never run backwards."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[str, tuple[int, int]]] = {}  # last reading, and total

    def add(
        self, key: Hashable, readings: Mapping[str, int | None], *, from_zero: bool = False
    ) -> dict[str, int | None]:
        """Take one row's readings, and return its totals.

        A first reading, or one below the last, adds nothing and becomes the new base. `from_zero`
        says that the counters started at zero after the last sample, so the whole reading is added.
        """
        counts = self._counts.setdefault(key, {})
        totals: dict[str, int | None] = {}
        for name, reading in readings.items():
            if reading is None:
                totals[name] = None
                continue
            last, total = counts.get(name) or (reading, 0)
            totals[name] = total = total + (reading if from_zero else max(reading - last, 0))
            counts[name] = (reading, total)
        return totals

    def rebase(self, key: Hashable, readings: Mapping[str, int | None]) -> None:
        """Make these readings the new base without adding to the totals, as after a restart."""
        counts = self._counts.setdefault(key, {})
        for name, reading in readings.items():
            if reading is not None:
                counts[name] = (reading, counts.get(name, (0, 0))[1])
