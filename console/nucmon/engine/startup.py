"""Works out the engine's first settings from the deck, the run options and the database."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nucmon import _engine
from nucmon.adabas.decks.reader import Deck, read_deck
from nucmon.adabas.decks.review import not_acted_on, objections
from nucmon.adabas.devices import engine_device
from nucmon.adabas.nucleus.autotune import AUTOTUNE
from nucmon.adabas.nucleus.catalog import PARAMETERS, WORKLOAD
from nucmon.adabas.nucleus.hardware import MACHINE
from nucmon.adabas.nucleus.idle import idle_settings
from nucmon.adabas.nucleus.in_force import Settings, notes_on
from nucmon.adabas.nucleus.memory import memory_limit_bytes, refuse_beyond_memory
from nucmon.adabas.nucleus.rules import Values
from nucmon.engine.disk_space import refuse_beyond_disk
from nucmon.engine.model.machines import MachineSpec, find_machine
from nucmon.engine.model.profile import Profile, load_profile
from nucmon.engine.model.scale import automatic_scale, cramped_pools, exact_scale, model_bytes
from nucmon.engine.model.setup import Model
from nucmon.engine.scratch import scratch_home
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.settings.assignments import find_parameter
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value
from nucmon.settings.values import parse_value
from nucmon.source import Request

NO_BUILT_IN_USERS = "the built-in users do not run on a database that a program has made or opened"

_WORKLOAD_NAMES = frozenset(parameter.name for parameter in (*WORKLOAD, *AUTOTUNE))


@dataclass(frozen=True, slots=True)
class Inputs:
    """A deck and profiles as values. Each one that is given is used in place of its file."""

    deck: Deck | None = None
    machine: MachineSpec | None = None
    database: Profile | None = None


@dataclass(frozen=True, slots=True)
class Startup:
    """Settings that the engine can run, with the warnings and notes for the operator."""

    machine: MachineSpec
    settings: Settings
    findings: list[SettingFinding]
    model: Model | None = None  # on a modelled machine
    inputs: Inputs = field(default_factory=Inputs)  # what a modelled run was planned from
    folder: Path | None = None  # on this computer, the database's folder or where it will be made


def plan_startup(
    request: Request, inputs: Inputs | None = None, *, built_in_users: bool = True
) -> Startup:
    """Plan a start without creating or changing anything. InputError lists every mistake."""
    typed = parse_settings(request.settings, request.places)
    inputs = inputs or Inputs()
    machine = inputs.machine or find_machine(str(typed.get(MACHINE.name, MACHINE.default)))
    _refuse_what_it_lacks(machine, typed, request)
    deck = inputs.deck or (read_deck(request.deck) if request.deck else Deck())
    explicit = {**deck.values, **typed}
    built_in = _built_in(machine, explicit, own_deck=request.deck is not None)
    given = {**built_in, **explicit, MACHINE.name: machine.name}

    stored = _stored(request.database, explicit)
    findings = [f for f in deck.findings if f.name not in typed]
    if request.deck:
        findings += [f for f in objections(deck) if typed.keys().isdisjoint(f.names)]
    if built_in_users and stored and "workload.warehouses" not in stored:
        built_in_users = False
        findings.append(SettingFinding("info", "workload", NO_BUILT_IN_USERS))
        if request.commands is not None:
            raise InputError(f"--commands would never be reached: {NO_BUILT_IN_USERS}")
    settings = Settings.starting_with({**given, **stored}, machine.lacks())
    if not built_in_users:
        settings = _without_workload(settings, typed)

    unreadable = {f.name for f in findings if f.level == "error"}
    defaults = {**{name: parameter.default for name, parameter in PARAMETERS.items()}, **built_in}
    for finding in (
        *settings.findings(about=explicit),
        *idle_settings(defaults, settings.values, explicit),
        *notes_on(given, settings),
    ):
        if unreadable.isdisjoint(finding.names):
            from_deck = typed.keys().isdisjoint(finding.names)
            findings.append(deck.locate(finding) if from_deck else finding)
    findings = list(_placed(findings, request.deck))
    if errors := [finding.message for finding in findings if finding.level == "error"]:
        raise InputError("\n".join(errors))

    findings += not_acted_on(explicit)
    if machine.modelled:
        database = inputs.database or load_profile("database", settings.values["database"])
        startup = _modelled(machine, database, settings, findings, request)
        return replace(startup, inputs=Inputs(deck, machine, database))
    refuse_beyond_memory(settings, memory_limit_bytes())
    folder = request.database or scratch_home()
    refuse_beyond_disk(settings, folder, loading=built_in_users and not stored)
    return Startup(machine, settings, findings, folder=folder)


def parse_settings(
    pairs: Sequence[tuple[str, str]], places: Sequence[str] = ()
) -> dict[str, Value]:
    """Parse typed names and values. If a setting is given twice, the later value wins."""
    values = {}
    for number, (name, text) in enumerate(pairs):
        with located(places[number]) if places else nullcontext():
            parameter = find_parameter(PARAMETERS.values(), name)
            values[parameter.name] = parse_value(parameter, text)
    return values


def _refuse_what_it_lacks(machine: MachineSpec, typed: Iterable[str], request: Request) -> None:
    lacking = machine.lacks()
    if refusals := [f"{name} does not apply: {lacking[name]}" for name in typed if name in lacking]:
        raise InputError("\n".join(refusals))
    if machine.modelled and request.database:
        raise InputError(
            f"a database folder needs machine=host: {machine.name} is a model, without records"
        )


def _built_in(machine: MachineSpec, explicit: Values, *, own_deck: bool) -> dict[str, Value]:
    """Return the machine's default settings, except any that conflict with the given ones."""
    values = {**({} if own_deck else machine.deck), **machine.settings}
    if own_deck or explicit.get("CLUSTER") == "NO":
        values.pop("nuclei", None)
    if explicit.get("CLUSTER") == "SYSPLEX":
        values.pop("CLUCACHEUNCHANGED", None)
    if "workload.think" in explicit:
        values.pop("workload.interactive_pct", None)
    if {**values, **explicit}.get("workload") == "mixed" and values.get("workload.think") == 0:
        del values["workload.think"]  # users who never pause are not interactive
    return values


