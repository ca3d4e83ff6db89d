"""The standard tables. Screens and reports read these; a source fills those that it can."""

from dataclasses import replace

from nucmon.metrics.schema import Column, Kind, Table

_SUFFIX_UNITS = {"us": "microseconds", "ms": "milliseconds", "ns": "nanoseconds", "bytes": "bytes"}


def _number(kind: Kind, name: str, text: str) -> Column:
    return Column(name, kind, _SUFFIX_UNITS.get(name.rpartition("_")[2], "count"), text)


def _counter(name: str, text: str) -> Column:
    return _number(Kind.COUNTER, name, text)


def _delta(name: str, text: str) -> Column:
    return _number(Kind.DELTA, name, text)


def _gauge(name: str, text: str) -> Column:
    return _number(Kind.GAUGE, name, text)


def _label(name: str, text: str) -> Column:
    return Column(name, Kind.LABEL, "text", text)


def _key(name: str, text: str, unit: str = "text") -> Column:
    return Column(name, Kind.KEY, unit, text)


THREAD_STATES = {
    ".": "idle",
    "C": "cpu",
    "R": "read",
    "L": "log",
    "S": "full",
    "F": "flush",
}
"""The letters of `nuclei.thread_states`, and the words of `threads.state`."""

_NUCLEUS = _key("nucleus", "Nucleus number from 1, or 0 for the whole cluster", "count")

# Counted by each nucleus, and totalled in `system`.
_WORK = (
    _counter("commands", "User commands completed"),
    _counter("response_us", "Their total response time, from queueing to reply"),
    _counter("transactions", "Transactions ended by ET"),
    _counter("logical_reads", "Blocks that commands looked at"),
    _counter("physical_reads", "ASSO and DATA blocks read from disk"),
    _counter("cpu_work_us", "Processor time for commands and the built-in users"),
    _counter("cpu_dispatch_us", "Overhead: dispatching, task switches, sleeping and waking"),
    _counter("cpu_io_us", "Overhead: starting and completing I/O, log writing, buffer flushes"),
    _counter("cpu_cache_us", "Overhead: keeping the buffer pools and the shared cache coherent"),
    _counter("cpu_lock_us", "Overhead: taking and releasing global locks"),
    _counter("wait_queued_us", "Time commands waited in the command queue"),
    _counter("wait_read_us", "Time commands waited for a block from disk"),
    _counter("wait_hold_us", "Time commands waited for a record that another user held"),
    _counter("wait_log_us", "Time ET commands waited for WORK and PLOG"),
    _counter("wait_full_us", "Time commands waited because the cache structure was full"),
    _counter("wait_flush_us", "Time commands waited for a flush: LFIOP=0, or WORK or pool full"),
    _counter("structure_full", "Writes that found nothing to reclaim in the shared cache"),
    _counter("cache_reads", "Pool misses that asked the shared cache"),
    _counter("cache_hits", "Pool misses that the shared cache answered"),
    _counter("private_hits", "Pool misses that the Caching Facility answered"),
    _counter("cache_writes", "Changed blocks published"),
    _counter("invalidations", "Blocks dropped from the pool by a peer's change or a reclaim"),
    _counter("holds", "Records put in hold"),
    _counter("hold_waits", "Hold requests that had to wait"),
)

# Under the `mixed` workload, and otherwise 0. The first two overlap the other processor times.
_CLASSES = (
    _counter("interactive_us", "Processor time of interactive jobs, and of their commands"),
    _counter("batch_us", "Processor time of batch jobs, and of their commands"),
    _counter("interactive_transactions", "Transactions that interactive users ended"),
    _counter("interactive_response_us", "Their total response time"),
)

_MODELLED = (
    _counter("users_us", "Modelled: processor time of the jobs' own logic"),
    _counter("line_us", "Modelled: processor time of the two line servers of Entire Net-Work"),
    _counter("knee_us", "Modelled: processor time that CFINT took past the interactive knee"),
    _counter("pages", "Modelled: pages read back into real storage"),
    _counter("wait_page_us", "Modelled: time that nuclei stood still for a page"),
    _counter("wait_rebuild_us", "Modelled: time that nuclei stood still for a lost facility"),
    _counter("wait_processor_us", "Modelled: time that nuclei were ready but had no processor"),
    _counter("cf_us", "Modelled: the coupling facility's processor time"),
    _counter("cf_requests", "Modelled: requests to the coupling facility"),
    _counter("channel_us", "Modelled: time that channels were in use"),
    _counter("arm_us", "Modelled: time that disk arms were in use"),
    _counter("controller_hits", "Modelled: reads that the disk controller's cache answered"),
    _gauge("cf_processors", "Modelled: the coupling facility's processors"),
    _gauge("channels", "Modelled: channels"),
    _gauge("arms", "Modelled: disk arms"),
    _gauge("storage_used_bytes", "Modelled: storage in use, whether real or paged out"),
    _gauge("knee_ppm", "Governed: the interactive knee, in millionths of the machine"),
    _gauge("maximum_ppm", "Governed: the most that interactive work can have, in millionths"),
    _gauge("bands_dropped", "Governed: priority bands by which QDYNPTYADJ has lowered jobs"),
)

