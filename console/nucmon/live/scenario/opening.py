"""Opens the source that a scenario names, or only looks at what it would be."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from nucmon.errors import NucmonError
from nucmon.live.guarded import open_guarded
from nucmon.live.scenario.model import Scenario
from nucmon.source import Preview, Request, Source
from nucmon.source.plugins import SOURCES, Plugin


def open_scenario(
    scenario: Scenario,
    database: Path | None = None,
    vet: Callable[[Preview], None] = lambda preview: None,
    *,
    allow_changes: bool = False,
    query_text: bool = True,
) -> Source:
    name, _, argument = scenario.source.partition(":")
    plugin = Plugin(SOURCES, name.strip())
    request = Request(
        argument=argument,
        deck=scenario.deck,
        settings=[(setting.name, setting.value) for setting in scenario.settings],
        places=[setting.place for setting in scenario.settings],
        database=database,
        seed=scenario.seed,
        commands=scenario.commands,
        duration_s=scenario.duration_s,
        allow_changes=allow_changes,
        query_text=query_text,
        vet=vet,
    )
    if not plugin.entry.module.startswith("nucmon."):
        return open_guarded(plugin, request)
    # The engine is no guest: it may take long over a large database, and its failure ends the run.
    source: Source = plugin.target(request)
    return source


class _Seen(NucmonError):
    """Stops a source from starting, once its preview is at hand."""


def preview_scenario(scenario: Scenario) -> Preview:
    """The settings that it would start with. Raises what starting it would be refused for."""
    seen: list[Preview] = []

    def stop(preview: Preview) -> None:
        seen.append(preview)
        raise _Seen

    try:
        with closing(open_scenario(scenario, vet=stop)) as source:
            return source
    except _Seen:
        return seen[0]
