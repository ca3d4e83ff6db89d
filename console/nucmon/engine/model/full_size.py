"""Brings what a scaled model counted back to full size."""

from collections.abc import Sequence

from nucmon.metrics.schema import Kind, Row, Sample
from nucmon.metrics.tables import STANDARD

# Pools and run shrink alike, so a scaled run goes through as many flushes as the full one.
_CYCLES = {"flushes", "flush_phases", "structure_full", "plog_switches"}
_MEMORY_GAUGES = {"system": ("changed_bytes", "changed_limit_bytes")}
_MEMORY_POOLS = {"LBP", "LFIOP", "LP", "DIRECTORY", "ELEMENTS", "CASSOMAXS", "CDATAMAXS"}

_SCALED = {
    table.name: (
        *(name for name in table.names(Kind.COUNTER, Kind.DELTA) if name not in _CYCLES),
        *_MEMORY_GAUGES.get(table.name, ()),
    )
    for table in STANDARD
}


def full_size(sample: Sample, scale: float) -> Sample:
    tables = {name: full_size_rows(name, rows, scale) for name, rows in sample.tables.items()}
    return Sample(sample.t, tables)


def full_size_rows(table: str, rows: Sequence[Row], scale: float) -> Sequence[Row]:
    if scale == 1:
        return rows
    if table == "pools":
        sizes = ("size", "used", "high")
        return [_grown(r, sizes, scale) if r["name"] in _MEMORY_POOLS else r for r in rows]
    columns = _SCALED.get(table)
    return [_grown(row, columns, scale) for row in rows] if columns else rows


def _grown(row: Row, columns: Sequence[str], scale: float) -> Row:
    return {**row, **{name: round(row[name] / scale) for name in columns if row.get(name)}}
