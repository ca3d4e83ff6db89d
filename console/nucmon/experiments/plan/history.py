"""Takes what a plan starts from out of a history: the peak hour, and the growth so far."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.rules import shown
from nucmon.errors import InputError
from nucmon.experiments.plan.growth import Growth
from nucmon.experiments.whatif.evidence import EVEN_LOAD, Observed, observe
from nucmon.experiments.whatif.forecast import Range
from nucmon.formats.text import listed
from nucmon.history import planning
from nucmon.settings.parameter import Value


def peak_hour(
    path: Path, dbid: int | None, deck: Mapping[str, Value], was: Mapping[str, Value]
) -> tuple[Observed, dict[str, Value]]:
    """Return the hour, and the settings that have changed since."""
    peak = planning.peak_hour(path, dbid)
    name = f"database {peak.dbid} at {peak.started:%Y-%m-%d %H:%M}"
    run = observe(name, peak.timeline, deck, was)
    changes = {
        name: value
        for name, value in peak.settings_now.items()
        if name in ADARUN and name in PARAMETERS and run.given.get(name, value) != value
    }
    notes = ["Month 0 is the busiest hour of the history's last four weeks.", *peak.notes]
    if changes:
        since = listed([shown(changes, name) for name in changes])
        notes.append(f"Since that hour {since} took effect, and the plan starts with that.")
    if peak.generated:
        notes.append("The history is generated, and not that of a real database.")
    own = (note for note in run.notes if note != EVEN_LOAD)
    return replace(run, notes=(*notes, *own)), changes


def own_growth(path: Path, dbid: int | None, data_pct: float | None) -> tuple[Growth, list[str]]:
    """Return the growth that the history shows, and what the plan should say about it."""
    found = planning.yearly_growth(path, dbid)
    if (load := found.load) is None:
        raise InputError(
            f"the history shows the load for less than {planning.LEAST_GROWTH_DAYS} days, which is "
            "too short to tell its growth. Give one, as in --growth 25%"
        )
    notes = [
        f"The load's growth is its trend from {load.since} to {load.until}. Less than a year "
        "cannot tell growth from a season."
    ]
    if not load.is_clear:
        notes.append("That trend is not clear: the load may as well be steady.")
    if data_pct is not None:
        data = Range(data_pct, data_pct, data_pct)
    elif found.data is None:
        data = _range(load)
        notes.append(
            "The history does not show the size of the data, so it grows as the load does."
        )
    else:
        data = _range(found.data)
    return Growth(_range(load), data), notes


def _range(growth: planning.Growth) -> Range:
    return Range(growth.low_pct, growth.yearly_pct, growth.high_pct)
