"""Builds the summary of a run, which is the object that `run --json` and `report --json` print."""

from typing import Any

from nucmon.analysis.span import Span
from nucmon.metrics.figures import figures
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value


def summary(
    timeline: Timeline, start_s: float | None = None, end_s: float | None = None
) -> dict[str, Any]:
    """Computes every figure over a run or a range of it, and adds the settings at its end."""
    interval = Span.between(timeline, start_s, end_s).answered().interval()
    return {
        "name": timeline.run.name,
        "source": timeline.run.description.name,
        "modelled": timeline.run.description.modelled,
        "start_s": interval.before.t,
        "end_s": interval.after.t,
        **figures(interval),
        "settings": settings_at(timeline, None if end_s is None else interval.after.t),
    }


def settings_at(
    timeline: Timeline, t: float | None = None, nucleus: int | None = None
) -> dict[str, Value]:
    """Returns the settings of the whole source, or of one nucleus, at a time or at the end."""
    settings = dict(timeline.run.settings)
    for change in timeline.changes():
        if (t is None or change.t <= t) and change.nucleus in (None, nucleus):
            settings[change.name] = change.new
    return settings
