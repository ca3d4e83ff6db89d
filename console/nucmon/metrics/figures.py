"""The one pure function that works out every figure of an interval, and its arithmetic."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from nucmon.formats.text import AtLeast
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import ELAPSED, OwnFigure, Row

Figures = dict[str, float | None]
"""Figure name to value. None is unknown, which is not 0."""

TIME_SHARES: Mapping[str, str] = {
    "on_cpu_pct": "cpu_work_us",
    "wait_queued_pct": "wait_queued_us",
    "wait_read_pct": "wait_read_us",
    "wait_hold_pct": "wait_hold_us",
    "wait_log_pct": "wait_log_us",
    "wait_full_pct": "wait_full_us",
    "wait_flush_pct": "wait_flush_us",
}
"""Where commands spend their time: figures that add up to 100, and the counter behind each."""

LOGS = ("WORK", "PLOG")

BESIDE_NUCLEI = ("users_us", "line_us", "knee_us")
"""A modelled machine's processor time that ITR leaves out."""

PEAKS = {"cache_fill_pct": ("system", "changed_peak_ppm"), "queue_fill_pct": ("pools", "peak_ppm")}
"""The figures that give an interval's peak, where the source has this table and column."""

_QUEUES = ("NC", "NU", "NH")


def figures(interval: Interval) -> Figures:
    """Every figure of the catalog, in its order, and then the source's own.

    Those from `nucleus_busy_pct` to `queue_fill_pct` read `nuclei`, `disks` and `pools`; all others
    only `system` and `response_times`.
    """
    system, rate = interval.system, interval.rate
    count = system.get
    elapsed_us = interval.seconds * 1e6
    commands, logical, physical = count("commands"), count("logical_reads"), count("physical_reads")
    # A cause that the source does not measure is left out; one that ran backwards spoils the sum.
    measured = _system_after(interval).get
    causes = [name for name in _cpu_names(*_system_after(interval)) if measured(name) is not None]
    cpu_us = _total(system, causes)
    overhead_us = _total(system, [name for name in causes if name != "cpu_work_us"])
    used_us = _total(system, [*causes, *(n for n in BESIDE_NUCLEI if measured(n) is not None)])
    charged_us = _sum(overhead_us, count("knee_us") or 0)
    waits = [name for name in TIME_SHARES.values() if measured(name) is not None]
    spent_us = _total(system, waits) if len(waits) > 1 else None
    histogram = interval.rows("response_times")
    offered_us = offered_time_us(interval)
    missed_pct = percent(physical, logical)
    machine = _machine_figures(interval, used_us)
    found: Figures = {
        "elapsed_s": interval.seconds,
        "commands": commands,
        "transactions": count("transactions"),
        "flushes": count("flushes"),
        "structure_full": count("structure_full"),
        "backouts": count("backouts"),
        "deadlocks": count("deadlocks"),
        "etr": rate(commands),
        "itr": ratio(commands, ratio(cpu_us, 1e6)),
        "transactions_per_s": rate(count("transactions")),
        "response_mean_us": ratio(count("response_us"), commands),
        "response_p50_us": percentile_us(histogram, 50),
        "response_p99_us": percentile_us(histogram, 99),
        "buffer_efficiency": buffer_efficiency(logical, physical),
        "hit_rate_pct": None if missed_pct is None else max(100 - missed_pct, 0.0),
        "reads_per_s": rate(physical),
        "writes_per_s": rate(count("blocks_flushed")),
        "blocks_changed_per_s": rate(count("blocks_changed")),
        "flushes_per_s": rate(count("flushes")),
        "flush_busy_pct": share(count("flush_us"), elapsed_us),
        "cache_fill_pct": _fill_pct(
            count("changed_peak_ppm"), count("changed_bytes"), count("changed_limit_bytes")
        ),
        "cache_hit_pct": share(count("cache_hits"), count("cache_reads")),
        "structure_full_per_s": rate(count("structure_full")),
        "invalidations_per_s": rate(count("invalidations")),
        "hold_contention_pct": share(
            count("hold_waits"), _counted(interval, "hold_requests", "holds")
        ),
        "backouts_per_s": rate(count("backouts")),
        "cpu_busy_pct": share(used_us, offered_us),
        "overhead_of_machine_pct": share(charged_us, offered_us),
        "overhead_pct": percent(charged_us, used_us),
        **{name: percent(count(counter), spent_us) for name, counter in TIME_SHARES.items()},
        "active_commands": ratio(_counted(interval, "active_us", "response_us"), elapsed_us),
        "nucleus_busy_pct": _highest(
            share(cpu_time_us(row), elapsed_us) for row in interval.rows("nuclei")
        ),
        "disk_busy_pct": _highest(
            (machine["arm_busy_pct"], machine["channel_busy_pct"])
            if count("arms")
            else (share(row.get("busy_us"), elapsed_us) for row in database_disks(interval))
        ),
        "ios_per_s": rate(
            _sum(*(row.get(way) for row in interval.rows("disks") for way in ("reads", "writes")))
        ),
        "log_mb_per_s": rate(
            ratio(_sum(*(r.get("write_bytes") for r in log_disks(interval))), 1e6)
        ),
        "queue_fill_pct": _highest(
            pool_fill_pct(row) for row in interval.rows("pools") if row.get("name") in _QUEUES
        ),
        **_class_figures(interval, used_us),
        **_dedicated_figures(interval),
        **_arrival_figures(interval, used_us),
        **machine,
        **{own.name: _own(own, interval) for own in interval.own_figures if own.of},
    }
    for name, peak in interval.peaks.items():
        found[name] = None if found[name] is None else _highest((found[name], peak))
    return found


