"""workload.rate: transactions arrive faster than the engine, or one nucleus, starts them."""

from collections.abc import Iterator
from statistics import median

from nucmon.diagnosis.rule import Advice
from nucmon.metrics.schema import Row
from nucmon_plugins.adabas_advice.load import Load

_LONG_WAIT_S = 0.25  # a backlog of this many seconds' arrivals is no chance burst
_UNEVEN = 10  # times the median backlog of the other nuclei
_ROUTING = "workload.routing"


def judge(load: Load) -> Iterator[Advice]:
    offered, waiting = load.figure("offered_per_s"), load.figure("backlog_transactions")
    if not offered or load.standing:
        return
    if uneven := _uneven(load):
        yield uneven
    elif _is_long(waiting, offered):
        yield _overload(load, offered, waiting)


def _is_long(waiting: float, offered_per_s: float) -> bool:
    return waiting >= max(offered_per_s * _LONG_WAIT_S, 10)


def _backlog(nucleus: Row) -> int:
    return nucleus.get("backlog_transactions") or 0


def _uneven(load: Load) -> Advice | None:
    """One nucleus falls behind its fixed share of the arrivals, while the others keep up."""
    active = [row for row in load.interval.rows("nuclei") if row.get("state") == "active"]
    if len(active) < 2 or not load.has(_ROUTING, "fixed"):
        return None
    *others, slowest = sorted(active, key=_backlog)
    usual = median(map(_backlog, others))
    offered = load.interval.rate(slowest.get("offered_transactions")) or 0
    if not _is_long(_backlog(slowest), offered) or _backlog(slowest) < _UNEVEN * usual:
        return None
    return Advice(
        "uneven-backlog",
        "warning",
        _ROUTING,
        f"Nucleus {slowest['nucleus']} falls behind its arrivals",
        f"{_backlog(slowest):,} transactions wait for it, against a median of {usual:,.0f} at the "
        "other nuclei.",
        "Fixed routing gives a nucleus its share however slow it is. From a shared queue it takes "
        "only what it has room for, and the others take the rest. That costs some CPU for each "
        "transaction.",
        {_ROUTING: "shared"},
    )


def _overload(load: Load, offered: float, waiting: float) -> Advice:
    dropped, cost_pct = load.figure("dropped_per_s"), load.figure("shared_queue_cost_pct")
    where = "in the shared queue" if load.figure("shared_queue_depth") else "for a free user"
    costly = load.processor_bound and cost_pct >= 1
    return Advice(
        "overload",
        "warning",
        "workload.rate",
        "Arrivals outrun the engine",
        f"{offered:,.0f} transactions arrive a second, and {waiting:,.0f} wait {where}."
        + (f" The backlog is full, and {dropped:,.0f} a second are dropped." if dropped else ""),
        "The backlog grows for as long as the rate is above what the engine can do. Remove what "
        "limits the engine, raise workload.users if nothing does, or lower workload.rate."
        + f" The queue adds {cost_pct:.0f}% to the CPU, which {_ROUTING}=fixed would save."
        * costly,
    )
