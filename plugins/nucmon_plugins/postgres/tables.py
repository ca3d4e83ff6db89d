"""Declares PostgreSQL's tables and the figures derived from them."""

from typing import NamedTuple

from nucmon.metrics.declaring import counter, gauge, key, label, rate, reading, share, standard
from nucmon.metrics.schema import ELAPSED, Column, OwnFigure, Table

LONG_IDLE_S = 10


class WaitClass(NamedTuple):
    label: str
    doing: str


WAIT_CLASSES = {
    "cpu": WaitClass("On CPU", "running, or in a wait that PostgreSQL does not name"),
    "io": WaitClass("I/O wait", "waiting for a data or temporary file"),
    "lock": WaitClass("Lock wait", "waiting for a row, table or other lock"),
    "wal": WaitClass("WAL wait", "waiting for WAL to be written, synced or replicated"),
    "lwlock": WaitClass("LWLock wait", "waiting for a structure in shared memory"),
    "other": WaitClass("Other wait", "waiting for the client, a timer or another process"),
}

# Counted for each database, and totalled in `system`.
_WORK = (
    counter("commands", "Transactions committed or rolled back"),
    counter("transactions", "Transactions committed"),
    counter("backouts", "Transactions rolled back"),
    counter("response_us", "Time that sessions spent on statements"),
    counter("logical_reads", "Blocks looked at"),
    counter("buffer_hits", "Blocks found in shared buffers"),
    counter("physical_reads", "Blocks read from the operating system"),
    counter("read_us", "Time of those reads, if track_io_timing is on"),
    counter("rows_read", "Rows that scans returned"),
    counter("rows_changed", "Rows inserted, updated or deleted"),
    counter("temp_files", "Temporary files made"),
    counter("temp_bytes", "Bytes written to temporary files"),
    counter("deadlocks", "Deadlocks detected"),
)


def _sampled(name: str, doing: str) -> Column:
    return counter(f"{name}_us", f"Time that backends spent {doing}, estimated by sampling")


def _backends(name: str, label: str, doing: str, better: str = "") -> OwnFigure:
    help = f"Backends {doing}. Over several samples, their mean"
    return OwnFigure(f"{name}_backends", label, "mean", help, f"{name}_us", ELAPSED, 1e-6, better)


_CHAINED = "waiting for a lock behind a backend that itself waited"
_IDLE = "idle in a transaction"
_LONG_IDLE = f"{_IDLE} for over {LONG_IDLE_S} s"