def _modelled(
    machine: MachineSpec,
    database: Profile,
    settings: Settings,
    findings: list[SettingFinding],
    request: Request,
) -> Startup:
    scale = settings.values["machine.scale"] or automatic_scale(
        settings, request.commands, request.duration_s
    )
    exact = exact_scale(scale, request.commands)
    in_force = scale if math.isclose(scale, exact, rel_tol=1e-3) else exact
    settings = settings.changed({"database": database.name, "machine.scale": in_force})
    refuse_beyond_memory(settings, memory_limit_bytes(), model_bytes(settings, database.tables))
    model = Model(machine, database.tables, exact)
    return Startup(machine, settings, [*findings, *cramped_pools(settings)], model)


def _stored(folder: Path | None, explicit: dict[str, Value]) -> dict[str, Any]:
    """Return the settings that were fixed when an existing database was created."""
    described = _engine.describe(str(folder)) if folder else None
    if described is None:
        return {}
    facts = json.loads(described)
    stored = {"DEVICE": str(facts["device"])}
    if facts["warehouses"] is not None:
        stored["workload.warehouses"] = facts["warehouses"]
    for name, value in stored.items():
        given = explicit.get(name, value)
        if (engine_device(str(given)) if name == "DEVICE" else given) != value:
            raise InputError(
                f"{name}={explicit[name]}, but the database in {folder} was made with "
                f"{name}={value}; set that, or use a new folder"
            )
    return stored


def _without_workload(settings: Settings, typed: Iterable[str]) -> Settings:
    for name in typed:
        if name in _WORKLOAD_NAMES:
            raise InputError(f"{name} does not apply: {NO_BUILT_IN_USERS}")
    return Settings({n: value for n, value in settings.values.items() if n not in _WORKLOAD_NAMES})


def _placed(findings: list[SettingFinding], deck: Path | None) -> Iterator[SettingFinding]:
    for finding in sorted(findings, key=lambda finding: finding.line or 0):
        yield replace(finding, message=f"{deck}, {finding}") if finding.line else finding