SYSTEM = Table(
    "system",
    "One row of totals for the whole source",
    (
        *_WORK,
        _counter("cpu_monitor_us", "Overhead: sampling what the nuclei are doing"),
        _counter("internal_commands", "Housekeeping commands, which ETR leaves out"),
        _counter("backouts", "Transactions backed out, by BT or by the nucleus"),
        _counter("deadlocks", "Hold requests refused because they would deadlock"),
        _counter("updates_redone", "Updates run again because a peer changed a block first"),
        _counter("latch_waits", "Times a nucleus found the cache or lock structure in use"),
        _counter("directory_reclaims", "Cache directory entries taken from blocks still in use"),
        _counter("blocks_changed", "Blocks that became due for the next flush"),
        _counter("blocks_flushed", "Blocks that flushes wrote to ASSO and DATA"),
        _counter("flushes", "Buffer flushes completed"),
        _counter("flush_phases", "Flush phases completed"),
        _counter("flush_us", "Time during which a flush was running"),
        _counter("logged_transactions", "ETs that had changes to write to WORK"),
        _counter("plog_switches", "Switches to the next protection log"),
        _gauge("processors", "Processors that the source may use"),
        _gauge("nuclei", "Nuclei running"),
        _gauge("users", "Users with a session open"),
        _gauge("changed_bytes", "Changed blocks that no flush has written yet"),
        _gauge("changed_limit_bytes", "Room for changed blocks: the cache's data, or half of LBP"),
        *_CLASSES,
        *_MODELLED,
    ),
)

NUCLEI = Table(
    "nuclei",
    "A row for each nucleus that has run",
    (
        _NUCLEUS,
        _label("state", "active, ending, ended or cancelled"),
        _label("thread_states", "A letter for each thread's state; idle ones at the end left out"),
        _gauge("threads", "Threads (NT)"),
        _gauge("queued", "Commands waiting for a thread or the processor"),
        _gauge("waiting_for_hold", "Commands waiting for a record; they use no thread"),
        *_WORK,
    ),
)

THREADS = Table(
    "threads",
    "The 128 busiest threads since the previous sample. Thread 0 sums a nucleus's other busy ones",
    (
        _NUCLEUS,
        _key("thread", "Thread number from 1", "count"),
        _label("state", "idle, cpu, read, log, full (structure full) or flush"),
        _label("command", "The present or last command"),
        _label("file", "Its file"),
        _gauge("user", "Its user"),
        _delta("commands", "User commands completed"),
        _delta("cpu_us", "Processor time"),
        _delta("sync_io", "Reads that the thread made and waited for"),
        _delta("async_io", "Blocks that it changed, for a flush to write later"),
        _delta("wait_read_us", "Time waiting for reads"),
        _delta("wait_log_us", "Time waiting for WORK and PLOG"),
        _delta("wait_full_us", "Time waiting for room in the cache structure"),
        _delta("wait_flush_us", "Time waiting for a flush"),
    ),
)

TASKS = Table(
    "tasks",
    "Everything but threads that uses a processor: CFINTnn, USERSnn, LOGnn, FLUSH, IO, MONITOR, "
    "and on a modelled machine JOBS and NETWORK. A governed machine has a CFINTnn for each "
    "processor instead of each nucleus, whose own overhead is then DISPATCHnn",
    (
        _key("name", "Task name"),
        _gauge("nucleus", "Its nucleus, or 0 for the whole cluster"),
        _label("kind", "cfint, dispatch, users, log, flush, io, monitor, jobs or line"),
        _label("state", "What it is doing, such as idle, write or phase 2/5"),
        _counter("cpu_us", "Processor time"),
        _counter("async_io", "Writes that it made"),
    ),
)

POOLS = Table(
    "pools",
    "Each pool and queue. Per nucleus: LBP, NT, NC, NU, NH, LP, and with CACHE=YES CASSOMAXS and "
    "CDATAMAXS. Shared: LFIOP, and in a cluster DIRECTORY, ELEMENTS and CLULOCKSIZE",
    (
        _NUCLEUS,
        _key("name", "The parameter that sizes it, or the part of the shared cache"),
        _label("unit", "bytes or count"),
        _gauge("size", "Its present size"),
        _gauge("used", "In use now"),
        _gauge("high", "High-water mark since the start, or since its size last changed"),
    ),
)

