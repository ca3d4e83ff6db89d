"""The tables that SMF records fill."""

from dataclasses import replace

from nucmon.importing.mainframe import CPU, SESSION_COUNTS, THREAD_COMMANDS, cut
from nucmon.metrics.declaring import delta, key
from nucmon.metrics.schema import Table
from nucmon.metrics.tables import COMMANDS, DISKS, NUCLEI, POOLS, SYSTEM
from nucmon_plugins.smf_importer.layout import CACHE_COUNTS

MOST_FILES = 20

_TOTALS = "commands response_us logical_reads physical_reads blocks_flushed flushes flush_phases"

TABLES = (
    cut(SYSTEM, " ".join((_TOTALS, *CACHE_COUNTS)), *SESSION_COUNTS),
    cut(NUCLEI, "nucleus threads commands response_us logical_reads physical_reads", CPU),
    THREAD_COMMANDS,
    replace(cut(POOLS, "nucleus name unit size high"), help="High-water marks"),
    replace(cut(DISKS, "container volume reads writes"), help="I/O by DD name"),
    replace(cut(COMMANDS, "command file commands response_us"), help="Commands by type"),
    Table(
        "file_commands",
        f"The {MOST_FILES} busiest files since the previous sample",
        (key("file", "File number", "count"), delta("commands", "Commands on it")),
    ),
)
