"""The files that make up a recording: checking them, finding who writes them, removing them."""

import fcntl
import os
import stat
from pathlib import Path

from nucmon.errors import InputError
from nucmon.formats.text import clean

# A DuckDB file is three headers and then whole blocks.
_MAGIC = slice(8, 12)
_BLOCKS_START = 3 * 4096
_SMALLEST_BLOCK_BYTES = 16 * 1024

WRITING: set[Path] = set()
"""The files that this process records to. Opening and closing one again would drop its lock."""


class BeingWrittenError(InputError):
    """The file is locked, so it can be read only through the process that writes it."""


def companions(path: Path) -> list[Path]:
    """DuckDB's write-ahead logs, which hold the newest samples until a checkpoint."""
    return [Path(f"{path}.wal{suffix}") for suffix in ("", ".checkpoint", ".recovery")]


def size_on_disk(path: Path) -> int:
    return sum(_size(each) for each in (path, *companions(path)))


def remove(path: Path) -> None:
    for each in (*companions(path), path):
        each.unlink(missing_ok=True)


def being_written(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.resolve() in WRITING:
        return True
    try:
        with path.open("rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False


def identity(path: Path) -> tuple[int, int] | None:
    """The device and inode of the file, or None if it could not be opened for writing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if os.access(path, os.R_OK | os.W_OK) else None


def check_target(path: Path, overwrite: bool = False) -> None:
    """Refuse a path where a recording cannot be made, or would overwrite a file unasked."""
    shown = clean(str(path))
    try:
        if not path.parent.is_dir():
            raise InputError(f"cannot record to {shown}: its folder does not exist")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot record to {shown}: it is not a plain file")
        if path.exists() and being_written(path):
            raise InputError(f"cannot record to {shown}: another run is writing it")
        if path.exists() and not overwrite:
            raise InputError(f"{shown} exists already. Choose another name, or add --overwrite.")
    except OSError as error:
        raise InputError(f"cannot record to {shown}: {error.strerror}") from None


def check_source(path: Path) -> None:
    """Refuse a path that is not a readable DuckDB file, and say why."""
    shown = clean(str(path))
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{shown} is not a nucmon recording: it is not a plain file")
        if being_written(path):
            raise BeingWrittenError(
                f"{shown} is locked by a program that is writing it, and that is not one of your "
                "live runs. Try again when it has ended."
            )
        with path.open("rb") as file:
            start = file.read(_BLOCKS_START)
    except OSError as error:
        raise InputError(f"cannot read {shown}: {error.strerror}") from None
    if not start:
        raise InputError(f"{shown} is empty. If it was a recording, it is truncated.")
    if start[_MAGIC] != b"DUCK":
        raise InputError(
            f"{shown} is not a nucmon recording: it is not a DuckDB file. "
            "`nucmon import` makes one of a listing."
        )
    if len(start) < _BLOCKS_START:
        raise truncated(path)


def has_log(path: Path) -> bool:
    return any(log.exists() for log in companions(path.resolve()))


def ends_within_a_block(path: Path) -> bool:
    return (_size(path) - _BLOCKS_START) % _SMALLEST_BLOCK_BYTES != 0


def truncated(path: Path) -> InputError:
    return InputError(
        f"{clean(str(path))} is truncated: it breaks off after {_size(path):,} bytes. "
        "Copy it again."
    )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
