"""Exports a table as JSON Lines: an object a row."""

from pathlib import Path

import msgspec

from nucmon.recording.copying import copy_json_lines
from nucmon.recording.exporting import Export


def export(table: Export, path: Path) -> None:
    with path.open("wb") as file:
        if table.has_parts:
            copy_json_lines(table, file)
            return
        for row in table.rows:
            file.write(msgspec.json.encode(dict(zip(table.columns, row, strict=True))) + b"\n")
