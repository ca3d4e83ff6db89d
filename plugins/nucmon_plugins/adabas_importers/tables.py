"""Describes an imported Adabas run: the standard tables, with only the columns in listings."""

from dataclasses import replace

from nucmon.adabas.adarun import ADARUN
from nucmon.metrics.schema import Column, Kind, Table
from nucmon.metrics.tables import DISKS, NUCLEI, POOLS, SYSTEM, THREADS
from nucmon.source import Description


def _cut(table: Table, names: str, *own: Column) -> Table:
    kept = tuple(column for column in table.columns if column.name in names.split())
    return replace(table, columns=(*kept, *own))


def _count(name: str, text: str) -> Column:
    return Column(name, Kind.COUNTER, "count", text)


_CPU = Column("cpu_work_us", Kind.COUNTER, "microseconds", "Processor time, overhead included")

_TABLES = (
    _cut(
        SYSTEM,
        "commands logical_reads physical_reads blocks_flushed flushes",
        _CPU,
        Column("idle_us", Kind.COUNTER, "microseconds", "Wait time of the nucleus"),
        Column("stated_hit_pct", Kind.GAUGE, "percent", "Buffer hit rate, as printed"),
        _count("remote_commands", "Remote commands"),
        _count("local_commands", "Local commands"),
        _count("nucleus_commands", "Internal commands"),
        _count("operator_commands", "Operator commands"),
        _count("plog_blocks", "PLOG blocks written"),
        _count("plog_different_blocks", "PLOG blocks, each counted once"),
        _count("plog_ios", "PLOG I/Os"),
        _count("work1_blocks", "WORK part 1 blocks written"),
        _count("work1_different_blocks", "WORK part 1 blocks, each counted once"),
        _count("work1_ios", "WORK part 1 I/Os"),
        _count("formats_translated", "Formats translated"),
        _count("formats_overwritten", "Formats overwritten"),
        _count("throwbacks", "Throw-backs"),
        _count("isn_throwbacks", "Throw-backs for an ISN"),
        _count("space_throwbacks", "Throw-backs for space"),
    ),
    _cut(NUCLEI, "nucleus threads commands", _CPU),
    replace(_cut(THREADS, "nucleus thread commands"), help="The commands of each thread"),
    replace(_cut(POOLS, "nucleus name unit size used high"), help="High-water marks"),
    _cut(
        DISKS,
        "container reads writes",
        _count("ios", "Reads and writes, where the listing does not tell them apart"),
    ),
)


def description(title: str) -> Description:
    return Description("adabas", title, False, _TABLES, tuple(ADARUN.values()), ())
