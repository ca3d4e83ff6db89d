"""Advice for PostgreSQL: checkpoints, the hit rate, temporary files, locks, idle transactions."""

import math
from collections.abc import Iterator
from decimal import Decimal

from nucmon.diagnosis.rule import Advice, Case, Culprit, finds
from nucmon.formats.text import format_duration, format_number, format_percent, format_size
from nucmon.metrics.schema import Row
from nucmon_plugins.postgres.backends import is_long_idle
from nucmon_plugins.postgres.tables import LONG_IDLE_S
from nucmon_plugins.postgres.units import amount, written

_MB = 1 << 20
_FREQUENT_S = 30  # as checkpoint_warning has it
_LOW_HIT_PCT = 95
_MANY_READS_PER_S = 100
_MUCH_TEMP_BYTES_PER_S = _MB / 10
_MOST_WORK_MEM = 256 * _MB
_MOST_WAL = 64 << 30
_WAITING_BACKENDS = 0.5
_SOME_OF_THE_TIME = 0.1


@finds("forced-checkpoints", "low-hit-rate", "temporary-files", "lock-chain", "idle-transaction")
def advise(case: Case) -> Iterator[Advice]:
    for rule in (_forced_checkpoints, _low_hit_rate, _temporary_files, _locks, _idle_transactions):
        if advice := rule(case):
            yield advice


def _forced_checkpoints(case: Case) -> Advice | None:
    """CHECKPOINT and backups count as requested too, so the WAL must be enough to explain them."""
    system, seconds = case.interval.system, case.interval.seconds
    forced, wal_bytes = system.get("forced_flushes"), system.get("wal_bytes")
    limit, timeout_s = (
        _setting(case, "max_wal_size", "B"),
        _setting(case, "checkpoint_timeout", "s"),
    )
    if not (wal_bytes and limit and timeout_s):
        return None
    # One starts when WAL since the last reaches max_wal_size / (1 + checkpoint_completion_target).
    spread = _setting(case, "checkpoint_completion_target", None) or 0.9
    every_s = limit / (1 + spread) / (wal_bytes / seconds)
    # A single interval may lie between two of them.
    between = seconds < every_s < _FREQUENT_S
    if every_s >= timeout_s or not (forced or between):
        return None
    wanted = min(_power_of_two(limit * timeout_s / every_s), _MOST_WAL)
    return Advice(
        "forced-checkpoints",
        "warning",
        "max_wal_size",
        "Checkpoints are forced by the WAL",
        f"At {format_size(wal_bytes / seconds)} of WAL a second, a max_wal_size of "
        f"{case.settings['max_wal_size']} forces one about every {format_duration(every_s)}. "
        f"{forced or 0:,} began in {format_duration(seconds)}, and "
        f"{format_number(case.figures['wal_images_per_s'])} whole pages were logged a second.",
        "Each checkpoint writes the changed blocks again, and makes the next change of each page "
        "log all of it. A larger max_wal_size lets checkpoint_timeout set the pace. It takes that "
        "much disk for pg_wal, and recovery from a crash takes longer.",
        {"max_wal_size": _size(wanted)} if wanted > limit else {},
    )


def _low_hit_rate(case: Case) -> Advice | None:
    hit_pct, reads = case.figures["hit_rate_pct"], case.figures["reads_per_s"]
    pool = _setting(case, "shared_buffers", "B")
    if hit_pct is None or hit_pct >= _LOW_HIT_PCT or (reads or 0) < _MANY_READS_PER_S or not pool:
        return None
    return Advice(
        "low-hit-rate",
        "warning",
        "shared_buffers",
        "Shared buffers miss often",
        f"The hit rate is {format_percent(hit_pct)}, with {format_number(reads)} blocks "
        f"read a second into {case.settings['shared_buffers']}.",
        "The data in use does not fit, or large tables are scanned, or the server has just "
        "started. A miss may still be served by the operating system's cache. Look for scans "
        "that an index would save, and raise shared_buffers up to about a quarter of the memory.",
        {"shared_buffers": _size(max(2 * pool, 128 * _MB))},
        _seconds(case, "read_us") or _seconds(case, "active_io_us"),
    )


