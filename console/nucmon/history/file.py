"""Opens a history's file, with the care that a file from anyone needs.

DuckDB lets one process write a file, or several read it. So everybody holds a history only for as
long as one job takes, and waits a little for the others.
"""

import fcntl
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from nucmon.errors import InputError, RunError
from nucmon.history.schema import FORMAT, TABLES, Header, column_types
from nucmon.recording import files, sandbox
from nucmon.recording.database import Connection, cause, reading
from nucmon.recording.schema import column_list, quote_name

WAIT_S = 30.0

_LAYOUT = "BLOCK_SIZE 65536, ROW_GROUP_SIZE 8192, STORAGE_VERSION 'v1.2.0'"
_COMPRESSED = ("content", "raw")
_MEMORY = "2GB"

# Views, computed columns, defaults and checks can hold any SQL, so tables with them do not count.
_COLUMNS = """
    SELECT table_name, column_name,
           replace(data_type, '"', '') || CASE WHEN is_nullable THEN '' ELSE ' NOT NULL' END
    FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
    WHERE database_name = 'file' AND schema_name = 'main'
    AND NOT regexp_matches(sql, 'GENERATED|DEFAULT|CHECK')
"""

_Row = TypeVar("_Row", bound=tuple[Any, ...])


class NotAHistoryError(InputError):
    """The file is something else, such as a recording."""


class BusyError(RunError):
    """Another program has the file, and has not let go of it in time."""


class HistoryFile:
    """An open history. In SQL, its tables are `file.days` and so on."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def fetch(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, values).fetchall()

    def select(
        self, row: type[_Row], rest: str = "", *values: object, without: Sequence[str] = ()
    ) -> list[_Row]:
        """Read the table of this class. The columns named in `without` come back as None."""
        columns = ("NULL" if name in without else quote_name(name) for name in column_types(row))
        found = self.fetch(f"SELECT {', '.join(columns)} FROM file.{TABLES[row]} {rest}", *values)
        return list(starmap(row, found))

    def insert(self, row: type[_Row], rows: Iterable[_Row]) -> None:
        with self.connection.appender(f"file.main.{TABLES[row]}") as appender:
            appender.append_rows(list(rows))

    def replace(self, row: type[_Row], rows: Iterable[_Row], where: str, *values: object) -> None:
        """Put these rows in place of those that meet the condition."""
        self.fetch(f"DELETE FROM file.{TABLES[row]} WHERE {where}", *values)
        self.insert(row, rows)


@contextmanager
def open_for_reading(path: Path, wait_s: float = WAIT_S) -> Iterator[HistoryFile]:
    """Raises InputError if the file is not a history, or turns out to be damaged."""
    with reading(path), closing(_connect(path, "READ_ONLY", wait_s)) as connection:
        yield _recognised(connection, path)


@contextmanager
def open_for_writing(path: Path, wait_s: float = WAIT_S) -> Iterator[HistoryFile]:
    """Create the history if need be. What is written counts only if the whole block ends well."""
    create(path)
    with reading(path), closing(_connect(path, _LAYOUT, wait_s)) as connection:
        file = _recognised(connection, path)
        with _writing(path):
            connection.begin()
            yield file
            connection.commit()
            connection.execute("CHECKPOINT file")


def check_writable(path: Path) -> None:
    """Refuse a path that cannot take reports, before any work is done for it."""
    try:
        new = _is_new(path)
        if new and not path.resolve().parent.is_dir():
            raise InputError(f"--history: the folder of {path} does not exist")
    except OSError as error:
        raise InputError(f"--history: cannot write {path}: {error.strerror}") from None
    if not new:
        with open_for_reading(path) as file:
            if file.select(Header)[0].generated:
                raise InputError(f"--history: {path} is generated. Keep real reports in another")
    if not os.access(path.resolve().parent, os.W_OK) or not (new or os.access(path, os.W_OK)):
        raise InputError(f"--history: cannot write {path}: permission denied")


def create(path: Path, *, generated: bool = False) -> None:
    """Make an empty history unless the file exists. It appears whole or not at all."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    with _only_creator(target.parent), _writing(path):
        if not _is_new(target):
            return
        files.remove(partial)
        with closing(sandbox.connect()) as connection:
            sandbox.attach(connection, partial, "file", _LAYOUT)
            for row, name in TABLES.items():
                types = column_types(row)
                types |= {
                    c: f"{types[c]} USING COMPRESSION zstd" for c in _COMPRESSED if c in types
                }
                connection.execute(f"CREATE TABLE file.{name} {column_list(types)}")
            HistoryFile(connection).insert(Header, [Header(FORMAT, generated)])
        for log in files.companions(target):  # left by an earlier file of this name
            log.unlink(missing_ok=True)
        partial.replace(target)


def is_duckdb(path: Path) -> bool:
    """Raises OSError if the file cannot be read. A pipe is not touched."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _is_new(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


@contextmanager
def _only_creator(folder: Path) -> Iterator[None]:
    """Collectors that start together must not replace each other's new file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise RunError(f"cannot write {path}: {cause(error)}. What it held is kept.") from None


def _connect(path: Path, options: str, wait_s: float) -> Connection:
    try:
        path.stat()
        if not is_duckdb(path):
            raise NotAHistoryError(f"{path} is not a nucmon history: it is not a DuckDB file")
    except OSError as error:
        raise NotAHistoryError(f"cannot read {path}: {error.strerror}") from None
    deadline = time.monotonic() + wait_s
    while True:
        connection = sandbox.connect(temp_directory="", threads=1, memory_limit=_MEMORY)
        try:
            sandbox.attach(connection, path, "file", options)
            return connection
        except duckdb.Error as error:
            connection.close()
            why = str(error).replace(str(path.resolve()), "")
            if "Could not set lock" not in why:
                if "version" in why:
                    raise _newer(
                        path, "in a storage version that this DuckDB cannot read"
                    ) from None
                raise
        if time.monotonic() >= deadline:
            raise BusyError(f"{path} is locked by another program. Close that, and try again.")
        time.sleep(0.1)


def _recognised(connection: Connection, path: Path) -> HistoryFile:
    file = HistoryFile(connection)
    found: dict[str, dict[str, str]] = {}
    for table, column, kind in file.fetch(_COLUMNS):
        found.setdefault(table, {})[column] = kind
    if "nucmon_history_format" not in found.get("history", ()):
        what = "some other DuckDB database"
        if "nucmon_format" in found.get("run", ()):
            what = "a recording. Add it to one with `nucmon import RECORDING --history FILE`"
        raise NotAHistoryError(f"{path} is not a nucmon history: it is {what}")
    [(version,)] = file.fetch("SELECT max(nucmon_history_format) FROM file.history")
    if version is None:
        raise ValueError("its table history is empty")
    if version > FORMAT:
        raise _newer(path, f"in format {version}, and this nucmon reads up to format {FORMAT}")
    for row, name in TABLES.items():
        if list(found.get(name, {}).items()) != list(column_types(row).items()):
            raise ValueError(f"its table {name} is missing or altered")
    return file


def _newer(path: Path, how: str) -> InputError:
    return InputError(f"{path} is from a newer version: it is {how}. Upgrade nucmon.")
