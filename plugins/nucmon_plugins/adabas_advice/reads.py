"""Disk reads: a small pool or cache, and the limit at which more nuclei no longer help."""

from collections.abc import Iterator

from nucmon.analysis.miss_curve import miss_curve
from nucmon.diagnosis.rule import UNKNOWN, Advice
from nucmon.formats.text import format_number
from nucmon.source import Level
from nucmon_plugins.adabas_advice.cache import rereads_share
from nucmon_plugins.adabas_advice.load import SATURATED_PCT, Load
from nucmon_plugins.adabas_advice.sizing import (
    Values,
    database_bytes,
    lacking,
    larger_pool,
    more_memory,
)
from nucmon_plugins.adabas_advice.storage import asked_bytes

_LOW_EFFICIENCY = 10  # Software AG's rule: under it, consider a larger LBP
_LOW_HIT_PCT, _GOOD_HIT_PCT = 90, 99  # as efficiencies of 10 and 100
_FEWEST_READS_PER_S = 5
_READING_PCT = 20  # of the commands' time
_MANY_READS = 16  # in progress at once; a disk that is never idle may yet take more than a few
_LARGEST_STEP = 64  # times the present pool, to take in a whole database
_ENOUGH_READS_PCT, _FLAT_READS_PCT = 10, 80  # of the present ones
_MEMORIES = {"LBP": ("LBP", "buffer pool"), "CLUCACHESIZE": ("ELEMENTS", "shared cache")}


def judge(load: Load) -> Iterator[Advice]:
    efficiency = load.figure("buffer_efficiency")
    low = 0 < efficiency < _LOW_EFFICIENCY and load.figure("reads_per_s") >= _FEWEST_READS_PER_S
    limiting = load.strained and load.cost_pct("read") >= _READING_PCT
    if not load.timed:
        yield from _in_listing(load, low)
    elif (limiting or low) and not rereads_share(load):
        yield from _in_run(load, limiting)


def at_read_limit(load: Load) -> bool:
    """Many reads wait at once, for disks or channels that are never idle."""
    busy_pct = load.figure("disk_busy_pct")
    reading = load.longest == "read" and load.threads_in_use_pct >= 50
    return busy_pct >= SATURATED_PCT and _crowded(load) and reading and not load.processor_bound


def _crowded(load: Load) -> bool:
    return load.wait_s("read") / load.seconds >= _MANY_READS


def _in_run(load: Load, limiting: bool) -> Iterator[Advice]:
    name, pool, what = _main_memory(load)
    filling = bool(load.pools(pool)) and load.fill_pct(pool, "high") < SATURATED_PCT
    if filling and not limiting:
        return
    problem, title, values = "disk-reads", f"The {what} is too small", _larger(load, name)
    level: Level = "warning"
    evidence = (
        f"Buffer efficiency is {format_number(load.figure('buffer_efficiency'))}, at "
        f"{format_number(load.figure('reads_per_s'))} disk reads a second."
    )
    if name == "LBP" and not filling:
        evidence += _curve(load)
    if filling:
        problem, title, level, values = "cold-pool", f"The {what} is still filling", "info", {}
        cause = f"The {what} is {load.fill_pct(pool):.0f}% full: a larger one would not help yet."
    elif not values:
        cause = f"The {what} is full, and the machine has no storage for a larger one."
    elif name == "LBP" and _far_too_small(load):
        values = larger_pool(load, database_bytes(load))
        cause = "A somewhat larger pool would save little. It takes memory on the database's scale."
    else:
        cause = f"The blocks in use do not fit in the {what}, so they are read again and again."
    if limiting and at_read_limit(load):
        title = "The disks' read rate is the limit"
        evidence += f" The disks are {load.pct('disk_busy_pct')} busy."
        cause = f"More nuclei or threads will not help: they would wait for the same disks. {cause}"
        if load.has("machine.zhpf", "off") and load.figure("channel_busy_pct") >= SATURATED_PCT:
            values["machine.zhpf"] = "on"
            cause += " zHPF takes less of the channels for each read."
    elif not values:
        level = "info"
    # Where a few threads keep the disks from being loaded, the queueing is the fault of NT.
    few = load.threads_short and not _crowded(load)
    cost_s = load.wait_s("read") if few else load.cost_s("read")
    yield Advice(problem, level, name, title, evidence, cause, values, cost_s)


