"""The standard tables. Screens and reports read these; a source fills those that it can."""

from dataclasses import replace

from nucmon.metrics.declaring import counter, delta, gauge, key, label
from nucmon.metrics.schema import Kind, Table

THREAD_STATES = {
    ".": "idle",
    "C": "cpu",
    "R": "read",
    "L": "log",
    "S": "full",
    "F": "flush",
}
"""The letters of `nuclei.thread_states`, and the words of `threads.state`."""

IN_THREAD = {
    "cpu": "cpu_work_us",
    "read": "wait_read_us",
    "log": "wait_log_us",
    "full": "wait_full_us",
    "flush": "wait_flush_us",
}
"""What a command can be doing while it occupies a thread, and the counter of that time."""

_NUCLEUS = key("nucleus", "Nucleus number from 1, or 0 for the whole cluster", "count")

# A wait is counted while it lasts, so each interval has its own part of a long one.
_TIMES = (
    counter("active_us", "Time commands were queued, waiting or running, ended or not"),
    counter("wait_queued_us", "Time commands waited in the command queue"),
    counter("wait_read_us", "Time commands waited for a block from disk"),
    counter("wait_hold_us", "Time commands waited for a record that another user held"),
    counter("wait_log_us", "Time ET commands waited for WORK and PLOG"),
    counter("wait_full_us", "Time commands waited because the shared cache was full"),
    counter("wait_flush_us", "Time commands waited for a flush: LFIOP=0, or WORK or pool full"),
)

_NAME = label("name", "The name that the user's program gave it, or empty")
_PROGRAM = label("program", "The user's program; for a built-in user, its transaction")
_TRANSACTION = (
    gauge("transaction_ms", "Time since the user took the first of the records that it holds"),
    gauge("idle_ms", "Time since its last command ended; 0 during a command"),
)

# Counted by each nucleus, and totalled in `system`.
_WORK = (
    counter("commands", "User commands completed"),
    counter("response_us", "Their total response time, from queueing to reply"),
    counter("transactions", "Transactions ended by ET"),
    counter("logical_reads", "Blocks that commands looked at"),
    counter("physical_reads", "ASSO and DATA blocks read from disk"),
    counter("cpu_work_us", "Processor time for commands and the built-in users"),
    counter("cpu_dispatch_us", "Overhead: dispatching, task switches, sleeping and waking"),
    counter("cpu_io_us", "Overhead: starting and completing I/O, log writing, buffer flushes"),
    counter("cpu_cache_us", "Overhead: keeping the buffer pools and the shared cache coherent"),
    counter("cpu_lock_us", "Overhead: taking and releasing global locks"),
    *_TIMES,
    counter("structure_full", "Writes that found nothing to reclaim in the shared cache"),
    counter("cache_reads", "Pool misses that asked the shared cache"),
    counter("cache_hits", "Pool misses that the shared cache answered"),
    counter("private_hits", "Pool misses that the Caching Facility answered"),
    counter("cache_writes", "Changed blocks published"),
    counter("invalidations", "Blocks dropped from the pool by a peer's change or a reclaim"),
    counter("holds", "Records put in hold"),
    counter("hold_requests", "Requests for a record, whether granted, refused or still waiting"),
    counter("hold_waits", "Hold requests that had to wait"),
    counter("offered_transactions", "Transactions that arrived under workload.rate"),
    counter("started_transactions", "Arrivals that a user started"),
    counter("dropped_transactions", "Arrivals dropped by a full backlog, or by workload.rate=0"),
    gauge("backlog_transactions", "Arrivals that wait for a free user"),
    counter("backlog_us", "Time that arrivals waited for a user; part of wait_queued_us"),
)

# Under the `mixed` workload, and otherwise 0. The first three overlap the other processor times.
_CLASSES = (
    counter("interactive_us", "Processor time of interactive jobs, and of their commands"),
    counter("favoured_us", "Processor time of favoured jobs, and of their commands"),
    counter("batch_us", "Processor time of batch jobs, and of their commands"),
    counter("interactive_transactions", "Transactions that interactive users ended"),
    counter("interactive_response_us", "Their total response time"),
)

