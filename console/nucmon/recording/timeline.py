"""The history of a run, as screens and reports read it: live, attached or from a recording."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, runtime_checkable

from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value
from nucmon.source import Change, Description, Event

Rows = tuple[list[str], list[list[Any]]]
"""Column names, and rows of values that JSON can hold."""

Problems = Sequence[tuple[float, float, str]]
"""From when to when each problem was the worst. The diagnosis gives it to SQL as `problem`."""

Peaks = Sequence[Sequence[float | None]]
"""For each step of a range, the highest value of each of some figures."""

Query = Callable[[str], Rows]
"""Runs one SQL query on a run's recording. A mistake in it raises InputError."""


@dataclass(frozen=True, slots=True)
class Run:
    """What a run was started with."""

    name: str
    started: datetime  # with its time zone
    interval_s: float
    seed: int
    description: Description
    settings: Mapping[str, Value]
    own_alerts: tuple[str, ...] | None = None  # those on a threshold; None if it is not known


class Timeline(Protocol):
    """Samples numbered from 0, the first taken as the run starts. Any thread may call it."""

    @property
    def run(self) -> Run: ...

    def __len__(self) -> int:
        """Samples so far."""

    def sample(self, index: int) -> Sample: ...

    def samples(self, indexes: Sequence[int]) -> Sequence[Sample]:
        """Several samples, in ascending order. It is much quicker than one at a time."""

    def index_at(self, t: float) -> int:
        """The last sample taken at or before `t`, or the first there is."""

    def totals(self, first: int, last: int, most: int) -> Sequence[Sample]:
        """At most `most` evenly spaced samples from `first` to `last`, both included.

        They may hold only the tables `system` and `response_times`, from which all figures come.
        """

    def events(self, start: int = 0) -> Sequence[Event]:
        """Events in order, from the `start`-th on."""

    def changes(self) -> Sequence[Change]: ...


@runtime_checkable
class KeepsFigures(Protocol):
    """A timeline that has stored the figures of each interval, as every recorded one has."""

    def peaks(self, names: Sequence[str], edges_s: Sequence[float]) -> Peaks:
        """The highest value of these figures, in each step from one of these times to the next."""


def evenly_spaced(first: int, last: int, most: int) -> Sequence[int]:
    """The indexes that `Timeline.totals` returns."""
    first = max(first, 0)
    if last - first < most:
        return range(first, last + 1)
    if most < 2:
        return [last] * max(most, 0)
    return [first + round(step * (last - first) / (most - 1)) for step in range(most)]
