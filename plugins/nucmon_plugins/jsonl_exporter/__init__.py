"""Exports a table as JSON Lines: an object a row."""

import json
from pathlib import Path

from nucmon.recording.exporting import Export


def export(table: Export, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in table.rows:
            print(json.dumps(dict(zip(table.columns, row, strict=True))), file=file)
