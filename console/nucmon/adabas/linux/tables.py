"""The tables of Adabas on Linux, Unix and Windows, which importers and the live source both fill.

A table or column has a standard name wherever it has the standard meaning, so that the standard
screens and figures read it. `nucleus` is always 1, a user's number is its id in the user queue, and
a file is its number as text.
"""

from dataclasses import replace

from nucmon.metrics import tables as standard
from nucmon.metrics.declaring import counter, delta, gauge, key, label
from nucmon.metrics.schema import Column, Table

FLUSH_CAUSES = ("write limit", "explicit", "WORK limit", "space", "emergency", "ignored blocks")
"""The values of `flush_reasons.reason`, in the order of the nucleus's own counters."""

_SAMPLED = "estimated by sampling the queues"
_NAME = label("name", "The user's login")
_NODE = label("node", "The computer that the user calls from")
_PROCESS = gauge("process", "The user's process on that computer (its ES id)", "id")
_TRANSACTION = (
    gauge("transaction_ms", "Time since the user's transaction began"),
    gauge("idle_ms", "Time since its last command"),
)


def _from_standard(table: Table, names: str, *own: Column, help: str = "") -> Table:
    """A standard table with the named columns only, followed by Linux's own."""
    columns = {column.name: column for column in table.columns}
    kept = (columns[name] for name in names.split())
    return replace(table, columns=(*kept, *own), help=help or table.help)


SYSTEM = _from_standard(
    standard.SYSTEM,
    "commands transactions logical_reads physical_reads flushes users changed_bytes",
    counter("backouts", "Transactions backed out by BT"),
    counter("blocks_flushed", "Physical writes from the buffer pool"),
    gauge("changed_limit_bytes", "The write limit: changed blocks at which a flush begins"),
    counter("active_us", f"Time commands were queued, waiting or running, {_SAMPLED}"),
    counter("wait_queued_us", f"Time commands waited for a thread, {_SAMPLED}"),
    counter("wait_read_us", f"Time commands waited for a block from disk, {_SAMPLED}"),
    counter("wait_hold_us", f"Time commands waited for a held record, {_SAMPLED}"),
    counter("ios", "Reads and writes of all containers and logs"),
    gauge("stated_hit_pct", "The buffer pool's hit rate, as Adabas states it", "percent"),
    gauge("format_hit_pct", "The format pool's hit rate, as Adabas states it", "percent"),
    counter("throwbacks", "Commands that were thrown back, and had to begin again"),
    counter("isn_throwbacks", "Throw-backs to wait for an ISN"),
    counter("context_throwbacks", "Throw-backs to wait for the user's context in the user queue"),
    counter("sync_throwbacks", "Throw-backs during an ET synchronisation"),
    counter("space_throwbacks", "Throw-backs because the work pool overflowed"),
    counter("space_waits", "Times that a command waited for room in the work pool"),
    gauge("waiting_for_space", "Commands waiting for room in the work pool"),
    gauge("uptime_ms", "Time since the nucleus started"),
)

NUCLEI = _from_standard(
    standard.NUCLEI,
    "nucleus state thread_states threads commands",
    gauge("queued", "Commands waiting for a thread"),
    gauge("waiting_for_hold", "Commands waiting for a record that another user holds"),
    help="One row for the nucleus",
)

THREADS = _from_standard(
    standard.THREADS,
    "nucleus thread",
    label("state", "idle, read (waiting for a block), log (for WORK or PLOG), or else cpu"),
    label("command", "The command that it runs"),
    label("file", "That command's file"),
    counter("commands", "Commands that it ran. Linux spreads them evenly over the threads"),
    label("status", "Its state in Adabas's words"),
    help="The thread table",
)

POOLS = _from_standard(
    standard.POOLS,
    "nucleus name unit size used",
    gauge("high", "High-water mark since the nucleus started, or since the marks were reset"),
    label("high_at", "When the mark was set, as Adabas gives the time"),
    gauge("high_age_ms", "Time since the mark was set"),
    help="Each queue, pool and container, with its high-water mark",
)

DISKS = _from_standard(
    standard.DISKS,
    "",
    key("container", "ASSO, DATA, WORK, TEMP or PLOG"),
    key("volume", "The same, because Adabas counts I/O by container only"),
    gauge("size_bytes", "The size of all its files"),
    counter("reads", "Read requests"),
    counter("writes", "Write requests"),
    counter("ios", "Reads and writes together"),
    help="I/O for each container",
)

