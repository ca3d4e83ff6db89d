"""The complete, immutable settings of a running engine. A change makes a new copy."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from nucmon.adabas.adarun import M
from nucmon.adabas.devices import BLOCK_BYTES, engine_device
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.hardware import GOVERNED, MODELLED
from nucmon.adabas.nucleus.rules import Values, engine_findings, processors
from nucmon.errors import InputError
from nucmon.formats.quantities import exact_size
from nucmon.formats.text import listed
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value

_LOCK_BYTES = 128
_LEAST_LFIOP_BYTES = 80_000
_STRUCTURES = ("CLUCACHESIZE", "CLULOCKSIZE")
_NOT_ON_HOST = frozenset(parameter.name for parameter in (*MODELLED, *GOVERNED))


@dataclass(frozen=True, slots=True)
class Settings:
    """The values for the whole cluster, and the overrides of single nuclei.

    A derived value, such as the size that LFIOP=1 stands for, is calculated once, when it is given.
    A later change therefore alters only what it names, and the old value undoes it exactly.
    """

    values: Values
    overrides: Mapping[int, Values] = field(default_factory=dict)

    @classmethod
    def starting_with(cls, given: Values, lacking: Collection[str] = _NOT_ON_HOST) -> Self:
        """Fill in the defaults. `lacking` names the settings that this machine does not have."""
        values: dict[str, Any] = {n: p.default for n, p in PARAMETERS.items() if not p.ignored}
        values = {name: v for name, v in {**values, **given}.items() if name not in lacking}
        if "nuclei" not in given and values["CLUSTER"] != "NO":
            values["nuclei"] = 2
        if "NISNHQ" not in given:
            values["NISNHQ"] = min(max(values["NISNHQ"], 2 * values["NH"] // values["NU"]), 65_535)
        if "FMXIO" not in given and values["ASYTVS"] == "NO":
            values["FMXIO"] = 60
        return cls(_with_derived_values(values))

    @property
    def nuclei(self) -> range:
        """The nuclei's numbers."""
        return range(1, self.values["nuclei"] + 1)

    def of(self, nucleus: int | None) -> Values:
        """The values of one nucleus, or of the cluster."""
        if nucleus is None:
            return self.values
        if nucleus not in self.nuclei:
            only = f"they are 1 to {len(self.nuclei)}" if len(self.nuclei) > 1 else "there is one"
            raise InputError(f"there is no nucleus {nucleus}; {only}")
        return {**self.values, **self.overrides.get(nucleus, {})}

    def changed(self, changes: Mapping[str, Value], nucleus: int | None = None) -> "Settings":
        """A copy with these changes. A change for the cluster removes the nuclei's overrides."""
        if nucleus is not None:
            return self._changed_for(nucleus, changes)
        values = _with_derived_values({**self.values, **changes})
        for name, value in changes.items():
            if value is None and name in _STRUCTURES and values[name] is not None:
                raise InputError(f"{name} needs a value in a cluster")
        overrides = {
            number: {name: value for name, value in own.items() if name not in changes}
            for number, own in self.overrides.items()
            if number <= values["nuclei"]
        }
        return Settings(values, overrides)

    def findings(self, about: Collection[str]) -> list[SettingFinding]:
        """Every error, and the warnings and notes that involve the settings in `about`."""
        found = list(engine_findings(self.values))
        for nucleus in sorted(self.overrides):
            own = [f for f in engine_findings(self.of(nucleus)) if f not in found]
            found += [replace(f, message=f"nucleus {nucleus}: {f.message}") for f in own]
        return [f for f in found if f.level == "error" or any(name in about for name in f.names)]

    def _changed_for(self, nucleus: int, changes: Mapping[str, Value]) -> "Settings":
        if shared := [name for name in changes if not PARAMETERS[name].per_nucleus]:
            own = listed([name for name, p in PARAMETERS.items() if p.per_nucleus])
            raise InputError(
                f"{listed(shared)} cannot differ between nuclei; leave out NUCLEUS. "
                f"A nucleus can have its own {own}"
            )
        values = {**self.of(nucleus), **changes}
        differing = {name: value for name, value in values.items() if value != self.values[name]}
        return Settings(self.values, {**self.overrides, nucleus: differing})


def notes_on(given: Values, settings: Settings) -> Iterator[SettingFinding]:
    """Findings that explain where a value in force differs from the one that was given."""
    if (lfiop := given.get("LFIOP")) and lfiop != settings.values["LFIOP"]:
        size = exact_size(settings.values["LFIOP"])
        if lfiop == 1:
            yield SettingFinding("info", "LFIOP", f"LFIOP=1 means a quarter of LBP, here {size}")
        else:
            yield SettingFinding(
                "warning", "LFIOP", f"LFIOP={lfiop} is raised to its minimum, {size}"
            )
    if (device := given.get("DEVICE")) and device != settings.values["DEVICE"]:
        reason = "the nearest that its engine has" if device in BLOCK_BYTES else "its default"
        message = (
            f"DEVICE={device}: nucmon runs with the block sizes of "
            f"{settings.values['DEVICE']}, which is {reason}"
        )
        yield SettingFinding("warning", "DEVICE", message)
    if given.get("CLUSTER", "NO") != "NO":
        for name in _STRUCTURES:
            if given.get(name) is None and (size_bytes := settings.values[name]):
                message = f"{name} is not given, so nucmon uses {exact_size(size_bytes)}"
                yield SettingFinding("info", name, message, related=("CLUSTER",))


def _with_derived_values(values: dict[str, Any]) -> dict[str, Any]:
    values["DEVICE"] = engine_device(values["DEVICE"])
    if values["LFIOP"] == 1:
        values["LFIOP"] = values["LBP"] // 4
    if values["LFIOP"]:
        values["LFIOP"] = max(values["LFIOP"], _LEAST_LFIOP_BYTES)
    if values["CLUSTER"] != "NO":
        # A sysplex's structures are sized outside ADARUN, so its deck has neither of these.
        if values["CLUCACHESIZE"] is None:
            values["CLUCACHESIZE"] = _megabytes(64, values["nuclei"] * values["LBP"])
        if values["CLULOCKSIZE"] is None:
            values["CLULOCKSIZE"] = _megabytes(16, values["nuclei"] * values["NH"] * _LOCK_BYTES)
    if values.get("workload") == "mixed" and values["workload.batch_jobs"] is None:
        # A fast processor needs more jobs to stay busy while some of them wait for the disks.
        by_rating = min(values.get("machine.cpw", 0) // 100, 50)
        values["workload.batch_jobs"] = max(3 * processors(values), 4, by_rating)
    return {name: v for name, v in values.items() if v is not None or not PARAMETERS[name].ignored}


def _megabytes(least: int, wanted_bytes: int) -> int:
    """Round up to whole megabytes, from `least` up to the 2G that Adabas 7.4.4 allows."""
    return min(max(least, -(-wanted_bytes // M)), 2048) * M
