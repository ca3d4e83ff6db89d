"""What the importers of mainframe Adabas share: the names of its pools, and its columns."""

from dataclasses import replace

from nucmon.adabas.adarun import ADARUN
from nucmon.metrics.declaring import counter
from nucmon.metrics.schema import Column, Table
from nucmon.metrics.tables import THREADS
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
FORMATS = (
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
    *FORMATS,
    counter("isn_throwbacks", "Throw-backs for an ISN"),
    counter("space_throwbacks", "Throw-backs for space"),
)
"""What both the session statistics and SMF records count, beyond the standard columns."""

THREAD_COMMANDS = replace(
    cut(THREADS, "nucleus thread commands"), help="The commands of each thread"
)


def mainframe_run(title: str, tables: tuple[Table, ...]) -> Description:
    return Description("adabas", title, False, tables, tuple(ADARUN.values()), ())
