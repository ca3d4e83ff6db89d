"""The machines that the nuclei can run on, with their default settings and service times."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from importlib.resources import files
from typing import Any

from nucmon.adabas.decks.reader import parse_deck
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.hardware import DATABASE, GOVERNED, HOST, MACHINE, MODELLED
from nucmon.engine.model.profile import Layer, load_profile, resolve
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.toml import TomlTable
from nucmon.settings.assignments import find_parameter
from nucmon.settings.parameter import Value
from nucmon.settings.values import parse_value


@dataclass(frozen=True, slots=True)
class MachineSpec:
    """Describes the machine that the `machine` setting names."""

    name: str
    title: str
    deck: Mapping[str, Value]  # the default, used when the user gives no deck
    settings: Mapping[str, Value] = field(default_factory=dict)  # used with any deck
    constants: Mapping[str, Any] | None = None  # the service times of a modelled one
    processor_cpw: float | None = None  # a governed machine's rating at those service times

    @property
    def modelled(self) -> bool:
        return self.constants is not None

    def lacks(self) -> dict[str, str]:
        """Return the settings that do not apply to this machine, each with the reason."""
        lacking = {}
        if self.processor_cpw is None:
            reason = f"{self.name} has no interactive rating; machine=as400 has"
            lacking = {parameter.name: reason for parameter in GOVERNED}
        if self.modelled:
            return {**lacking, "workload.warehouses": "a modelled database is set by `database`"}
        reason = "host is this computer as it is; choose a modelled one, such as machine=zec12"
        return {**lacking, **{parameter.name: reason for parameter in MODELLED}}


def find_machine(reference: str) -> MachineSpec:
    """Find a machine by `host`, the name of a built-in profile, or the path of a profile."""
    if reference == HOST:
        file = files("nucmon.engine") / "host.adarun"
        deck = parse_deck(file.read_text(encoding="ascii").splitlines(), file.name)
        return MachineSpec(HOST, "Engine on this host", deck.values)
    profile = load_profile("machine", reference)
    rated = profile.giving("processor_cpw")
    if (processor_cpw := rated.number("processor_cpw")) is not None and processor_cpw <= 0:
        raise rated.refuse("processor_cpw", "processor_cpw must be above 0")
    settings: dict[str, Value] = {}
    for layer in reversed(profile.layers):
        settings.update(_settings(layer, governed=processor_cpw is not None))
    deck_values = _deck(profile.giving("deck"))
    return MachineSpec(
        profile.name, profile.title, deck_values, settings, profile.tables, processor_cpw
    )


def with_values(tables: Mapping[str, Any] | None, values: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a profile's tables, and set values in the copy by dotted keys such as `io.read_us`."""
    copy = deepcopy(dict(tables or {}))
    for key, value in values.items():
        *path, name = key.split(".")
        reduce(lambda table, part: table.setdefault(part, {}), path, copy)[name] = value
    return copy


def _deck(top: TomlTable) -> Mapping[str, Value]:
    if not (text := top.get("deck", str)):
        return {}
    with located(top.place("deck")):
        deck = parse_deck(text.splitlines(), "the deck")
    if deck.findings:
        raise top.refuse("deck", f"in the deck, {deck.findings[0]}")
    return deck.values


def _settings(layer: Layer, *, governed: bool) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name, given, place in layer.top.section("settings").leaves():
        with located(place):
            parameter = find_parameter(PARAMETERS.values(), name)
            if parameter is MACHINE or parameter.name == "workload.warehouses":
                raise InputError(f"a profile cannot set {parameter.name}")
            if parameter in GOVERNED and not governed:
                raise InputError(f"{parameter.name} needs processor_cpw at the top of the profile")
            values[parameter.name] = value = parse_value(parameter, str(given))
            if parameter is DATABASE:
                values[parameter.name] = resolve("database", str(value), layer.path.parent)
    return values


Machine = MachineSpec  # the released name