_MODELLED = (
    counter("users_us", "Modelled: processor time of the jobs' own logic"),
    counter("line_us", "Modelled: processor time of the two line servers of Entire Net-Work"),
    counter("knee_us", "Modelled: processor time that CFINT took past a knee or a rating"),
    counter("pages", "Modelled: pages read back into real storage"),
    counter("wait_page_us", "Modelled: time that nuclei stood still for a page"),
    counter("wait_rebuild_us", "Modelled: time that nuclei stood still for a lost facility"),
    counter("wait_processor_us", "Modelled: time that nuclei were ready but had no processor"),
    counter("cf_us", "Modelled: the coupling facility's processor time"),
    counter("cf_requests", "Modelled: requests to the coupling facility"),
    counter("channel_us", "Modelled: time that channels were in use"),
    counter("log_channel_us", "Modelled: time that the logs' own channels were in use"),
    counter("arm_us", "Modelled: time that disk arms were in use"),
    counter("processors_us", "Modelled: processor time on offer, as processors come and go"),
    counter("nuclei_us", "Modelled: time that nuclei were running, summed over them"),
    counter("controller_reads", "Modelled: ASSO and DATA reads that reached the disk controller"),
    counter("controller_hits", "Modelled: reads that the disk controller's cache answered"),
    gauge("cf_processors", "Modelled: the coupling facility's processors"),
    gauge("channels", "Modelled: channels"),
    gauge("log_channels", "Modelled: channels that only the logs use"),
    gauge("arms", "Modelled: disk arms"),
    gauge("storage_used_bytes", "Modelled: storage in use, whether real or paged out"),
    gauge("knee_ppm", "Governed: the interactive knee, in millionths of the machine"),
    gauge("maximum_ppm", "Governed: the most that interactive work can have, in millionths"),
    gauge("other_rating_ppm", "Governed: the rating for other work in millionths, if dedicated"),
    gauge("bands_dropped", "Governed: priority bands by which QDYNPTYADJ has lowered jobs"),
)

SYSTEM = Table(
    "system",
    "One row of totals for the whole source",
    (
        *_WORK,
        counter("cpu_monitor_us", "Overhead: sampling what the nuclei are doing"),
        counter("internal_commands", "Housekeeping commands, which ETR leaves out"),
        counter("backouts", "Transactions backed out, by BT or by the nucleus"),
        counter("deadlocks", "Hold requests refused because they would deadlock"),
        counter("stopped_commands", "Commands that got response 9 because of STOPU or HALT"),
        counter("updates_redone", "Updates run again because a peer changed a block first"),
        counter("latch_waits", "Times a nucleus found the cache or lock structure in use"),
        counter("directory_reclaims", "Cache directory entries taken from blocks still in use"),
        counter("blocks_changed", "Blocks that became due for the next flush"),
        counter("blocks_flushed", "Blocks that flushes wrote to ASSO and DATA"),
        counter("flushes", "Buffer flushes completed"),
        counter("flush_phases", "Flush phases completed"),
        counter("flush_us", "Time during which a flush was running"),
        counter("logged_transactions", "ETs that had changes to write to WORK"),
        counter("plog_switches", "Switches to the next protection log"),
        gauge("processors", "Processors that the source may use"),
        gauge("nuclei", "Nuclei running"),
        gauge("users", "Users with a session open"),
        gauge("changed_bytes", "Changed blocks that no flush has written yet"),
        gauge("changed_limit_bytes", "Room for changed blocks: the cache's data, or half of LBP"),
        gauge("changed_peak_ppm", "Peak use of that room since the previous sample, in millionths"),
        gauge("shared_queue_depth", "Arrivals that wait in the shared queue"),
        counter("shared_queue_us", "Processor time of requests to it; part of cpu_cache_us"),
        counter("requeued_transactions", "Transactions that a nucleus took from it and gave back"),
        *_CLASSES,
        *_MODELLED,
    ),
)

NUCLEI = Table(
    "nuclei",
    "A row for each nucleus that has run",
    (
        _NUCLEUS,
        label("state", "active, ending, ended or cancelled"),
        label("thread_states", "A letter for each thread's state; idle ones at the end left out"),
        gauge("threads", "Threads (NT)"),
        gauge("queued", "Commands waiting for a thread or the processor"),
        gauge("waiting_for_hold", "Commands waiting for a record; they use no thread"),
        *_WORK,
    ),
)

THREADS = Table(
    "threads",
    "The 128 busiest threads since the previous sample. Thread 0 sums a nucleus's other busy ones",
    (
        _NUCLEUS,
        key("thread", "Thread number from 1", "count"),
        label("state", "idle, cpu, read, log, full (structure full) or flush"),
        label("command", "The present or last command"),
        label("file", "Its file"),
        gauge("user", "Its user"),
        delta("commands", "User commands completed"),
        delta("cpu_us", "Processor time"),
        delta("sync_io", "Reads that the thread made and waited for"),
        delta("async_io", "Blocks that it changed, for a flush to write later"),
        delta("wait_read_us", "Time waiting for reads"),
        delta("wait_log_us", "Time waiting for WORK and PLOG"),
        delta("wait_full_us", "Time waiting for room in the shared cache"),
        delta("wait_flush_us", "Time waiting for a flush"),
    ),
)

