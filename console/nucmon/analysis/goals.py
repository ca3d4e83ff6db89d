"""Defines the goals that tuning can aim at, and scores a run against a goal."""

from collections.abc import Mapping

from nucmon.metrics.catalog import FIGURES, Figure

GOALS: Mapping[str, Figure] = {
    "etr": FIGURES["etr"],
    "itr": FIGURES["itr"],
    "p99": FIGURES["response_p99_us"],
}

LEAST_ETR_SHARE = 0.9
"""The share of the original deck's ETR that a tuned run must keep.

Without this floor, a search could improve ITR or p99 simply by doing less work.
"""


def merit(goal: Figure, figures: Mapping[str, float | None], least_etr: float) -> float:
    """Scores a run so that twice as good is twice as high. A run that does not count gets 0."""
    value = figures[goal.name]
    if not value or (goal.name != "etr" and (figures["etr"] or 0) < least_etr):
        return 0.0
    return value if goal.better == "higher" else 1 / value
