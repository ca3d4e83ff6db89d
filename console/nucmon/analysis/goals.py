"""What tuning aims at, and how runs are ranked by it."""

from collections.abc import Mapping

from nucmon.metrics.catalog import FIGURES, Figure

GOALS: Mapping[str, Figure] = {
    "etr": FIGURES["etr"],
    "itr": FIGURES["itr"],
    "p99": FIGURES["response_p99_us"],
}

LEAST_ETR_SHARE = 0.9
"""Of the deck's own ETR. Doing less work would be the easy way to a good ITR or p99."""


def merit(goal: Figure, figures: Mapping[str, float | None], least_etr: float) -> float:
    """Higher is better and in proportion. 0 is for a run that does not count."""
    value = figures[goal.name]
    if not value or (goal.name != "etr" and (figures["etr"] or 0) < least_etr):
        return 0.0
    return value if goal.better == "higher" else 1 / value