TASKS = Table(
    "tasks",
    "Everything but threads that uses a processor: CFINTnn, USERSnn, LOGnn, FLUSH, IO, MONITOR, "
    "and on a modelled machine JOBS and NETWORK. A governed machine has a CFINTnn for each "
    "processor instead of each nucleus, whose own overhead is then DISPATCHnn",
    (
        key("name", "Task name"),
        gauge("nucleus", "Its nucleus, or 0 for the whole cluster"),
        label("kind", "cfint, dispatch, users, log, flush, io, monitor, jobs or line"),
        label("state", "What it is doing, such as idle, write or phase 2/5"),
        counter("cpu_us", "Processor time"),
        counter("async_io", "Writes that it made"),
    ),
)

POOLS = Table(
    "pools",
    "Each pool and queue. Per nucleus: LBP, NT, NC, NU, NH, LP, and with CACHE=YES CASSOMAXS and "
    "CDATAMAXS. Shared: LFIOP, and in a cluster DIRECTORY, ELEMENTS and CLULOCKSIZE",
    (
        _NUCLEUS,
        key("name", "The parameter that sizes it, or the part of the shared cache"),
        label("unit", "bytes or count"),
        gauge("size", "Its present size"),
        gauge("used", "In use now"),
        gauge("high", "High-water mark since the start, or since its size last changed"),
        gauge("peak_ppm", "Peak use since the previous sample, in millionths of its size"),
    ),
)

DISKS = Table(
    "disks",
    "I/O for each container on each volume",
    (
        key("container", "ASSO, DATA, WORK, PLOG or JOURNAL"),
        key("volume", "Where it lies: on the host, a data set such as DATA or WORK02"),
        gauge("size_bytes", "Space taken"),
        gauge("queue", "Requests in progress"),
        counter("reads", "Read requests"),
        counter("writes", "Write requests"),
        counter("read_bytes", "Bytes read"),
        counter("write_bytes", "Bytes written"),
        counter("read_us", "Total time of the reads"),
        counter("write_us", "Total time of the writes, with making them durable"),
        counter("busy_us", "Time with at least one request in progress"),
    ),
)

FLUSH_REASONS = Table(
    "flush_reasons",
    "Why flushes began",
    (
        key("reason", "LFIOP, cache, structure full, pool, WORK, operator, SYNCC, file, shutdown"),
        counter("flushes", "Flushes begun for that reason"),
    ),
)

COMMANDS = Table(
    "commands",
    "User commands by type and file",
    (
        key("command", "Command code, such as L3"),
        key("file", "File name; empty for OP, CL, ET and BT"),
        counter("commands", "Commands completed"),
        counter("response_us", "Their total response time"),
        gauge("p50_ns", "Median response time since the previous sample"),
        gauge("p99_ns", "99th percentile since the previous sample"),
    ),
)

RESPONSE_TIMES = Table(
    "response_times",
    "A histogram of the response times of all user commands; empty buckets are left out",
    (
        key("from_ns", "The bucket's lower bound", "nanoseconds"),
        key("below_ns", "Its upper bound", "nanoseconds"),
        counter("commands", "Commands that fell in it"),
    ),
)

RESPONSES = Table(
    "responses",
    "Response codes other than 0 (success) and 3 (end of list), without `system.stopped_commands`",
    (
        key("code", "Adabas response code", "count"),
        key("subcode", "Its subcode", "count"),
        label("meaning", "What it means"),
        label("parameter", "The setting behind it, if there is one"),
        counter("commands", "Commands answered with it"),
    ),
)

SLOW_COMMANDS = Table(
    "slow_commands",
    "The five slowest commands that ended since the previous sample",
    (
        gauge("nucleus", "Its nucleus"),
        gauge("user", "Its user"),
        label("command", "Command code"),
        label("file", "Its file"),
        gauge("response_us", "Its response time"),
        label("waited_for", "Its longest wait: queued, read, hold, log, full, flush, or cpu"),
        _NAME,
        _PROGRAM,
        gauge("isn", "The record that it read, changed or waited for, if there was one"),
    ),
)

USERS = Table(
    "users",
    "The ten users nearest to a time limit, those in a transaction first",
    (
        gauge("user", "User number"),
        gauge("nucleus", "Its nucleus"),
        label("kind", "access, update or exclusive"),
        label("state", "idle, queued, hold, or its thread's state"),
        label("command", "The present or last command"),
        label("file", "Its file"),
        gauge("held", "Records in hold"),
        label("limit", "The limit that runs out first: TT, TNAA, TNAE or TNAX"),
        gauge("left_ms", "Time left before it does"),
        _NAME,
        _PROGRAM,
        *_TRANSACTION,
        gauge("waiting", "Users waiting for the records that it holds"),
        gauge("blocked_by", "If it waits for a record: the user who holds that record"),
        gauge("isn", "If it waits for a record: that record's ISN"),
    ),
)

