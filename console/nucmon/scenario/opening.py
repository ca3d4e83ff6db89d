"""Opens the source that a scenario names, or only looks at what it would be."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from nucmon.plugins import load_plugin
from nucmon.scenario.model import Scenario
from nucmon.source import Opener, Preview, Request, Source


def open_scenario(
    scenario: Scenario,
    database: Path | None = None,
    vet: Callable[[Preview], None] = lambda preview: None,
) -> Source:
    name, _, argument = scenario.source.partition(":")
    opener: Opener = load_plugin("nucmon.sources", name)
    return opener(
        Request(
            argument=argument,
            deck=scenario.deck,
            settings=[(setting.name, setting.value) for setting in scenario.settings],
            places=[setting.place for setting in scenario.settings],
            database=database,
            seed=scenario.seed,
            commands=scenario.commands,
            vet=vet,
        )
    )


class _Seen(Exception):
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
