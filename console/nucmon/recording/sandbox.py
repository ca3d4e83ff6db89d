"""DuckDB connections that can reach one file and no other, whatever that file holds."""

from pathlib import Path

import duckdb

from nucmon.recording import files
from nucmon.recording.schema import quote_text

_SWITCHED_OFF = (
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "python_enable_replacements",
)


def connect(**settings: str | int) -> duckdb.DuckDBPyConnection:
    """In memory. It loads no extension, and sees no Python variable."""
    return duckdb.connect(config={**dict.fromkeys(_SWITCHED_OFF, False), **settings})


def attach(connection: duckdb.DuckDBPyConnection, path: Path, name: str, *options: str) -> None:
    """Open a file under this name, and shut the connection off from all others."""
    file = path.resolve()
    allowed = [str(each) for each in (file, *files.companions(file))]
    connection.execute("SET allowed_paths = ?", [allowed])
    connection.execute("SET enable_external_access = false")  # which cannot be undone
    how = ", ".join(("TYPE duckdb", *options))
    connection.execute(f"ATTACH {quote_text(str(file))} AS {name} ({how})")
