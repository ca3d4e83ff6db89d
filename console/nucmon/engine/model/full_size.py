"""Names the columns that the engine must bring back to full size in a scaled model's samples."""

from nucmon.metrics.schema import Kind
from nucmon.metrics.tables import STANDARD

# Pools and run shrink alike, so a scaled run goes through as many flushes as the full one.
_CYCLES = {"flushes", "flush_phases", "structure_full", "plog_switches"}

TOTALS = {
    table.name: [name for name in table.names(Kind.COUNTER, Kind.DELTA) if name not in _CYCLES]
    for table in STANDARD
}
"""The columns of each table that add up over a run, and so shrink with its length."""