HOLDS = Table(
    "holds",
    "The ten held records with the most users waiting",
    (
        label("file", "The record's file"),
        gauge("isn", "Its ISN"),
        gauge("user", "Who holds it"),
        gauge("nucleus", "The holder's nucleus"),
        gauge("waiting", "Users waiting for it"),
        label("waiters", "The first of them, separated by blanks"),
        _NAME,
        _PROGRAM,
        gauge("head_user", "The user at the head of the chain: the holder, unless it waits too"),
    ),
)

BLOCKERS = Table(
    "blockers",
    "The three users with the most others waiting behind them. Each is the head of a chain of "
    "waits: it holds a record that others wait for, and waits for no record itself",
    (
        gauge("user", "User number"),
        _NAME,
        _PROGRAM,
        gauge("nucleus", "Its nucleus"),
        label("state", "idle, queued, or its thread's state"),
        label("command", "Its present or last command"),
        label("file", "The file of its record that has the most users behind it"),
        gauge("isn", "That record's ISN"),
        gauge("held", "Records that it holds"),
        *_TRANSACTION,
        gauge("waiting", "Users behind it, whether they wait for it or for one of its waiters"),
        gauge("longest_wait_ms", "How long the longest of them has waited so far"),
    ),
)

REFUSALS = Table(
    "refusals",
    "Commands that were refused because a queue was full",
    (
        key("queue", "The parameter that sizes it: NC, NU, NH, NISNHQ or CLULOCKSIZE"),
        counter("commands", "Commands refused"),
    ),
)

COMMAND_TIMES = Table(
    "command_times",
    "The time of user commands by type and file, including commands that have not ended",
    (
        key("command", "Command code, such as L3"),
        key("file", "File name; empty for OP, CL, ET and BT"),
        counter("commands", "Commands completed"),
        *_TIMES,
    ),
)

PROGRAMS = Table(
    "programs",
    "User commands by program. Each transaction of the built-in users counts as a program, and "
    "(backlog) has the time that arrivals waited for a user",
    (
        key("program", "Its name; empty for users who gave none, and (other) past 98 names"),
        counter("commands", "Commands completed"),
        *_TIMES,
    ),
)

TOP_USERS = Table(
    "top_users",
    "The users with the most active time since the previous sample: up to 50 that have a name, and "
    "5 that have none. Sessions with the same name share a row",
    (
        gauge("user", "User number; for a name, that of its latest session"),
        _NAME,
        _PROGRAM,
        label("files", "The files that it used, separated by a comma and a blank"),
        delta("commands", "Commands completed"),
        *(replace(column, kind=Kind.DELTA) for column in _TIMES),
    ),
)

FILES = Table(
    "files",
    "A row for each file. Its commands and their time are in `command_times`",
    (
        key("file", "File name"),
        gauge("users", "Users who used it since the previous sample"),
    ),
)

MISS_CURVE = Table(
    "miss_curve",
    "The misses that all pools would have with another LBP, estimated from a sample of blocks",
    (
        key("lbp_pct", "The pool's size, against the LBP in force: 50, 100, 200 or 400", "count"),
        counter("references", "Blocks looked at"),
        counter("misses", "Those that a pool of that size would not have had"),
    ),
)

JOBS = Table(
    "jobs",
    "Under the `mixed` workload: the 40 busiest jobs since the previous sample, and every one that "
    "is held or has been given another priority",
    (
        key("name", "Job name"),
        gauge("job", "Its number, which is its user's"),
        label("class", "interactive, favoured or batch"),
        label("state", "think, cpu, ready (for a processor), database or held"),
        gauge("priority", "Its run priority as set, from 0 to 99; lower is better"),
        gauge("running_priority", "The same after QDYNPTYADJ"),
        delta("cpu_us", "Processor time, with that of its commands"),
        delta("transactions", "Transactions ended"),
        delta("response_us", "Their total response time"),
    ),
)

_ADDED = (BLOCKERS, REFUSALS, COMMAND_TIMES, PROGRAMS, TOP_USERS, FILES)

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
    *_ADDED,
)

MEASURED = tuple(
    replace(table, columns=tuple(column for column in table.columns if column not in _MODELLED))
    for table in STANDARD
)
"""The same without what only a modelled machine can tell."""


def standard_form(table: Table) -> Table | None:
    """The standard table that a source's table stands for, or None if it is the source's own.

    Plugins were free to use the names that became standard after release 0.1. A table with such a
    name is standard only if it also has the standard table's first column, with the same unit.
    """
    standard = next((each for each in STANDARD if each.name == table.name), None)
    if standard is None or standard not in _ADDED:
        return standard
    first = standard.columns[0]
    alike = any((each.name, each.unit) == (first.name, first.unit) for each in table.columns)
    return standard if alike else None
