"""Connections to a recording. None of them can reach another file or load an extension."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.recording import files, sandbox
from nucmon.recording.header import run_from_json, run_to_json
from nucmon.recording.schema import (
    FORMAT,
    PENDING,
    SHORTCUTS,
    TABLES,
    column_list,
    figure_types,
    quote_name,
)
from nucmon.recording.timeline import Run

Connection = duckdb.DuckDBPyConnection

_TIMELINE_BYTES = 48 * 10**6  # DuckDB keeps every block that it has read, up to this
_QUERY_BYTES = 2 * 10**9
_BYTES_PER_PENDING_BYTE = 5  # pending samples stay in memory, and are copied as they are sealed

# DuckDB does not bit-pack smaller blocks. Row groups are small because each checkpoint rewrites
# the last one of every table.
_LAYOUT = "BLOCK_SIZE 65536, ROW_GROUP_SIZE 8192, STORAGE_VERSION 'v1.2.0'"

# A view, or a table with a computed column, is left out, because reading it could run any SQL.
PLAIN_TABLES = (
    "(FROM duckdb_tables() WHERE database_name = 'recording' AND schema_name = 'main' "
    "AND NOT contains(sql, 'GENERATED'))"
)


class Memory:
    """DuckDB's memory limit. It is low, unless samples are very large or a query is running."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._timeline_bytes = _TIMELINE_BYTES
        self._queries = 0

    def fit(self, pending_bytes: int) -> None:
        """Make room for a chunk of pending samples of this size."""
        needed_bytes = _BYTES_PER_PENDING_BYTE * pending_bytes
        if needed_bytes > self._timeline_bytes:
            self._timeline_bytes = needed_bytes
            self._apply()

    @contextmanager
    def for_a_query(self) -> Iterator[None]:
        """Raise the limit for a user's query, which may sort or join a whole run."""
        self._apply(1)
        try:
            yield
        finally:
            self._apply(-1)

    def _apply(self, more_queries: int = 0) -> None:
        with self._lock, self._connection.cursor() as cursor:
            self._queries += more_queries
            limit_bytes = self._timeline_bytes + _QUERY_BYTES * bool(self._queries)
            cursor.execute(f"SET memory_limit = '{limit_bytes}B'")


@dataclass(frozen=True, slots=True)
class RecordingFile:
    """A connection with a file attached as `recording`, and that file's row of `run`."""

    connection: Connection
    memory: Memory
    path: Path
    run: Run
    chunk_samples: int
    automatic: bool
    columns: Mapping[str, Mapping[str, str]]  # the names and types in each of its plain tables
    closed: bool = False

    def has(self, shortcut: str) -> bool:
        return SHORTCUTS[shortcut].items() <= self.columns.get(shortcut, {}).items()

    def intervals(self, *names: str) -> str:
        """A subquery for these stored columns of `intervals`, with a row for every sample."""
        stored = f"SELECT {', '.join(map(quote_name, names))} FROM recording.intervals"
        if not PENDING.items() <= self.columns["pending"].items():
            return f"({stored})"
        figures = [name for name in self.columns["intervals"] if name not in PENDING]
        types = {**figure_types(self.run.description.tables), **PENDING}
        pending = ", ".join(
            f"figure[{figures.index(name) + 1}]::{types[name]}" if name in figures else name
            for name in names
        )
        parsed = "(SELECT sample, t, figures::VARCHAR[] AS figure FROM recording.pending)"
        return f"({stored} UNION ALL SELECT {pending} FROM {parsed})"

    def close(self) -> None:
        self.connection.close()


def create(path: Path, run: Run, chunk_samples: int, automatic: bool) -> RecordingFile:
    """Create a recording, and make its tables and header durable. Raises duckdb.Error."""
    intervals = {**TABLES["intervals"], **figure_types(run.description.tables)}
    tables = {**TABLES, **SHORTCUTS, "intervals": intervals, "pending": PENDING}
    connection, memory = _connect(path, _LAYOUT)
    try:
        connection.begin()
        for name, types in tables.items():
            columns = column_list(types)
            columns = columns.replace('"header" VARCHAR', "header VARCHAR USING COMPRESSION zstd")
            connection.execute(f"CREATE TABLE recording.{name} {columns}")
        facts = [clean(run.name), clean(run.description.name), run.description.modelled]
        state = [run.started.isoformat(), automatic, False, chunk_samples]
        connection.execute(
            "INSERT INTO recording.run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [FORMAT, *facts, *state, json.dumps(run_to_json(run))],
        )
        connection.commit()
        connection.execute("CHECKPOINT recording")
    except duckdb.Error:
        connection.close()
        raise
    return RecordingFile(connection, memory, path, run, chunk_samples, automatic, tables)


