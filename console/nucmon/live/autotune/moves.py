"""Suggests single changes of settings from the waits in an interval."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from nucmon.adabas.nucleus.derived import keeps_unchanged, most_fmxio
from nucmon.adabas.nucleus.rules import LBP_BYTES_A_THREAD
from nucmon.formats.text import format_number
from nucmon.metrics.figures import figures, percent
from nucmon.metrics.interval import Interval
from nucmon.metrics.tables import IN_THREAD

_WORTH_PCT = 10  # of the threads' time
_THREADS_SHORT_PCT = 70
_FULL_PCT = 85


@dataclass(frozen=True, slots=True)
class Move:
    name: str
    wanted: int
    reason: str


def moves(interval: Interval, settings: Mapping[str, Any]) -> list[Move]:
    """Return the changes that are worth trying, the most promising first.

    Remedies for a stall come first, because a stall makes every other wait look longer. The other
    waits follow from the longest to the shortest.
    """
    system = interval.system
    thread_us = sum(system.get(counter) or 0 for counter in IN_THREAD.values())
    share = {name: percent(system.get(name), thread_us) or 0 for name in IN_THREAD.values()}
    waits = {
        "wait_read_us": _against_reads(interval, settings, share["wait_read_us"]),
        "wait_log_us": _against_log_writes(settings, share["wait_log_us"]),
    }
    ranked = [
        *_against_stalls(interval, settings, share["wait_flush_us"]),
        *_against_queueing(interval, settings, thread_us),
    ]
    for name in sorted(waits, key=share.__getitem__, reverse=True):
        ranked += waits[name] if share[name] >= _WORTH_PCT else ()
    return ranked


def _against_stalls(
    interval: Interval, settings: Mapping[str, Any], flush_pct: float
) -> Iterator[Move]:
    if count := interval.system.get("structure_full"):
        reason = f"the structure was full {format_number(interval.rate(count))} times a second"
        room = "LBP" if settings["CLUSTER"] == "NO" else "CLUCACHESIZE"
        yield Move(room, 2 * settings[room], reason)
        yield from _more_writes(settings, reason)
        yield Move("LFIOP", settings["LFIOP"] // 2, reason)
    if flush_pct >= _WORTH_PCT:
        reason = f"threads wait for flushes {flush_pct:.0f}% of their time"
        if not settings["LFIOP"]:
            yield Move("LFIOP", settings["LBP"] // 4, reason)
        yield from _more_writes(settings, reason)


def _more_writes(settings: Mapping[str, Any], reason: str) -> Iterator[Move]:
    most = most_fmxio(settings)
    if settings["FMXIO"] < most:
        yield Move("FMXIO", min(2 * settings["FMXIO"], most), reason)


def _against_queueing(
    interval: Interval, settings: Mapping[str, Any], thread_us: int
) -> Iterator[Move]:
    offered_us = interval.seconds * 1e6 * settings["NT"] * (interval.system.get("nuclei") or 1)
    used_pct = percent(thread_us, offered_us) or 0
    queued_pct = figures(interval)["wait_queued_pct"] or 0
    if used_pct >= _THREADS_SHORT_PCT and queued_pct >= _WORTH_PCT:
        reason = (
            f"threads are {min(used_pct, 100):.0f}% in use, and commands queue for "
            f"{queued_pct:.0f}% of their time"
        )
        if (fitting := settings["LBP"] // LBP_BYTES_A_THREAD) > settings["NT"]:
            yield Move("NT", min(2 * settings["NT"], fitting), reason)
        else:
            yield Move("LBP", 2 * settings["LBP"], f"{reason}, and the pool has no room for more")


def _against_reads(
    interval: Interval, settings: Mapping[str, Any], read_pct: float
) -> Iterator[Move]:
    reason = f"threads wait for reads {read_pct:.0f}% of their time"
    fills: dict[str, float] = {}
    for row in interval.rows("pools"):
        fill_pct = percent(row.get("used"), row.get("size")) or 0
        fills[row["name"]] = max(fills.get(row["name"], 0), fill_pct)
    cache_full = keeps_unchanged(settings) and fills.get("ELEMENTS", 0) >= _FULL_PCT
    if cache_full or interval.system.get("directory_reclaims"):
        full = f"{reason}, and the shared cache is full"
        yield Move("CLUCACHESIZE", 2 * settings["CLUCACHESIZE"], full)
    if fills.get("LBP", 0) >= _FULL_PCT:
        for factor in (2, 4):  # the miss curve may be flat for a stretch
            yield Move("LBP", factor * settings["LBP"], f"{reason}, and the pool is full")


def _against_log_writes(settings: Mapping[str, Any], log_pct: float) -> Iterator[Move]:
    logs = ["NWORK1BUFFERS", *["NPLOGBUFFERS"] * bool(settings["NPLOG"] or settings["DUALPLS"])]
    for name in sorted(logs, key=settings.__getitem__):
        reason = f"threads wait for the logs {log_pct:.0f}% of their time"
        yield Move(name, 4 * settings[name], reason)
