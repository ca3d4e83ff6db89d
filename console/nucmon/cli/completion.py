"""Completes the names of runs, scenarios and sources. If none matches, the shell offers files."""

from pathlib import Path


def runs(incomplete: str) -> list[str]:
    from nucmon.live.runs import LATEST, sample_runs
    from nucmon.recording.folder import SUFFIX, recordings

    names = [LATEST, *sample_runs(), *(path.stem for path in recordings())]
    return _beginning(incomplete, [*names, *_here(SUFFIX)])


def scenarios(incomplete: str) -> list[str]:
    from nucmon.live.runs import sample_runs

    return _beginning(incomplete, [*sample_runs(), *_here(".toml")])


def sources(incomplete: str) -> list[str]:
    from nucmon.source.plugins import SOURCES, plugin_names

    return _beginning(incomplete, plugin_names(SOURCES))


def _here(suffix: str) -> list[str]:
    return [path.name for path in Path().glob(f"*{suffix}")]


def _beginning(incomplete: str, names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name.startswith(incomplete)]