def ratio(amount: float | None, whole: float | None) -> float | None:
    """One over the other; unknown if either is, or if there is nothing to divide by."""
    return None if amount is None or whole is None or whole <= 0 else amount / whole


def percent(amount: float | None, whole: float | None) -> float | None:
    return None if amount is None or whole is None or whole <= 0 else 100 * (amount / whole)


def share(part: float | None, whole: float | None) -> float | None:
    """A percentage that cannot be above 100.

    Counters can say slightly more: they are rounded to microseconds, and processor time is booked
    a slice at a time. In older recordings a part can also be counted earlier than its whole.
    """
    pct = percent(part, whole)
    return None if pct is None else min(pct, 100.0)


def pool_fill_pct(pool: Row) -> float | None:
    """How full a row of `pools` was at its peak in the interval, or else at the interval's end."""
    return _fill_pct(pool.get("peak_ppm"), pool.get("used"), pool.get("size"))


def offered_time_us(interval: Interval, units: str = "processors") -> float | None:
    """The time that the `processors`, `nuclei` or other units of `system` had in the interval."""
    if _system_after(interval).get(f"{units}_us") is not None:
        return interval.system.get(f"{units}_us")
    return interval.seconds * 1e6 * (interval.system.get(units) or 0)


def buffer_efficiency(logical_reads: int | None, physical_reads: int | None) -> float | None:
    if not logical_reads:
        return None
    return AtLeast(logical_reads) if physical_reads == 0 else ratio(logical_reads, physical_reads)


def database_disks(interval: Interval) -> list[Row]:
    """The rows of `disks` without the logs, which group commit keeps busy by design."""
    return [row for row in interval.rows("disks") if row.get("container") not in LOGS]


def log_disks(interval: Interval) -> list[Row]:
    return [row for row in interval.rows("disks") if row.get("container") in LOGS]


def cpu_time_us(row: Row) -> int | None:
    """Work and every cause of overhead in a row of `system` or `nuclei`."""
    return _total(row, [name for name in _cpu_names(*row) if row[name] is not None])


def used_time_us(system: Row) -> int | None:
    """All processor time in a row of `system`."""
    return _sum(cpu_time_us(system), *(system.get(name) or 0 for name in BESIDE_NUCLEI))


def percentile_us(histogram: Sequence[Row], rank_pct: float) -> float | None:
    """A percentile of an interval's `response_times`, interpolated within its bucket."""
    buckets: list[Any] = [
        (r.get("from_ns"), r.get("below_ns"), r.get("commands")) for r in histogram
    ]
    if any(None in bucket for bucket in buckets):
        return None
    buckets.sort()
    left = sum(commands for _, _, commands in buckets) * rank_pct / 100
    for from_ns, below_ns, commands in buckets:
        if commands and left <= commands:
            return float(from_ns + (below_ns - from_ns) * left / commands) / 1000
        left -= commands
    return None


def _fill_pct(peak_ppm: int | None, used: int | None, size: int | None) -> float | None:
    return share(used, size) if peak_ppm is None or not size else peak_ppm / 1e4


def _counted(interval: Interval, counter: str, older: str) -> int | None:
    """A counter of `system`, or the nearest one that a source or an older recording has."""
    has_it = _system_after(interval).get(counter) is not None
    return interval.system.get(counter if has_it else older)


def _own(figure: OwnFigure, interval: Interval) -> float | None:
    system = interval.system
    amount: float | None = system.get(figure.of)
    if figure.over:
        amount = ratio(
            amount, interval.seconds if figure.over == ELAPSED else system.get(figure.over)
        )
    return amount if amount is None or figure.scale == 1 else amount * figure.scale


