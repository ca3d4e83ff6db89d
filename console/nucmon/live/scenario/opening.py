"""Opens the source that a scenario names, or previews it without starting it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from nucmon.errors import InputError, NucmonError
from nucmon.live.access import Access
from nucmon.live.guarded import open_guarded
from nucmon.live.scenario.model import Scenario
from nucmon.source import Preview, Request, Source
from nucmon.source.plugins import SOURCES, Plugin
from nucmon.source.protocol import Embedded, Remote


def open_scenario(
    scenario: Scenario,
    database: Path | None = None,
    vet: Callable[[Preview], None] = lambda preview: None,
    *,
    allow_changes: bool = False,
    query_text: bool = True,
    access: Access | None = None,
) -> Source:
    plugin = Plugin(SOURCES, scenario.source.partition(":")[0].strip())
    access = access or Access()
    for option, given in {
        "--ca-file": access.ca_file,
        "--save-replies": access.save_replies,
    }.items():
        if given and not isinstance(plugin.target, Remote):
            raise InputError(f"{option} does not apply to the source {plugin.entry.name}")
    if scenario.program and not isinstance(plugin.target, Embedded):
        raise InputError(f"a program runs on the engine, not on the source {plugin.entry.name}")
    request = replace(
        request_of(scenario),
        database=database,
        allow_changes=allow_changes,
        query_text=query_text,
        vet=vet,
        login=access.login,
        ca_file=access.ca_file,
        save_replies=access.save_replies,
        warn=access.warn,
    )
    if isinstance(plugin.target, Embedded):
        return plugin.target(request)
    return open_guarded(plugin, request)


def request_of(scenario: Scenario) -> Request:
    return Request(
        argument=scenario.source.partition(":")[2],
        deck=scenario.deck,
        settings=[(setting.name, setting.value) for setting in scenario.settings],
        places=[setting.place for setting in scenario.settings],
        seed=scenario.seed,
        commands=scenario.commands,
        duration_s=scenario.duration_s,
        program=scenario.program,
    )


class _Seen(NucmonError):
    """Raised to keep a source from starting once it has given its preview."""


def preview_scenario(scenario: Scenario) -> Preview:
    """Return the source's preview, or raise the error that starting it would raise."""
    seen: list[Preview] = []

    def stop(preview: Preview) -> None:
        seen.append(preview)
        raise _Seen

    try:
        with closing(open_scenario(scenario, vet=stop)) as source:
            return source
    except _Seen:
        return seen[0]
