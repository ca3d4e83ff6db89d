"""The settings that a search may choose from, and the memory that they must fit in."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nucmon.adabas.adarun import K, M
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.derived import most_fmxio
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.memory import memory_parts
from nucmon.adabas.nucleus.rules import LBP_BYTES_A_THREAD
from nucmon.errors import InputError
from nucmon.experiments.axes import Axis, ladder
from nucmon.formats.text import format_size
from nucmon.settings.parameter import Value

Choice = Mapping[str, Value]
"""A value for each axis."""

_POOL_SPAN = 64  # the smallest size tried for a pool is its largest divided by this


def pools_bytes(settings: Mapping[str, Value]) -> int:
    """Return the memory that counts against the budget: pools, log buffers, shared structures."""
    parts = memory_parts(Settings(settings))
    return sum(size_bytes for name, size_bytes in parts.items() if PARAMETERS[name].adarun)


class Space:
    """The choices of a search. Unless the user gives axes, it varies the usual settings."""

    def __init__(
        self, start: Mapping[str, Value], budget_bytes: int, axes: Sequence[Axis] = ()
    ) -> None:
        self.axes = [_ascending(axis) for axis in axes or _usual_axes(start, budget_bytes)]
        self.start = {axis.name: start.get(axis.name) for axis in self.axes}
        self.budget_bytes = budget_bytes
        self._settings = start
        self._own_axes = bool(axes)
        least = {axis.name: axis.values[0] for axis in self.axes}
        if not self.affords(least):
            raise InputError(
                f"--memory: {format_size(budget_bytes)} is too little; even the smallest "
                f"settings take {format_size(self._bytes(least))}"
            )

    def affords(self, choice: Choice) -> bool:
        return self._bytes(choice) <= self.budget_bytes

    def within_bounds(self, choice: Choice) -> bool:
        """Whether it fits the budget, and any ranges that the user gave."""
        inside = all(_spans(axis, choice[axis.name]) for axis in self.axes)
        return self.affords(choice) and (inside or not self._own_axes)

    def allows(self, choice: Choice) -> bool:
        return self.within_bounds(choice) and (choice == self.start or not self._excess(choice))

    def fitted(self, wanted: Choice) -> Choice:
        """Reduce a choice until it is allowed, so that no run is wasted on an unusable one."""
        choice = dict(wanted)
        while True:
            steps = [
                {**choice, axis.name: axis.values[position - 1]}
                for axis in self.axes
                if axis.numeric and (position := axis.values.index(choice[axis.name]))
                if not self.affords(choice) or axis.name == self._excess(choice)
            ]
            if not steps:
                return choice
            choice = min(steps, key=self._bytes)

    def guesses(self) -> Iterator[Choice]:
        """Yield what an administrator would try first: all pools large, then each in turn."""
        middle = {axis.name: axis.values[len(axis.values) * 2 // 3] for axis in self.axes}
        pools = [axis for axis in self.axes if axis.name in ("LBP", "CLUCACHESIZE")]
        yield middle | {axis.name: axis.values[-1] for axis in pools}
        for axis in pools:
            others = {other.name: other.values[len(other.values) // 3] for other in pools}
            yield middle | others | {axis.name: axis.values[-1]}

    def _bytes(self, choice: Choice) -> int:
        return pools_bytes({**self._settings, **choice})

    def _excess(self, choice: Choice) -> str | None:
        """Name a setting that is too large for LBP, unless the deck or the user asks for that."""
        if self._own_axes:
            return None
        values: dict[str, Any] = {**self._settings, **choice}
        start: Mapping[str, Any] = self._settings
        if values["NT"] * LBP_BYTES_A_THREAD > values["LBP"]:
            return "NT"
        as_published = start["CLUSTER"] != "NO" and start["LFIOP"] >= start["LBP"]
        return "LFIOP" if values["LFIOP"] >= values["LBP"] and not as_published else None


def _usual_axes(settings: Mapping[str, Any], budget_bytes: int) -> Iterator[Axis]:
    def rungs(name: str, lowest: int, highest: int) -> Axis:
        parameter = PARAMETERS[name]
        values = ladder(lowest // 2, 2 * max(lowest, highest))[1:-1]
        within = [value for value in values if lowest <= value <= highest] or [lowest]
        return Axis(parameter, tuple(within))

    def pool(name: str, least_bytes: int, most_bytes: int) -> Axis:
        parameter = PARAMETERS[name]
        if parameter.adabas_maximum and settings[name] <= parameter.adabas_maximum:
            most_bytes = min(most_bytes, parameter.adabas_maximum)
        return rungs(name, max(least_bytes, most_bytes // _POOL_SPAN), most_bytes)

    yield pool("LBP", 512 * K, budget_bytes // settings["nuclei"])
    yield rungs("NT", 4, 192)
    if settings["CLUSTER"] != "NO":
        yield pool("CLUCACHESIZE", M, budget_bytes)
    if settings["CLUSTER"] == "LOCAL":
        yield Axis(PARAMETERS["CLUCACHEUNCHANGED"], ("NO", "YES"))
    if settings.get("workload") == "read-only":
        return
    yield pool("LFIOP", 128 * K, budget_bytes // 8)
    yield rungs("FMXIO", 1, most_fmxio(settings))
    yield rungs("NWORK1BUFFERS", 1, 64)
    if settings["NPLOG"] or settings["DUALPLS"]:
        yield rungs("NPLOGBUFFERS", 1, 64)


def _ascending(axis: Axis) -> Axis:
    numbers: list[Any] = list(axis.values)
    return Axis(axis.parameter, tuple(sorted(numbers))) if axis.numeric else axis


def _spans(axis: Axis, value: Any) -> bool:
    if axis.numeric and value is not None:
        return bool(axis.values[0] <= value <= axis.values[-1])
    return value in axis.values