SYSTEM = Table(
    "system",
    "One row of totals for the server",
    (
        *_WORK,
        counter("flushes", "Checkpoints begun, or skipped because nothing changed"),
        counter("forced_flushes", "Checkpoints requested: by max_wal_size, a backup or a command"),
        counter("blocks_flushed", "Blocks that checkpoints wrote"),
        counter("blocks_cleaned", "Blocks that the background writer wrote"),
        counter("blocks_evicted", "Blocks that backends had to write themselves"),
        counter("wal_bytes", "WAL generated"),
        counter("wal_records", "WAL records"),
        counter("wal_images", "Full-page images in WAL"),
        counter("wal_buffers_full", "Times that WAL was written because its buffers were full"),
        _sampled("active", "at work"),
        *(_sampled(f"active_{name}", each.doing) for name, each in WAIT_CLASSES.items()),
        _sampled("chained", _CHAINED),
        _sampled("idle_xact", _IDLE),
        _sampled("long_idle", _LONG_IDLE),
        gauge("users", "Client connections"),
        gauge("max_users", "max_connections"),
        gauge("pool_bytes", "shared_buffers"),
        gauge("oldest_xact_ms", "Age of the oldest open transaction"),
    ),
    (
        standard("transactions_per_s", "Commits/s", "Commits in all databases, but not nucmon's"),
        standard("backouts_per_s", "Rollbacks/s", "Transactions rolled back"),
        standard("etr", help="External throughput rate: commits and rollbacks a second"),
        standard("response_mean_us", "Xact time", "Time in statements, for each transaction"),
        rate("rows_read", "Rows read/s", "Rows that scans returned"),
        rate("rows_changed", "Rows changed/s", "Rows inserted, updated or deleted"),
        standard(
            "buffer_efficiency",
            help="Blocks looked at for each one read into shared buffers. With no read it is a "
            "lower bound, and is shown with >",
        ),
        standard("hit_rate_pct", help="Blocks found in shared buffers"),
        standard("reads_per_s", help="Blocks read from the operating system, or from its cache"),
        reading("pool_bytes", "Shared buffers", "The size of the buffer pool"),
        rate("temp_bytes", "Temp files/s", "Bytes written to temporary files", "lower"),
        standard("flushes", "Checkpoints", "Checkpoints begun, or skipped because nothing changed"),
        OwnFigure(
            "forced_flushes", "Forced ckpts", "count", "Requested checkpoints", "forced_flushes"
        ),
        standard("writes_per_s", "Ckpt writes/s", "Blocks that checkpoints wrote"),
        rate("blocks_cleaned", "Bgwriter/s", "Blocks that the background writer wrote"),
        rate("blocks_evicted", "Backend wr/s", "Blocks that backends wrote themselves", "lower"),
        rate("wal_bytes", "WAL/s", "Bytes of write-ahead log generated"),
        rate("wal_records", "WAL records/s", "WAL records"),
        rate(
            "wal_images",
            "Page images/s",
            "Whole pages logged at their first change since a checkpoint",
        ),
        rate("wal_buffers_full", "WAL buf full/s", "WAL writes forced by full buffers", "lower"),
        _backends("active", "Active", "at work at the sample"),
        *(_backends(f"active_{name}", *each) for name, each in WAIT_CLASSES.items()),
        _backends("chained", "In lock chain", _CHAINED, "lower"),
        _backends("idle_xact", "Idle in xact", _IDLE),
        _backends("long_idle", f"Idle over {LONG_IDLE_S}s", _LONG_IDLE, "lower"),
        standard("deadlocks", help="Deadlocks detected"),
        reading("oldest_xact_ms", "Oldest xact", "Age of the oldest open transaction", "lower"),
        reading("users", "Connections", "Client connections"),
        share(
            "users_pct", "Of maximum", "The share of max_connections in use", "users", "max_users"
        ),
    ),
)

_WHO = (
    key("pid", "The backend's process id", "id"),
    label("user", "Its role, or what kind of server process it is"),
    label("database", "Its database"),
    label("application", "Its application_name"),
    label("state", "active, blocked (by a lock), idle, idle in xact, or aborted (and still open)"),
    gauge("xact_ms", "Age of its transaction"),
    gauge("state_ms", "Time in its present statement, or since its last"),
    label("query", "Its present or last statement"),
    gauge("cancellable", "Its process id again, if it has a statement to cancel", "id"),
    gauge("session", "Its process id again, if it is a client's session", "id"),
)

BACKENDS = Table(
    "backends",
    "Every server process except nucmon's own",
    (
        *_WHO,
        label("wait", "The event that it waits for, as type:event"),
        label("blockers", "The backends that keep it from a lock"),
    ),
)

BLOCKERS = Table(
    "blockers",
    "The head of each lock chain: a backend that others wait for, and that waits for none",
    (
        *_WHO,
        gauge("waiting", "Backends that wait for it, directly or not"),
        gauge("depth", "Waiters in its longest chain"),
    ),
)

WAITS = Table(
    "waits",
    "What active backends were seen to do",
    (
        key("event", "CPU, or a wait as type:event"),
        gauge("backends", "Backends in it at the sample"),
        _sampled("time", "in it"),
    ),
)

DATABASES = Table(
    "databases",
    "Each database",
    (
        key("oid", "Its object id; 0 stands for the shared catalogs", "id"),
        label("name", "Its name"),
        gauge("users", "Connections"),
        *_WORK,
    ),
)

IO = Table(
    "io",
    "I/O by kind of process, from version 16 on",
    (
        key("process", "The kind of process"),
        key("object", "relation, temp relation, or from version 18 on wal"),
        counter("reads", "Read requests"),
        counter("writes", "Write requests"),
        counter("extends", "Times that a file was extended"),
        counter("evictions", "Buffers taken for another block"),
        counter("fsyncs", "Calls of fsync"),
    ),
)

TABLES = (SYSTEM, BACKENDS, BLOCKERS, WAITS, DATABASES)
