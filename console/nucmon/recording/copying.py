"""Has DuckDB write an export as CSV or JSON Lines, which is many times as fast as Python."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from nucmon.recording import sandbox
from nucmon.recording.exporting import Export
from nucmon.recording.schema import quote_name, quote_text

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

# What `clean` replaces. DuckDB's text cannot hold a lone surrogate.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\x{2028}-\x{202e}\x{2066}-\x{2069}]"


def copy_csv(table: Export, file: "SupportsWrite[bytes]") -> None:
    """Append the rows of the table's Parquet parts, as `write_csv` would write them."""

    def cell(text: str) -> str:
        sign, number = (
            f"regexp_full_match({text}, '\\pZ*[=+@-]{rest}')" for rest in (".*", "[0-9.]+")
        )
        return f"nullif(if({sign} AND NOT {number}, '''' || {text}, {text}), '')"

    _copy(table, file, "FORMAT csv, HEADER false", cell)


def copy_json_lines(table: Export, file: "SupportsWrite[bytes]") -> None:
    """Append an object for each row of the table's Parquet parts."""
    _copy(table, file, "FORMAT json", lambda text: text)


def _copy(
    table: Export, file: "SupportsWrite[bytes]", options: str, cell: Callable[[str], str]
) -> None:
    columns = ", ".join(
        cell(f"regexp_replace({name}, '{_UNSAFE}', ' ', 'g')") + f" AS {name}"
        if kind == "VARCHAR"
        else name
        for name, kind in zip(map(quote_name, table.columns), table.columns.values(), strict=True)
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sandbox.connect(temp_directory=folder, memory_limit="512MB")) as connection,
    ):
        text = Path(folder, "text")
        for part in table.parquet_parts(Path(folder)):
            rows = f"read_parquet({quote_text(str(part))}, hive_partitioning = false)"
            target = quote_text(str(text))
            connection.execute(f"COPY (SELECT {columns} FROM {rows}) TO {target} ({options})")
            with text.open("rb") as written:
                shutil.copyfileobj(written, file)
            part.unlink()
