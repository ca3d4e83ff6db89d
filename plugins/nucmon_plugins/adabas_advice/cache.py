"""The shared cache: no room for changed blocks, or too few directory entries."""

import math
from collections.abc import Iterator

from nucmon.adabas.nucleus.derived import ELEMENT_BYTES, ENTRY_BYTES
from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_number, format_size
from nucmon.source import Level
from nucmon_plugins.adabas_advice.flushes import faster_flush, flush_is_flat_out
from nucmon_plugins.adabas_advice.load import SATURATED_PCT, Load
from nucmon_plugins.adabas_advice.sizing import (
    FLUSHES_OF_ROOM,
    Values,
    entries_needed,
    lacking,
    larger_cache,
    times,
)

# Of the threads' time. Most commands only read, so a small share means long stalls for writers.
_HARMFUL_PCT, _GRAVE_PCT = 0.5, 3
_USUAL_RATIO, _LOPSIDED_RATIO = 4, 32  # of entries to elements; at 32, data has 7% of the cache
_REREAD_SHARE = 0.2
_FULL = "The shared cache is full"
_WHY_FULL = (
    "A changed block stays in the shared cache until a flush has written it, and when there is no "
    "room, writers wait for a flush phase to end. "
)


def judge(load: Load) -> Iterator[Advice]:
    full = bool(load.count("structure_full")) or load.stuck_in("S")
    if full and not load.timed:
        yield _counted_in_an_import(load)
    elif full and not _full_of_entries(load):
        yield _structure_full(load)
    elif full or rereads_share(load):
        yield _few_entries(load, full)


def rereads_share(load: Load) -> float:
    """The share of disk reads that reclaimed entries caused; 0 if it is small.

    Reclaims show a lack of entries only while they keep the pools from filling.
    """
    reclaims, reads = load.count("directory_reclaims"), load.count("physical_reads")
    if not reads or reclaims < _REREAD_SHARE * reads or load.fill_pct("LBP") >= SATURATED_PCT:
        return 0.0
    return min(reclaims / reads, 1.0)


def _full_of_entries(load: Load) -> bool:
    """Changed blocks have used up the directory, while the data elements never came near it."""
    return load.peak_pct("DIRECTORY") >= 99 and load.peak_pct("ELEMENTS") < 50


def _counted_in_an_import(load: Load) -> Advice:
    return Advice(
        "structure-full",
        "warning",
        "CLUCACHESIZE",
        _FULL,
        _stalls(load),
        f"{_WHY_FULL}An import does not show how much more is enough, so double the cache and "
        f"compare.{lacking(load, 'CLUCACHESIZE')}",
        times(load, "CLUCACHESIZE", 2),
    )


def _structure_full(load: Load) -> Advice:
    room_bytes = load.count("changed_limit_bytes")
    wanted_bytes = FLUSHES_OF_ROOM * load.setting("LFIOP")
    lopsided = load.setting("DIRRATIO") > _LOPSIDED_RATIO * load.setting("ELEMENTRATIO")
    values = _split(load, _USUAL_RATIO) if lopsided else {}
    data_bytes = max(wanted_bytes, 4 * room_bytes)
    values |= larger_cache(load.supposing(values), data_bytes, entries_needed(load))
    cause = _WHY_FULL
    faster = faster_flush(load) if flush_is_flat_out(load) else {}
    if faster and room_bytes >= wanted_bytes:
        values = faster
        cause += "Updates outrun the flush, so a larger cache would only fill later."
    elif faster:
        values |= faster
        cause += "The flush never rests, and the cache lacks room for what is changed meanwhile."
    else:
        cause += "The cache needs room for what is changed while a flush is writing."
    waiting_pct = 100 if load.stuck_in("S") else load.thread_pct("full")
    level: Level = "warning" if waiting_pct >= _HARMFUL_PCT else "info"
    return Advice(
        "structure-full",
        "error" if waiting_pct >= _GRAVE_PCT else level,
        "CLUCACHESIZE",
        _FULL,
        f"{_stalls(load)} There is room for {format_size(room_bytes)} of changed blocks, and a "
        f"flush ran {load.pct('flush_busy_pct')} of the time.",
        cause,
        values,
        load.cost_s("full") + load.cost_s("read") * rereads_share(load),
    )


def _few_entries(load: Load, full: bool) -> Advice:
    entries = max((row["size"] for row in load.pools("DIRECTORY")), default=0)
    needed = max(entries_needed(load), 2 * entries)
    values = _more_entries(load, 1.5 * needed)
    evidence = (
        f"{format_number(load.interval.rate(load.count('directory_reclaims')))} entries a second "
        f"were taken from blocks still in use, beside {format_number(load.figure('reads_per_s'))} "
        f"disk reads. The directory has {entries:,}, and the pools need about {needed:,.0f}."
    )
    return Advice(
        "few-directory-entries",
        "warning",
        "DIRRATIO",
        "The shared cache has too few directory entries",
        f"{evidence} {_stalls(load)}" if full else evidence,
        "Every block in every pool needs an entry. Reclaiming one drops its block from the pools, "
        "so it is read again, and a larger LBP would not help.",
        values,
        load.cost_s("full") + load.cost_s("read") * rereads_share(load),
    )


def _more_entries(load: Load, entries: float) -> Values:
    """Another split if they fit in two thirds of the cache, and otherwise a larger cache too."""
    size_bytes, directory_bytes = load.setting("CLUCACHESIZE"), entries * ENTRY_BYTES
    present = load.setting("DIRRATIO") / (load.setting("ELEMENTRATIO") or 1)
    if directory_bytes <= size_bytes * 2 / 3:
        ratio = entries / ((size_bytes - directory_bytes) / ELEMENT_BYTES)
        if ratio > present:
            return _split(load, math.ceil(ratio))
    data_bytes = FLUSHES_OF_ROOM * load.setting("LFIOP")
    if present >= 1:
        return larger_cache(load, data_bytes, entries)
    even = load.supposing(split := _split(load, 1))
    return split | larger_cache(even, data_bytes, entries)


def _split(load: Load, entries_an_element: int) -> Values:
    wanted = {"DIRRATIO": entries_an_element, "ELEMENTRATIO": 1}
    return {name: value for name, value in wanted.items() if not load.has(name, value)}


def _stalls(load: Load) -> str:
    rate = format_number(load.figure("structure_full_per_s"))
    return f"There were {load.count('structure_full'):,} structure-full events, {rate} a second."