CONTAINERS = Table(
    "containers",
    "The files that hold the database",
    (
        key("name", "Its type and number, such as DATA2"),
        label("container", "ASSO, DATA or WORK"),
        label("path", "Where it lies"),
        gauge("size_bytes", "Its size"),
        gauge("free_bytes", "Space that no Adabas file has taken"),
        gauge("block_bytes", "The size of its blocks"),
    ),
)

FLUSH_REASONS = _from_standard(
    standard.FLUSH_REASONS,
    "",
    key("reason", ", ".join(FLUSH_CAUSES)),
    counter("flushes", "Flushes begun for that reason"),
)

COMMANDS = _from_standard(
    standard.COMMANDS,
    "command",
    key("file", "Always empty, because Adabas counts commands by type only"),
    counter("commands", "Commands completed"),
    help="Commands by type",
)

COMMAND_QUEUE = Table(
    "command_queue",
    "The commands that are waiting or running",
    (
        gauge("user", "Its user, if the user queue has it"),
        _NAME,
        _NODE,
        _PROCESS,
        label("command", "Command code"),
        label("file", "Its file"),
        gauge("isn", "Its ISN"),
        label("state", "queued (for a thread), hold (waiting for a record) or cpu (running)"),
        label("status", "Its state in Adabas's words"),
        gauge("blocked_by", "If it waits for a record: the user who holds that record"),
    ),
)

USERS = _from_standard(
    standard.USERS,
    "user nucleus kind state command file held limit left_ms",
    _NAME,
    _NODE,
    _PROCESS,
    *_TRANSACTION,
    gauge("waiting", "Users waiting for the records that it holds"),
    gauge("blocked_by", "If it waits for a record: the user who holds that record"),
    gauge("isn", "If it waits for a record: that record's ISN"),
    help="The user queue",
)

HOLDS = _from_standard(
    standard.HOLDS,
    "file isn user nucleus waiting waiters",
    _NAME,
    _NODE,
    _PROCESS,
    gauge("head_user", "The user at the head of the chain: the holder, unless it waits too"),
    label("lock", "X for an exclusive hold, or S for a shared one"),
    label("flags", "The hold's flags, as Adabas gives them"),
    help="The hold queue. `waiting` is unknown without the command queue",
)

BLOCKERS = Table(
    "blockers",
    "The users at the head of a chain of waits. Each holds a record that others wait for, and "
    "waits for no record itself",
    (
        gauge("user", "User number"),
        _NAME,
        _NODE,
        _PROCESS,
        gauge("nucleus", "Its nucleus"),
        label("state", "idle, queued or cpu"),
        label("command", "Its present command"),
        label("file", "The file of its record that has the most users behind it"),
        gauge("isn", "That record's ISN"),
        gauge("held", "Records that it holds"),
        *_TRANSACTION,
        gauge("waiting", "Users behind it, whether they wait for it or for one of its waiters"),
        gauge("longest_wait_ms", "How long the longest of them has been seen to wait"),
    ),
)

TOP_USERS = Table(
    "top_users",
    "The users that were seen in the command queue since the previous sample",
    (
        gauge("user", "User number"),
        _NAME,
        label("files", "The files that it used, separated by a comma and a blank"),
        delta("active_us", f"Time its commands were queued, waiting or running, {_SAMPLED}"),
        delta("wait_queued_us", f"Time they waited for a thread, {_SAMPLED}"),
        delta("wait_hold_us", f"Time they waited for a held record, {_SAMPLED}"),
    ),
)

TABLES = (
    SYSTEM,
    NUCLEI,
    THREADS,
    POOLS,
    DISKS,
    CONTAINERS,
    FLUSH_REASONS,
    COMMANDS,
    COMMAND_QUEUE,
    USERS,
    HOLDS,
    BLOCKERS,
    TOP_USERS,
)


def thread_state(status: str) -> str:
    """The standard word for a thread's status, such as `Simple , waiting for DATA / 90417`."""
    status = status.strip().lower()
    if status == "free":
        return "idle"
    awaited = status.partition("waiting for")[2].strip()
    if awaited.startswith(("asso", "data")):
        return "read"
    return "log" if awaited.startswith(("work", "plog")) else "cpu"
