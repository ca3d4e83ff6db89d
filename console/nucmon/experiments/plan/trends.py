"""Holds a plan against the trends of the history that it starts from."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.experiments.plan.result import Plan
from nucmon.history import planning
from nucmon.history.reading import read_overview
from nucmon.history.wording import limit_name
from nucmon.metrics.figures import ratio

_YEAR_DAYS = 365.25


def trends(plan: Plan, history: Path, dbid: int | None) -> Iterator[str]:
    """What the history foresees and the plan does not.

    The plan lets queues grow with the load, and leaves out the containers.
    """
    peak = planning.peak_hour(history, dbid)
    today, limits = peak.started.date(), read_overview(history, peak.dbid).databases[0].limits
    end = today + timedelta(days=plan.horizon_months * _YEAR_DAYS / 12)
    for limit in limits:
        if not limit.full_on or limit.full_on > end:
            continue
        latest = limit.latest or "much later"
        full = f"full on {limit.full_on} ({limit.earliest} to {latest})"
        yearly_pct = ratio(100 * _YEAR_DAYS * (limit.rise_pct_per_day or 0), limit.week_pct) or 0
        if limit.name not in PARAMETERS:
            yield f"{limit_name(limit)} will be {full}. The plan has no step for that."
        elif yearly_pct > plan.growth.load_pct.high:
            yield (
                f"Unless it is raised, {limit_name(limit)} will be {full}. Its use rises faster "
                "than the plan assumes, so its steps may be due sooner than they are dated here."
            )
