"""Describes an imported mainframe run: the standard tables, with only the columns that it gives."""

from dataclasses import replace

from nucmon.adabas.adarun import ADARUN
from nucmon.metrics.declaring import counter, gauge, key, label
from nucmon.metrics.schema import Column, Table
from nucmon.metrics.tables import DISKS, NUCLEI, POOLS, SYSTEM, THREADS
from nucmon.source import Description

POOL_PARAMETERS = {
    "AB": "NAB",
    "CQ": "NC",
    "FI": "LFP",
    "HQ": "NH",
    "TBI": "LI",
    "TBS": "LQ",
    "UQ": "NU",
    "WORK": "LWP",
}
"""The names that a nucleus gives its pools, and the parameters that size them."""


def cut(table: Table, names: str, *own: Column) -> Table:
    """A standard table with only the columns named, followed by the importer's own."""
    kept = tuple(column for column in table.columns if column.name in names.split())
    return replace(table, columns=(*kept, *own))


CPU = counter("cpu_work_us", "Processor time, overhead included")
_FORMATS = (
    counter("formats_translated", "Formats translated"),
    counter("formats_overwritten", "Formats overwritten"),
)
SESSION_COUNTS = (
    CPU,
    counter("idle_us", "Wait time of the nucleus"),
    counter("remote_commands", "Remote commands"),
    counter("local_commands", "Local commands"),
    counter("nucleus_commands", "Internal commands"),
    counter("operator_commands", "Operator commands"),
    counter("plog_blocks", "PLOG blocks written"),
    counter("plog_different_blocks", "PLOG blocks, each counted once"),
    counter("plog_ios", "PLOG I/Os"),
    counter("work1_blocks", "WORK part 1 blocks written"),
    counter("work1_different_blocks", "WORK part 1 blocks, each counted once"),
    counter("work1_ios", "WORK part 1 I/Os"),
    *_FORMATS,
    counter("isn_throwbacks", "Throw-backs for an ISN"),
    counter("space_throwbacks", "Throw-backs for space"),
)
"""What both the session statistics and SMF records count, beyond the standard columns."""

THREAD_COMMANDS = replace(
    cut(THREADS, "nucleus thread commands"), help="The commands of each thread"
)

SESSION_TABLES = (
    cut(
        SYSTEM,
        "commands logical_reads physical_reads blocks_flushed flushes",
        *SESSION_COUNTS,
        gauge("stated_hit_pct", "Buffer hit rate, as printed", "percent"),
        counter("throwbacks", "Throw-backs"),
    ),
    cut(NUCLEI, "nucleus threads commands", CPU),
    THREAD_COMMANDS,
    replace(cut(POOLS, "nucleus name unit size used high"), help="High-water marks"),
    cut(
        DISKS,
        "container reads writes",
        counter("ios", "Reads and writes, where the listing does not tell them apart"),
    ),
)

REPLY_TABLES = (
    cut(SYSTEM, "commands physical_reads blocks_flushed", *_FORMATS),
    THREAD_COMMANDS,
    replace(
        cut(POOLS, "nucleus name unit size used", gauge("high", "The most that DRES has shown")),
        help="Pools and queues, as DRES shows them",
    ),
    cut(DISKS, "container reads writes"),
    Table(
        "thread_status",
        "Threads, as DTH shows them",
        (
            key("thread", "Thread number from 1", "count"),
            label("status", "The nucleus's code for its status"),
            gauge("use", "Its use count"),
        ),
    ),
    Table(
        "user_queue",
        "Users, as DUQ shows them",
        (
            key("user", "The id that the nucleus gave the user"),
            label("job", "Its job's name"),
            label("terminal", "Its terminal's id"),
            label("type", "The nucleus's code for its type"),
            gauge("idle_s", "Seconds since its last activity"),
        ),
    ),
)


def description(title: str, tables: tuple[Table, ...] = SESSION_TABLES) -> Description:
    return Description("adabas", title, False, tables, tuple(ADARUN.values()), ())