DISKS = Table(
    "disks",
    "I/O for each container on each volume",
    (
        _key("container", "ASSO, DATA, WORK, PLOG or JOURNAL"),
        _key("volume", "Where it lies: on the host, a data set such as DATA or WORK02"),
        _gauge("size_bytes", "Space taken"),
        _gauge("queue", "Requests in progress"),
        _counter("reads", "Read requests"),
        _counter("writes", "Write requests"),
        _counter("read_bytes", "Bytes read"),
        _counter("write_bytes", "Bytes written"),
        _counter("read_us", "Total time of the reads"),
        _counter("write_us", "Total time of the writes, with making them durable"),
        _counter("busy_us", "Time with at least one request in progress"),
    ),
)

FLUSH_REASONS = Table(
    "flush_reasons",
    "Why flushes began",
    (
        _key("reason", "LFIOP, cache, structure full, pool, WORK, operator, SYNCC, file, shutdown"),
        _counter("flushes", "Flushes begun for that reason"),
    ),
)

COMMANDS = Table(
    "commands",
    "User commands by type and file",
    (
        _key("command", "Command code, such as L3"),
        _key("file", "File name; empty for OP, CL, ET and BT"),
        _counter("commands", "Commands completed"),
        _counter("response_us", "Their total response time"),
        _gauge("p50_ns", "Median response time since the previous sample"),
        _gauge("p99_ns", "99th percentile since the previous sample"),
    ),
)

RESPONSE_TIMES = Table(
    "response_times",
    "A histogram of the response times of all user commands; empty buckets are left out",
    (
        _key("from_ns", "The bucket's lower bound", "nanoseconds"),
        _key("below_ns", "Its upper bound", "nanoseconds"),
        _counter("commands", "Commands that fell in it"),
    ),
)

RESPONSES = Table(
    "responses",
    "Response codes other than 0 (success) and 3 (end of list)",
    (
        _key("code", "Adabas response code", "count"),
        _key("subcode", "Its subcode", "count"),
        _label("meaning", "What it means"),
        _label("parameter", "The setting behind it, if there is one"),
        _counter("commands", "Commands answered with it"),
    ),
)

SLOW_COMMANDS = Table(
    "slow_commands",
    "The five slowest commands that ended since the previous sample",
    (
        _gauge("nucleus", "Its nucleus"),
        _gauge("user", "Its user"),
        _label("command", "Command code"),
        _label("file", "Its file"),
        _gauge("response_us", "Its response time"),
        _label("waited_for", "Its longest wait: queued, read, hold, log, full, flush, or cpu"),
    ),
)

USERS = Table(
    "users",
    "The ten users nearest to a time limit, those in a transaction first",
    (
        _gauge("user", "User number"),
        _gauge("nucleus", "Its nucleus"),
        _label("kind", "access, update or exclusive"),
        _label("state", "idle, queued, hold, or its thread's state"),
        _label("command", "The present or last command"),
        _label("file", "Its file"),
        _gauge("held", "Records in hold"),
        _label("limit", "The limit that runs out first: TT, TNAA, TNAE or TNAX"),
        _gauge("left_ms", "Time left before it does"),
    ),
)

HOLDS = Table(
    "holds",
    "The ten held records with the most users waiting",
    (
        _label("file", "The record's file"),
        _gauge("isn", "Its ISN"),
        _gauge("user", "Who holds it"),
        _gauge("nucleus", "The holder's nucleus"),
        _gauge("waiting", "Users waiting for it"),
        _label("waiters", "The first of them, separated by blanks"),
    ),
)

MISS_CURVE = Table(
    "miss_curve",
    "The misses that all pools would have with another LBP, estimated from a sample of blocks",
    (
        _key("lbp_pct", "The pool's size, against the LBP in force: 50, 100, 200 or 400", "count"),
        _counter("references", "Blocks looked at"),
        _counter("misses", "Those that a pool of that size would not have had"),
    ),
)

JOBS = Table(
    "jobs",
    "Under the `mixed` workload: the 40 busiest jobs since the previous sample, and every one that "
    "is held or has been given another priority",
    (
        _key("name", "Job name"),
        _gauge("job", "Its number, which is its user's"),
        _label("class", "interactive or batch"),
        _label("state", "think, cpu, ready (for a processor), database or held"),
        _gauge("priority", "Its run priority as set, from 0 to 99; lower is better"),
        _gauge("running_priority", "The same after QDYNPTYADJ"),
        _delta("cpu_us", "Processor time, with that of its commands"),
        _delta("transactions", "Transactions ended"),
        _delta("response_us", "Their total response time"),
    ),
)

STANDARD = (
    SYSTEM,
    NUCLEI,
    THREADS,
    TASKS,
    POOLS,
    DISKS,
    FLUSH_REASONS,
    COMMANDS,
    RESPONSE_TIMES,
    RESPONSES,
    SLOW_COMMANDS,
    USERS,
    HOLDS,
    MISS_CURVE,
    JOBS,
)

MEASURED = tuple(
    replace(table, columns=tuple(column for column in table.columns if column not in _MODELLED))
    for table in STANDARD
)
"""The same without what only a modelled machine can tell."""
