"""The user's files that a trial reads, so that they can be fingerprinted or sent elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from nucmon.engine.model.profile import KINDS, Kind, built_in_profiles, load_profile
from nucmon.experiments.trials.trial import Trial
from nucmon.settings.parameter import Value


def files_read(trial: Trial, settings: Mapping[str, Value]) -> list[Path]:
    """Its deck, its profiles and those that they are based on. `settings` are its preview's."""
    found = [trial.deck.resolve()] if trial.deck else []
    for kind, path in _own_profiles(settings).items():
        layers = (layer.path for layer in load_profile(kind, str(path)).layers)
        found += [each for each in layers if each not in built_in_profiles(kind).values()]
    return found


def below(folder: Path, path: Path) -> Path:
    """Where a copy goes, so that one profile still finds another by a relative path."""
    return folder / path.relative_to(path.anchor)


def on_copies(trial: Trial, settings: Mapping[str, Value], folder: Path) -> Trial:
    """The same trial on copies `below` a folder. Its deck's path must be absolute."""
    moved = {str(kind): str(below(folder, path)) for kind, path in _own_profiles(settings).items()}
    return replace(trial.changed(moved), deck=trial.deck and below(folder, trial.deck))


def _own_profiles(settings: Mapping[str, Value]) -> dict[Kind, Path]:
    named = {kind: Path(str(settings.get(kind))) for kind in KINDS}
    return {kind: path for kind, path in named.items() if path.is_absolute()}
