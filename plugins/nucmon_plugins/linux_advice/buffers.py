"""The buffer pool's hit rate, its flushes, and commands that are thrown back."""

from collections.abc import Iterator

from nucmon.adabas.linux.areas import BUFFER_POOL, WORK_POOL
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_number
from nucmon.metrics.figures import percent
from nucmon_plugins.linux_advice.nucleus import Nucleus

_LOW_HIT_PCT = 95
_FEWEST_READS_PER_S = 50  # fewer cost nobody much, whatever the hit rate
_FILLED_PCT = 90
_THROWBACKS_SHARE = 0.01  # of the commands
_FEWEST_THROWBACKS = 10


def judge(nucleus: Nucleus) -> Iterator[Advice]:
    yield from _hit_rate(nucleus)
    yield from _flushes(nucleus)
    yield from _throwbacks(nucleus)


def _hit_rate(nucleus: Nucleus) -> Iterator[Advice]:
    hit_pct, reads_per_s = nucleus.case.figures["hit_rate_pct"], _reads_per_s(nucleus)
    if hit_pct is None or hit_pct >= _LOW_HIT_PCT:
        return
    if reads_per_s is not None and reads_per_s < _FEWEST_READS_PER_S:
        return
    evidence = f"The hit rate is {format_number(hit_pct)}%, where 99% is usual."
    pool = nucleus.now.pool(BUFFER_POOL)
    used_pct = percent(pool.get("used"), pool.get("size"))
    if used_pct is not None and used_pct < _FILLED_PCT:
        cause = f"Only {used_pct:.0f}% of it is in use, so a larger pool would not help yet."
        yield Advice("disk-reads", "info", "LBP", "The buffer pool is filling", evidence, cause)
        return
    yield Advice(
        "disk-reads",
        "warning",
        "LBP",
        "The buffer pool is too small",
        evidence,
        "Every miss is a read from disk. A larger pool helps if the computer has the memory, "
        f"unless programs read whole files through.{nucleus.lacking(BUFFER_POOL)}",
        nucleus.raised(BUFFER_POOL),
        nucleus.wait_s("read"),
    )


def _reads_per_s(nucleus: Nucleus) -> float | None:
    """Where reads are not counted apart, the I/Os of ASSO and DATA are their upper bound."""
    reads = nucleus.count("physical_reads")
    disks = (r for r in nucleus.interval.rows("disks") if r.get("container") in ("ASSO", "DATA"))
    ios = [row["ios"] for row in disks if row.get("ios") is not None]
    return nucleus.interval.rate(sum(ios) if reads is None and len(ios) == 2 else reads)


def _flushes(nucleus: Nucleus) -> Iterator[Advice]:
    rows = nucleus.interval.rows("flush_reasons")
    begun = {row.get("reason"): row.get("flushes") or 0 for row in rows}
    if forced := begun.get("space", 0) + begun.get("emergency", 0):
        yield Advice(
            "flush-wait",
            "warning",
            "LBP",
            "The buffer pool fills with changed blocks",
            f"Flushes that began because the pool had no free block: {forced:,}.",
            "Commands that need a block wait for such a flush. A larger pool gives changed blocks "
            f"more room, and a lower WRITE_LIMIT writes them sooner.{nucleus.lacking(BUFFER_POOL)}",
            nucleus.raised(BUFFER_POOL),
        )
    if wrapped := begun.get("WORK limit"):
        yield Advice(
            "work-flushes",
            "info",
            "WORK",
            "The size of WORK starts flushes",
            f"Flushes that began at WORK's limit: {wrapped:,} of {sum(begun.values()):,}.",
            "A larger WORK would let changed blocks gather until the write limit.",
        )


def _throwbacks(nucleus: Nucleus) -> Iterator[Advice]:
    overflows, waits = (nucleus.count(name) or 0 for name in ("space_throwbacks", "space_waits"))
    if overflows or waits:
        yield Advice(
            "space-throwbacks",
            "warning",
            "LWP",
            "The work pool is too small",
            f"Throw-backs for want of room in it: {overflows:,}. Waits for room: {waits:,}.",
            f"Searches and sorts work in that pool.{nucleus.lacking(WORK_POOL)}",
            nucleus.raised(WORK_POOL),
        )
    throwbacks, commands = nucleus.count("throwbacks") or 0, nucleus.count("commands") or 0
    many = throwbacks >= _FEWEST_THROWBACKS and throwbacks > _THROWBACKS_SHARE * commands > 0
    if many and nucleus.count("isn_throwbacks") is None:
        yield Advice(
            "throwbacks",
            "warning",
            "workload",
            "Many commands are thrown back",
            f"There were {throwbacks:,} throw-backs in {commands:,} commands.",
            "A command begins again when it must wait for a held record, or finds no room in the "
            "work pool (LWP). These figures do not say which; `adaopr display=activity` does.",
        )