def _class_figures(interval: Interval, used_us: int | None) -> Figures:
    """Those of the Caching Facility, the `mixed` workload and the knee, once they have come up."""
    count, ever = interval.system.get, _system_after(interval).get
    offered_us = offered_time_us(interval)
    mixed = bool(ever("interactive_us") or ever("batch_us") or ever("favoured_us"))
    interactive_pct = share(count("interactive_us"), offered_us) if mixed else None
    knee_pct = ratio(count("knee_ppm"), 1e4)
    classes_us = _sum(count("interactive_us"), count("batch_us"), count("favoured_us") or 0)
    rest_us = max(used_us - classes_us, 0) if mixed and used_us and classes_us is not None else None
    cfint_us = count("knee_us") if knee_pct else rest_us
    misses = _sum(*map(count, ("private_hits", "cache_hits", "physical_reads")))
    return {
        "private_hit_pct": percent(count("private_hits"), misses) if ever("private_hits") else None,
        "interactive_pct": interactive_pct,
        "cfint_pct": share(cfint_us, offered_us),
        "batch_pct": share(count("batch_us"), offered_us) if mixed else None,
        "knee_pct": knee_pct or None,
        "knee_used_pct": percent(interactive_pct, knee_pct),
        "interactive_response_us": ratio(
            count("interactive_response_us"), count("interactive_transactions")
        ),
    }


def _dedicated_figures(interval: Interval) -> Figures:
    """Those of favoured work once there has been some, and those of a dedicated server."""
    count, offered_us = interval.system.get, offered_time_us(interval)
    rating_pct = ratio(count("other_rating_ppm"), 1e4)
    favours = rating_pct or _system_after(interval).get("favoured_us")
    other_us = _sum(count("interactive_us"), count("batch_us")) if rating_pct else None
    other_pct = share(other_us, offered_us)
    return {
        "favoured_pct": share(count("favoured_us"), offered_us) if favours else None,
        "other_pct": other_pct,
        "favoured_ratio": ratio(count("favoured_us"), other_us),
        "other_rating_used_pct": percent(other_pct, rating_pct),
    }


def _arrival_figures(interval: Interval, used_us: int | None) -> Figures:
    """Those of workload.rate, once a transaction has arrived, and of a shared queue once used."""
    count = (interval.system if _system_after(interval).get("offered_transactions") else {}).get
    of_queue = (interval.system if _system_after(interval).get("shared_queue_us") else {}).get
    queue_us = of_queue("shared_queue_us")
    rest_us = None if used_us is None or queue_us is None else used_us - queue_us
    return {
        "offered_per_s": interval.rate(count("offered_transactions")),
        "dropped_per_s": interval.rate(count("dropped_transactions")),
        "backlog_transactions": count("backlog_transactions"),
        "backlog_wait_us": ratio(count("backlog_us"), count("started_transactions")),
        "shared_queue_depth": of_queue("shared_queue_depth"),
        "shared_queue_cost_pct": percent(queue_us, rest_us),
        "requeued_transactions": of_queue("requeued_transactions"),
    }


def _machine_figures(interval: Interval, used_us: int | None) -> Figures:
    """Those of a modelled machine."""
    count, ever = interval.system.get, _system_after(interval).get

    def use(counter: str, units: str) -> float | None:
        return share(count(counter), offered_time_us(interval, units))

    coupled = bool(ever("cf_requests"))
    transactions = None if ever("users_us") is None else count("transactions")
    return {
        "cpu_per_transaction_us": ratio(used_us, transactions),
        "line_itr": ratio(count("commands"), ratio(count("line_us"), 1e6)),
        "pages_per_s": interval.rate(count("pages")),
        "wait_page_pct": use("wait_page_us", "nuclei"),
        "wait_rebuild_pct": use("wait_rebuild_us", "nuclei") if coupled else None,
        "wait_processor_pct": use("wait_processor_us", "nuclei"),
        "cf_busy_pct": use("cf_us", "cf_processors") if coupled else None,
        "channel_busy_pct": use("channel_us", "channels"),
        "log_channel_busy_pct": use("log_channel_us", "log_channels"),
        "arm_busy_pct": use("arm_us", "arms"),
        "controller_hit_pct": share(
            count("controller_hits"), _counted(interval, "controller_reads", "physical_reads")
        ),
    }


def _system_after(interval: Interval) -> Row:
    rows = interval.after.tables.get("system")
    return rows[0] if rows else {}


@lru_cache(maxsize=256)
def _cpu_names(*columns: str) -> Sequence[str]:
    return [name for name in columns if name.startswith("cpu_") and name.endswith("_us")]


def _total(row: Row, names: Sequence[str]) -> int | None:
    return _sum(*map(row.get, names))


def _sum(*amounts: Any) -> int | None:
    """Unknown if any part is, or if there is none."""
    return sum(amounts) if amounts and None not in amounts else None


def _highest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
