"""Checks and writes the files that commands produce. Every output goes through here.

No output may replace an input of the command, a file that is in use, a history, or a part of a
database, under any of its names. `--overwrite` does not change that.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nucmon.errors import InputError, RunError
from nucmon.formats.inputs import inputs
from nucmon.recording import files

_DATABASE_LABEL = "nucmon-database.json"
_DATABASE_FILE = re.compile(rf"(ASSO|DATA|JOURNAL|CHECKPOINT|WORK|PLOG)[\d.]*|{_DATABASE_LABEL}")


def check_output(path: Path, *others: Path | str | None, overwrite: bool = True) -> None:
    """Refuse a path that may not be written. Call it early, before time is spent on the content.

    The files that the command has already read are known. `others` are those that it has yet to
    read, and its other outputs.
    """
    try:
        if why := _unwritable(path) or _needed(path, [Path(other) for other in others if other]):
            raise InputError(f"cannot write {path}: {why}")
        if path.is_file() and not overwrite:
            raise InputError(f"{path} exists already. Choose another name, or add --overwrite.")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_output(path: Path, content: str | bytes) -> None:
    """Write a whole file, or leave the old one as it was. Text is written in UTF-8."""
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file, which replaces `path` only once it has been written in full."""
    if _is_stream(path):
        yield path  # a pipe or a terminal cannot be replaced, so it is written directly
        return
    check_output(path)
    target = path.resolve()
    partial = target.with_name(f".nucmon-{os.getpid()}.partial")
    try:
        partial.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        check_output(path)  # a run may have started on it meanwhile
        with suppress(OSError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def in_use(path: Path) -> bool:
    """Whether this command has read the file, or any program has it open in DuckDB."""
    return _is_among(path, inputs()) or files.is_locked(path)


def _is_stream(path: Path) -> bool:
    return os.path.exists(path) and not path.is_file() and not path.is_dir()  # noqa: PTH110


def _unwritable(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder. Name a file"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    with suppress(FileNotFoundError):
        path.stat()  # which raises for a loop of links
    return None


def _needed(path: Path, others: Iterable[Path]) -> str | None:
    """Why the file must stay as it is, if it must."""
    if _is_stream(path):
        return None
    target = path.resolve()
    owner = files.owner_of(target)
    if _is_among(target, (*others, *inputs())):
        return f"this command uses {path} itself. Choose another name"
    if files.being_written(owner):
        return "another run is writing it"
    if files.is_locked(owner):
        return "another program is reading it"
    if _DATABASE_FILE.fullmatch(target.name) and target.with_name(_DATABASE_LABEL).exists():
        return f"it is part of the database in {target.parent}"
    if _is_history(owner):
        return "it is a history, which nucmon never replaces"
    return None


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    """A DuckDB file and its write-ahead logs count as one file."""
    own = (path, *files.companions(path), files.owner_of(path))
    return any(files.same(each, other) for other in others for each in own)


def _is_history(path: Path) -> bool:
    """A run that adds to a history locks it only for a moment, so its lock does not protect it."""
    with suppress(OSError):
        if files.is_duckdb(path):
            import duckdb

            from nucmon.recording import sandbox

            with suppress(duckdb.Error), closing(sandbox.connect()) as connection:
                sandbox.attach(connection, path, "file", "READ_ONLY")
                marks = "FROM duckdb_columns() WHERE column_name = 'nucmon_history_format'"
                return bool(connection.execute(marks).fetchall())
    return False
