"""Exports a table as CSV in UTF-8, with a header line."""

from pathlib import Path

from nucmon.recording.copying import copy_csv
from nucmon.recording.exporting import Export, write_csv


def export(table: Export, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.columns, () if table.has_parts else table.rows)
        if table.has_parts:
            file.flush()
            copy_csv(table, file.buffer)
