"""DuckDB connections that can reach one file and no other, whatever that file holds."""

import time
from collections.abc import Sequence
from pathlib import Path

import duckdb

from nucmon.recording import files
from nucmon.recording.schema import quote_text

_SWITCHED_OFF = (
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "python_enable_replacements",
)
_LONGEST_WAIT_S = 5


def connect(**settings: str | int) -> duckdb.DuckDBPyConnection:
    """Connect to an in-memory database that loads no extension and sees no Python variable."""
    return duckdb.connect(config={**dict.fromkeys(_SWITCHED_OFF, False), **settings})


def attach(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    name: str,
    *options: str,
    output: Path | None = None,
) -> None:
    """Open a file under this name, and shut the connection off from all others but `output`."""
    file = path.resolve()
    allowed = [
        str(each) for each in (file, *files.companions(file), output and output.resolve()) if each
    ]
    connection.execute("SET allowed_paths = ?", [allowed])
    connection.execute("SET enable_external_access = false")  # which cannot be undone
    connection.execute(_attaching(file, name, options))


def reattach(connection: duckdb.DuckDBPyConnection, file: Path, name: str, *options: str) -> None:
    """Close the attached file and open it again. If a reader locks it meanwhile, wait."""
    connection.execute(f"DETACH {name}")
    deadline = time.monotonic() + _LONGEST_WAIT_S
    while True:
        try:
            connection.execute(_attaching(file, name, options))
            return
        except duckdb.IOException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _attaching(file: Path, name: str, options: Sequence[str]) -> str:
    return f"ATTACH {quote_text(str(file))} AS {name} ({', '.join(('TYPE duckdb', *options))})"