def reopen(connection: Connection, file: Path) -> None:
    """Close and reopen a file that is being written, to free memory. Raises duckdb.Error."""
    connection.execute("USE memory")
    sandbox.reattach(connection, file, "recording", _LAYOUT)
    connection.execute("USE recording")


def open_for_reading(path: Path, output: Path | None = None) -> RecordingFile:
    """Open a recording that may come from anyone. Raises InputError if it cannot be read.

    The connection may also write the file `output`, so it must then run no SQL of a user's.
    """
    files.check_source(path)
    with reading(path):
        try:
            connection, memory = _connect(path, "READ_ONLY", output)
        except duckdb.Error as error:
            if "version" not in str(error).replace(str(path.resolve()), ""):
                raise
            raise _newer(path, "in a storage version that this DuckDB cannot read") from None
        try:
            return _recognise(connection, memory, path)
        except BaseException:
            connection.close()
            raise


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that a file's content can cause into an InputError about the file."""
    try:
        yield
    except (duckdb.Error, ValueError, TypeError, RecursionError, OverflowError) as error:
        if re.search("Could not read (enough|all) bytes", str(error)):
            raise files.truncated(path) from None
        raise InputError(f"{clean(str(path))} is damaged: {cause(error)}") from None


def used_bytes(connection: Connection) -> int:
    """The file's size without its free blocks."""
    query = "SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = ?"
    return int(connection.execute(query, ["recording"]).fetchall()[0][0])


def cause(error: BaseException) -> str:
    """The first line of an error, made safe to show."""
    return clean(str(error).partition("\n")[0][:400])


def _connect(path: Path, options: str, output: Path | None = None) -> tuple[Connection, Memory]:
    connection = sandbox.connect(temp_directory="", threads=1, memory_limit=f"{_TIMELINE_BYTES}B")
    memory = Memory(connection)
    try:
        memory.fit(sum(map(files.size_on_disk, files.companions(path.resolve()))))
        sandbox.attach(connection, path, "recording", options, output=output)
    except duckdb.Error:
        connection.close()
        raise
    return connection, memory


def _plain_tables(connection: Connection) -> dict[str, dict[str, str]]:
    """The names and types of each table's columns."""
    tables: dict[str, dict[str, str]] = {}
    for table, name, kind in connection.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns() "
        f"JOIN {PLAIN_TABLES} USING (database_name, schema_name, table_name) "
        "ORDER BY column_index"
    ).fetchall():
        tables.setdefault(table, {})[name] = kind
    return tables


def _recognise(connection: Connection, memory: Memory, path: Path) -> RecordingFile:
    tables = _plain_tables(connection)
    if tables.get("run", {}).get("nucmon_format") != "INTEGER":
        raise InputError(
            f"{clean(str(path))} is not a nucmon recording: it is some other DuckDB database. "
            "If it is a history, open it with `nucmon history --history FILE`"
        )
    [(version,)] = connection.execute("SELECT max(nucmon_format) FROM recording.run").fetchall()
    if version is not None and version > FORMAT:
        raise _newer(path, f"in format {version}, and this nucmon reads up to format {FORMAT}")
    if used_bytes(connection) > path.stat().st_size:
        raise files.truncated(path)
    for name, types in TABLES.items():
        if not types.items() <= tables.get(name, {}).items():
            raise ValueError(f"its table {name} is missing or altered")
    rows = connection.execute(
        "SELECT header, chunk_samples, automatic, closed FROM recording.run LIMIT 2"
    ).fetchall()
    if len(rows) != 1 or None in rows[0] or rows[0][1] < 1:
        raise ValueError("its table run is incomplete")
    header, chunk_samples, automatic, closed = rows[0]
    # A full disk also leaves a partial block, but an unused one, so only a closed file is refused.
    if closed and files.ends_within_a_block(path) and not files.has_log(path):
        raise files.truncated(path)
    run = run_from_json(json.loads(header))
    return RecordingFile(connection, memory, path, run, chunk_samples, automatic, tables, closed)


def _newer(path: Path, how: str) -> InputError:
    return InputError(f"{clean(str(path))} is from a newer version: it is {how}. Upgrade nucmon.")


Database = RecordingFile  # the released name
