"""The changes that may cure a fault, and what each costs against the others."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.derived import keeps_unchanged, private_bytes
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import LBP_BYTES_A_THREAD
from nucmon.experiments.axes import ladder
from nucmon.experiments.plan import faults
from nucmon.experiments.plan.faults import Fault
from nucmon.experiments.whatif.evidence import THREADS
from nucmon.experiments.whatif.projection import SERVED, Projection
from nucmon.experiments.whatif.stand_in import ARMS, SPEED
from nucmon.settings.parameter import Unit, Value

Upgrade = dict[str, Value]

_POOLS = ("LBP", "CLUCACHESIZE", "CASSOMAXS", "CDATAMAXS")
_COSTS = {
    **dict.fromkeys(_POOLS, 2),
    **dict.fromkeys(("nuclei", "CLUSTER"), 4),
    **{"machine.cps": 16, "machine.storage": 24, SPEED: 32, "machine.cpw": 32, ARMS: 64},
    "machine.interactive_cpw": 32,
}
"""Only their order matters. Any other setting costs 1."""

_SPEEDS = (1.1, 1.25, 1.5, 2.0, 3.0, 4.0)
_MOST_MEMORY_FACTOR = 16  # of today's, as the miss curve is a guess beyond that
_MOST_ARMS = 60_000
_AIM_PCT = 55  # the use that a first guess aims for
_USABLE_STORAGE_SHARE = 0.9


def cost(upgrade: Upgrade) -> int:
    return sum(_COSTS.get(name, 1) for name in upgrade)


class Upgrades:
    """The upgrades of a system that has `settings`, and had `today`'s before any change."""

    def __init__(self, today: Mapping[str, Any], changes: Mapping[str, Value]) -> None:
        self._today = today
        self.settings: Mapping[str, Any] = {**today, **changes}

    def for_fault(self, fault: Fault, projection: Projection) -> Iterator[Upgrade]:
        def enough(figure: str, aim_pct: float = _AIM_PCT) -> float:
            served = projection.figures[SERVED] / 100
            return projection.figures.get(figure, 0.0) / served / aim_pct

        match fault:
            case faults.FEW_THREADS:
                yield self._times(NT=max(enough(THREADS, 40), 1.5))
                yield self._more_memory(2)
                yield self._more_nuclei(enough(THREADS))
            case faults.NUCLEUS:
                for aim_pct in (_AIM_PCT, _AIM_PCT / 2):  # a cluster has its own overhead
                    yield self._more_nuclei(enough("nucleus_busy_pct", aim_pct))
                yield self._faster(enough("nucleus_busy_pct"))
            case faults.PROCESSORS:
                if "machine.cpw" not in self.settings:  # where the rating sets the total power
                    yield self._times(**{"machine.cps": enough("cpu_busy_pct")})
                yield self._faster(enough("cpu_busy_pct"))
            case faults.DISKS | faults.READS:
                yield from (self._more_memory(2), self._more_memory(4))
                yield {"machine.zhpf": "on"} if self.settings.get("machine.zhpf") == "off" else {}
                yield self._times(**{ARMS: enough("arm_busy_pct", 25)})
            case faults.STORAGE:
                yield self._times(**{"machine.storage": 2})
            case faults.SHARED_CACHE | faults.FLUSH:
                yield self._times(FMXIO=2)
                yield self._times(CLUCACHESIZE=2)
            case faults.LOG:
                yield self._times(NWORK1BUFFERS=8, NPLOGBUFFERS=8)
            case faults.KNEE:
                rating = {"machine.interactive_cpw": enough("knee_used_pct")}
                yield self._times(**rating)
                yield self._times(**rating, **{"machine.cpw": enough("knee_used_pct")})
            case Fault(resource=faults.QUEUE):
                fullest = faults.fullest_queue(projection)
                fills = projection.queues.items()
                yield self._times(
                    **{n: pct / _AIM_PCT for n, pct in fills if pct > _AIM_PCT or n == fullest}
                )

    def advised(self, projection: Projection) -> Iterator[Upgrade]:
        """What the diagnosis of the trial would set, as far as the real system has it."""
        for finding in projection.findings:
            values = finding["set"]
            if finding["level"] != "info" and values.keys() <= self.settings.keys():
                yield {n: v for n, v in values.items() if self._is_in_reach(n, v)}

    def is_allowed(self, upgrade: Upgrade) -> bool:
        """Whether nucmon can run it, and real Adabas would start with it."""
        given = {n: v for n, v in {**self.settings, **upgrade}.items() if n in PARAMETERS}
        findings = Settings.starting_with(given).findings(about=upgrade)
        return not any(each.level == "error" or each.stops_adabas for each in findings)

    def completed(self, upgrade: Upgrade) -> Upgrade:
        """Add what the upgrade needs beside it: room in the pool, and storage for the pools."""
        after = {**self.settings, **upgrade}
        if "NT" in upgrade and (needed := after["NT"] * LBP_BYTES_A_THREAD / after["LBP"]) > 1:
            upgrade = upgrade | self._times(LBP=needed)
        if "machine.storage" in after:
            asked_bytes = _memory_bytes({**after, **upgrade})
            room_bytes = after["machine.storage"] * after.get("machine.systems", 1)
            needed = asked_bytes / _USABLE_STORAGE_SHARE / room_bytes
            if needed > 1 and asked_bytes > _memory_bytes(self.settings):
                upgrade = upgrade | self._times(**{"machine.storage": needed})
        return upgrade

    def lesser(self, name: str, value: Value) -> list[Value]:
        """The present value, and the round values between it and `value`, in rising order."""
        old = self.settings[name]
        if name == SPEED:
            return [old, *(each for each in self._speeds() if old < each < float(value or 0))]
        if isinstance(old, int) and isinstance(value, int) and old < value:
            return [*_rungs(name, old, value)[:-1]]
        return [old]

    def _times(self, **factors: float) -> Upgrade:
        """Raise each of the settings that is known to a round value, by at least one step."""
        found: Upgrade = {}
        for name, factor in factors.items():
            if old := self.settings.get(name):
                rungs = _rungs(name, old, math.ceil(2 * max(factor, 1) * old) + 1)[1:-1]
                value = min(next(v for v in rungs if v >= factor * old), self._most(name))
                found |= {name: value} if value > old else {}
        return found

    def _more_memory(self, factor: float) -> Upgrade:
        """More of the memory that holds most of the unchanged blocks."""
        values = self.settings
        shared = values["CLUSTER"] != "NO" and keeps_unchanged(values)
        if shared and values["CLUCACHESIZE"] > private_bytes(values):
            return self._times(CLUCACHESIZE=factor)
        return self._times(LBP=factor)

    def _more_nuclei(self, factor: float) -> Upgrade:
        values, upgrade = self.settings, self._times(nuclei=factor)
        if upgrade and values["CLUSTER"] == "NO":
            upgrade["CLUSTER"] = "LOCAL"
            upgrade |= {} if values["LFIOP"] else {"LFIOP": values["LBP"] // 4}
        return upgrade

    def _faster(self, factor: float) -> Upgrade:
        old = self.settings[SPEED]
        faster = [each for each in self._speeds() if each > old]
        enough = [each for each in faster if each >= factor * old] or faster[-1:]
        return {SPEED: enough[0]} if enough else {}

    def _speeds(self) -> list[float]:
        return [round(self._today[SPEED] * each, 3) for each in _SPEEDS]

    def _is_in_reach(self, name: str, value: Value) -> bool:
        return not isinstance(value, int) or value <= self._most(name)

    def _most(self, name: str) -> int:
        if name == ARMS:
            return _MOST_ARMS
        if name == "nuclei":
            return 32 if self.settings["CLUSTER"] == "SYSPLEX" else 31
        parameter = PARAMETERS[name]
        limits = [
            parameter.maximum,
            None if parameter.unit is Unit.BYTES else parameter.adabas_maximum,
        ]
        if name in _POOLS and self._today.get(name):
            limits.append(_MOST_MEMORY_FACTOR * self._today[name])
        return int(min((limit for limit in limits if limit), default=1 << 60))


def _rungs(name: str, lowest: int, highest: int) -> list[int]:
    """Both ends and the round values between them. Nuclei and processors come one at a time."""
    if name in ("nuclei", "machine.cps"):
        return list(range(lowest, highest + 1))
    if name == ARMS or PARAMETERS[name].unit is Unit.BYTES or highest <= 250:
        return ladder(lowest, highest)
    decimal = (
        step * 10**power // 10 for power in range(1, 10) for step in (10, 15, 20, 30, 50, 70)
    )
    return [lowest, *(rung for rung in decimal if lowest < rung < highest), highest]


def _memory_bytes(values: Mapping[str, Any]) -> int:
    shared_bytes = values["CLUCACHESIZE"] or 0 if values["CLUSTER"] == "LOCAL" else 0
    return int(values["nuclei"] * private_bytes(values) + shared_bytes)
