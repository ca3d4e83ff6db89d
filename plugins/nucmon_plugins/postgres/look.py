"""PostgreSQL's screens and alerts."""

from nucmon.source.look import Alert, Cell, Group, Look, Page, RowList, View
from nucmon_plugins.postgres.tables import WAIT_CLASSES

_PID = Cell("pid", "PID")
_USER = Cell("user", "User", 9, grow=10, rank=2)
_DATABASE = Cell("database", "Database", 9, grow=4, rank=4)
_STATE = Cell("state", "State", 12)
_QUERY = Cell("query", "Statement", 12, grow=120, rank=1)

_BACKENDS = RowList(
    "Backends",
    "backends",
    (
        *(_PID, _USER, _DATABASE, Cell("application", "Application", rank=5), _STATE),
        Cell("wait", "Wait", 18, grow=8),
        Cell("blockers", "Blockers", 9),
        Cell("xact_ms", "Xact", 6),
        Cell("state_ms", "In state", rank=3),
        _QUERY,
    ),
    order="Xact",
)
_BLOCKERS = RowList(
    "Heads of lock chains",
    "blockers",
    (
        *(_PID, _USER, _DATABASE, _STATE),
        *(Cell("waiting", "Waiting"), Cell("depth", "Depth", 5), Cell("xact_ms", "Xact", 6)),
        _QUERY,
    ),
    order="Waiting",
    empty="No backend waits for a lock",
)
_WAITS = RowList(
    "Wait events",
    "waits",
    (
        Cell("event", "Event", 28, grow=10),
        Cell("backends", "Now"),
        Cell("time_us", "Sampled time", total=True),
    ),
    order="Sampled time",
    empty="No backend has been seen at work",
)
_DATABASES = RowList(
    "Databases",
    "databases",
    (
        Cell("name", "Name", 12, grow=20),
        Cell("users", "Conns", 5),
        Cell("transactions", "Commits/s"),
        Cell("backouts", "Rollbacks/s", rank=2),
        Cell("buffer_hits", "Hit rate", over="logical_reads"),
        Cell("physical_reads", "Reads/s"),
        Cell("read_us", "Rd time", over="physical_reads", rank=3),
        Cell("rows_changed", "Changed/s", rank=1),
        Cell("temp_bytes", "Temp/s"),
        Cell("deadlocks", "Deadlocks", total=True, rank=4),
    ),
    order="Commits/s",
    then="Conns",
)
_IO = RowList(
    "I/O by kind of process",
    "io",
    (
        Cell("process", "Process", 18, grow=4),
        Cell("object", "Object", 8, grow=6),
        Cell("reads", "Reads/s"),
        Cell("writes", "Writes/s"),
        Cell("extends", "Extends/s"),
        Cell("evictions", "Evicted/s"),
        Cell("fsyncs", "Fsyncs/s"),
    ),
    order="Writes/s",
    then="Reads/s",
)

_ACTIVE = Group("Active backends", tuple(f"active_{name}_backends" for name in WAIT_CLASSES), True)
_THROUGHPUT = Group("Throughput", ("transactions_per_s", "response_mean_us"))
_WORK = Group(
    "Work",
    (
        *("transactions_per_s", "backouts_per_s", "rows_read_per_s", "rows_changed_per_s"),
        *("hit_rate_pct", "temp_bytes_per_s", "wal_bytes_per_s"),
    ),
)
_SESSIONS = Group(
    "Sessions",
    (
        "users",
        "users_pct",
        "active_backends",
        "chained_backends",
        "idle_xact_backends",
        "long_idle_backends",
        "oldest_xact_ms",
    ),
)
_POOL = Group(
    "Shared buffers",
    ("pool_bytes", "buffer_efficiency", "hit_rate_pct", "reads_per_s", "temp_bytes_per_s"),
)
_WRITERS = Group(
    "Blocks written", ("writes_per_s", "blocks_cleaned_per_s", "blocks_evicted_per_s"), True
)
_WAL = ("wal_bytes_per_s", "wal_images_per_s")

_ALERTS = (
    Alert(
        "connections", "Connections are near max_connections", "users_pct", 90, 80, level="error"
    ),
    Alert(
        "lock_chain", "Backends wait for locks behind other waiters", "chained_backends", 2, 0.5, 5
    ),
    Alert("idle_transaction", "A transaction is open and idle", "long_idle_backends", 0.9, 0.1, 50),
    Alert("deadlock", "A deadlock was broken by failing a transaction", "deadlocks", 1, 0),
    Alert("forced_checkpoint", "A checkpoint was forced", "forced_flushes", 1, 0, level="info"),
)


def look(*, with_io: bool) -> Look:
    buffers = View((_DATABASES,), (Group("Reads", ("reads_per_s",)), _WRITERS), (_POOL,))
    log = View(
        charts=(Group("WAL", _WAL), Group("Checkpoints", ("flushes", "writes_per_s"))),
        readings=(
            Group("WAL", (*_WAL, "wal_records_per_s", "wal_buffers_full_per_s")),
            Group("Checkpoints", ("flushes", "forced_flushes", *_WRITERS.figures)),
        ),
    )
    pages = (
        Page(
            "Overview",
            "What limits the server now, with throughput and waits over time.",
            (View(charts=(_THROUGHPUT, _ACTIVE), readings=(_WORK, _SESSIONS)),),
        ),
        Page(
            "Activity",
            "Every backend with its wait and its blockers, the oldest transaction first. Open one "
            "for its whole statement, or to cancel the statement.",
            (View((_BACKENDS,)),),
            ("WRKSYSACT",),
        ),
        Page(
            "Waits",
            "The backends that block others, and what active backends have waited for.",
            (View((_BLOCKERS, _WAITS), (_ACTIVE,)),),
            ("LOCKS",),
        ),
        Page(
            "Buffers",
            "Each database's work, the shared buffers, and who reads and writes blocks.",
            (buffers, View((_IO,))) if with_io else (buffers,),
            ("WRKSYSSTS", "WRKDSKSTS"),
        ),
        Page(
            "WAL",
            "The write-ahead log, and the checkpoints that let it be recycled.",
            (log,),
            ("CHECKPOINTS",),
        ),
    )
    headline = ("transactions_per_s", "response_mean_us", "active_backends", "buffer_efficiency")
    return Look((*headline, "wal_bytes_per_s", "reads_per_s"), pages, _ALERTS)
