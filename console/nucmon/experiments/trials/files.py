"""Lists the user's files that a trial reads, so that a sweep can tell when they change."""

from collections.abc import Mapping
from pathlib import Path

from nucmon.engine.model.profile import KINDS, built_in_profiles, load_profile
from nucmon.experiments.trials.trial import Trial
from nucmon.settings.parameter import Value


def files_read(trial: Trial, settings: Mapping[str, Value]) -> list[Path]:
    """Return the deck, the profiles and their bases. `settings` come from the trial's preview."""
    found = [trial.deck.resolve()] if trial.deck else []
    for kind in KINDS:
        if (path := Path(str(settings.get(kind)))).is_absolute():
            layers = (layer.path for layer in load_profile(kind, str(path)).layers)
            found += [each for each in layers if each not in built_in_profiles(kind).values()]
    return found
