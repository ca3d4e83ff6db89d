"""Exports a table as Parquet, written by DuckDB."""

import tempfile
from pathlib import Path

import duckdb

from nucmon.recording.exporting import Export
from nucmon.recording.schema import column_list, quote_text


def export(table: Export, path: Path) -> None:
    with tempfile.TemporaryDirectory() as spill, duckdb.connect() as connection:
        connection.execute(f"SET temp_directory = {quote_text(spill)}; SET memory_limit = '512MB'")
        if parts := [quote_text(str(part)) for part in table.parquet_parts(Path(spill))]:
            files = f"read_parquet([{', '.join(parts)}], hive_partitioning = false)"
            connection.execute(f"CREATE VIEW export AS FROM {files}")
        else:
            connection.execute(f"CREATE TABLE export {column_list(table.columns)}")
            with connection.appender("export") as appender:
                for row in table.rows:
                    appender.append_row(*row)
        target = quote_text(str(path.resolve()))
        connection.execute(f"COPY export TO {target} (FORMAT parquet, COMPRESSION zstd)")
