"""The tables that the listings fill: the standard ones, with only the columns that they give."""

from dataclasses import replace

from nucmon.importing.mainframe import (
    CPU,
    FORMATS,
    SESSION_COUNTS,
    THREAD_COMMANDS,
    cut,
)
from nucmon.metrics.declaring import counter, gauge, key, label
from nucmon.metrics.schema import Table
from nucmon.metrics.tables import DISKS, NUCLEI, POOLS, SYSTEM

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
    cut(SYSTEM, "commands physical_reads blocks_flushed", *FORMATS),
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