def _far_too_small(load: Load) -> bool:
    largest = miss_curve(load.interval)[-1:]
    flat = bool(largest) and largest[0].reads_pct >= _FLAT_READS_PCT
    return flat and database_bytes(load) > 4 * load.setting("LBP")


def _main_memory(load: Load) -> tuple[str, str, str]:
    """Where most unchanged blocks are kept: its setting, its row in `pools`, and its name."""
    sizes = asked_bytes(load)
    if not load.has("CLUCACHEUNCHANGED", "YES"):
        sizes.pop("CLUCACHESIZE", None)
    name = max(sizes, key=sizes.__getitem__)
    return name, *_MEMORIES.get(name, (name, "Caching Facility"))


def _larger(load: Load, name: str) -> Values:
    """Twice or four times as much where the curve says that is enough, or else the database."""
    present_bytes, whole_bytes = load.setting(name), database_bytes(load)
    if name == "CLUCACHESIZE":
        whole_bytes *= 2  # the directory takes its part
    within_reach = 2 * present_bytes <= whole_bytes <= _LARGEST_STEP * present_bytes
    wanted_bytes = whole_bytes if within_reach else 4 * present_bytes
    if name != "LBP":
        return more_memory(load, name, wanted_bytes)
    enough = [p.lbp_pct for p in miss_curve(load.interval) if p.reads_pct <= _ENOUGH_READS_PCT]
    return larger_pool(load, present_bytes * enough[0] / 100 if enough else wanted_bytes)


def _curve(load: Load) -> str:
    larger = {point.lbp_pct: point.buffer_efficiency for point in miss_curve(load.interval)}
    if not {200, 400} <= larger.keys():
        return ""
    twice, fourfold = format_number(larger[200]), format_number(larger[400])
    return f" The miss curve puts it at {twice} for twice the LBP, and {fourfold} for four times."


def _in_listing(load: Load, low: bool) -> Iterator[Advice]:
    """A listing has no miss curve, so twice the pool is a step to measure, not a known cure."""
    hit_pct = load.interval.system.get("stated_hit_pct")
    if low:
        evidence = (
            f"Buffer efficiency is {format_number(load.figure('buffer_efficiency'))}: "
            f"{load.count('physical_reads'):,} of {load.count('logical_reads'):,} logical reads "
            f"went to disk, {format_number(load.figure('reads_per_s'))} a second. Under "
            f"{_LOW_EFFICIENCY} suggests a larger pool."
        )
    elif hit_pct is not None and hit_pct < _GOOD_HIT_PCT and load.count("commands"):
        low = hit_pct < _LOW_HIT_PCT
        evidence = f"The hit rate is {hit_pct}%, where {_GOOD_HIT_PCT}% is commonly reached."
    else:
        if hit_pct is None and not load.figure("buffer_efficiency"):
            yield Advice(
                UNKNOWN,
                "info",
                "LBP",
                "The buffer pool cannot be judged",
                "The listing does not give both the logical and the physical reads.",
                "A nucleus's end-of-session statistics have both, unless they were cut off. DSTAT "
                "does not.",
            )
        return
    yield Advice(
        "disk-reads",
        "warning" if low else "info",
        "LBP",
        "The buffer pool is too small" if low else "A larger buffer pool may save reads",
        evidence,
        "Blocks that do not fit in the pool are read again. A listing cannot show how much more "
        f"is enough, so double it and compare the next one.{lacking(load, 'LBP')}",
        larger_pool(load, 2 * load.setting("LBP")),
    )