def _temporary_files(case: Case) -> Advice | None:
    files, size = (case.interval.system.get(name) for name in ("temp_files", "temp_bytes"))
    work_mem = _setting(case, "work_mem", "B")
    if not (files and size and work_mem) or size / case.interval.seconds < _MUCH_TEMP_BYTES_PER_S:
        return None
    # Rows take about three times as much room in memory as in a sort's file.
    wanted = min(_power_of_two(max(3 * size / files, 2 * work_mem)), _MOST_WORK_MEM)
    return Advice(
        "temporary-files",
        "warning",
        "work_mem",
        "Sorts and hashes spill to disk",
        f"Temporary files took {format_size(size)}: {files:,} of {format_size(size / files)} on "
        f"average, with a work_mem of {case.settings['work_mem']}.",
        "What does not fit in work_mem goes to a file. Every sort and hash of every session may "
        "take that much, so with many connections raise it only for the role that needs it. "
        "log_temp_files names the statements.",
        {"work_mem": _size(wanted)} if wanted > work_mem else {},
    )


def _locks(case: Case) -> Advice | None:
    waiting, chained = (
        case.figures[f"{name}_backends"] or 0 for name in ("active_lock", "chained")
    )
    if waiting < _WAITING_BACKENDS and chained < _SOME_OF_THE_TIME:
        return None
    evidence = f"On average {format_number(waiting)} backends wait for a lock"
    evidence += f", {format_number(chained)} of them behind another waiter." if chained else "."
    heads = case.interval.rows("blockers")
    head = max(heads, key=lambda row: row.get("waiting") or 0, default=None)
    idle = (
        head and head.get("session") and (head.get("state") or "").startswith(("idle", "aborted"))
    )
    return Advice(
        "lock-chain",
        "warning",
        "lock_timeout",
        "Backends queue in lock chains" if chained else "Backends wait for locks",
        evidence,
        "A lock is kept until its transaction ends, so the cure is at the head of the chain: end "
        "that transaction, keep such ones short, or spread the updates of a hot row. A "
        "lock_timeout for the role makes waiters fail instead of piling up.",
        cost_s=_seconds(case, "active_lock_us"),
        command=f"TERMINATE {head['pid']}" if head and idle else "",
        culprit=_culprit(head) if head else None,
    )


def _idle_transactions(case: Case) -> Advice | None:
    idle = [row for row in case.interval.rows("backends") if is_long_idle(row)]
    mean = case.figures["long_idle_backends"] or 0
    if not idle and mean < _SOME_OF_THE_TIME:
        return None
    evidence = (
        f"On average {format_number(mean)} sessions were idle in one for over {LONG_IDLE_S} s."
    )
    if longest := max(idle, key=lambda row: row["state_ms"], default=None):
        since = format_duration(longest["state_ms"] / 1000)
        evidence = (
            f"Backend {longest['pid']} of {longest.get('user')} has been idle in one for {since}"
        )
        evidence += f", and {len(idle) - 1} more for over {LONG_IDLE_S} s." if idle[1:] else "."
    name = "idle_in_transaction_session_timeout"
    return Advice(
        "idle-transaction",
        "warning",
        name,
        "A transaction is left open",
        evidence,
        "It keeps its locks, and may keep VACUUM from removing dead rows. The application should "
        "commit before it waits. This timeout ends the sessions that do not.",
        {} if _setting(case, name, "ms") else {name: "5min"},
        culprit=_culprit(longest) if longest else None,
    )


def _culprit(backend: Row) -> Culprit:
    name = (
        f"{backend.get('application') or backend.get('user') or 'backend'} (PID {backend['pid']})"
    )
    story = f"{name} is {backend.get('state') or 'gone'}"
    if age_ms := backend.get("xact_ms"):
        story += f", in a transaction that began {format_duration(age_ms / 1000)} ago"
    if waiting := backend.get("waiting"):
        story += f", and holds up {waiting} other backend{'s' * (waiting > 1)}"
    return Culprit(name, backend["pid"], f"{story}.")


def _setting(case: Case, name: str, unit: str | None) -> float | None:
    number = amount(str(case.settings.get(name)), unit)
    return None if number is None else float(number)


def _seconds(case: Case, column: str) -> float | None:
    time_us = case.interval.system.get(column)
    return time_us / 1e6 if time_us else None


def _power_of_two(number: float) -> int:
    return 1 << math.ceil(math.log2(number))


def _size(size_bytes: float) -> str:
    return written(Decimal(round(size_bytes)), "B")
