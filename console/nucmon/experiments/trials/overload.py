"""Tells whether a trial was overloaded, so that its figures are not mistaken for good ones."""

from collections.abc import Mapping
from typing import Any

from nucmon.adabas.nucleus.rules import all_jobs

LEAST_SERVED_SHARE = 0.95
"""A trial that serves less than this share of its arrivals is falling behind, not unlucky."""

_SATURATED_PCT = 85
_SATURATION = ("few-threads", "nucleus-saturated", "processors-saturated", "hold-contention")


def is_overloaded(summary: Mapping[str, Any]) -> bool:
    """Whether work was refused or stalled, or more of it was offered than the nuclei could do.

    Users who never pause always meet some limit, so for them saturation alone is no overload. A
    summary without findings, as in an older sweep, is judged by its figures.
    """
    grave = [each for each in summary.get("findings", ()) if each["level"] != "info"]
    if summary["structure_full"] or any(each["level"] == "error" for each in grave):
        return True
    settings = summary["settings"]
    if not settings.get("workload.rate") and not settings.get("workload.think"):
        return False
    if (summary["active_commands"] or 0) > all_jobs(settings):  # the rest are in a backlog
        return True
    machine_pct = (summary["cpu_busy_pct"] or 0) - (summary.get("batch_pct") or 0)
    saturated = max(summary["nucleus_busy_pct"] or 0, machine_pct) >= _SATURATED_PCT
    return saturated or any(each["problem"] in _SATURATION for each in grave)
