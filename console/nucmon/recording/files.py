"""The files that make up a recording: checking them, finding who writes them, removing them."""

import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


def owner_of(path: Path) -> Path:
    """The file whose write-ahead log this is, or the path itself if it is not named like one."""
    return Path(re.sub(r"(?<=[^/])\.wal(\.checkpoint|\.recovery)?\Z", "", str(path)))


def same(a: Path, b: Path) -> bool:
    """Whether two paths lead to one file, through links of either kind. It need not exist yet."""
    try:
        return a.samefile(b)
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)


def size_on_disk(path: Path) -> int:
    return sum(_size(each) for each in (path, *companions(path)))


def remove(path: Path) -> None:
    for each in (*companions(path), path):
        each.unlink(missing_ok=True)


@contextmanager
def creating(path: Path, overwrite: bool) -> Iterator[None]:
    """Clear the way for a new DuckDB file. If making it fails, all is left as it was before."""
    target = path.resolve()
    aside = target.with_name(f".nucmon-{os.getpid()}.replaced")
    if overwrite:
        _move(target, aside)
    is_new = not target.exists()
    try:
        yield
    except BaseException:
        with suppress(OSError):
            if is_new and not being_written(target):  # another run may have taken the name
                remove(target)
                _move(aside, target)
        raise
    if overwrite:
        remove(aside)


def _move(old: Path, new: Path) -> None:
    for source, target in zip((old, *companions(old)), (new, *companions(new)), strict=True):
        with suppress(FileNotFoundError):
            source.replace(target)


def being_written(path: Path) -> bool:
    return _refuses(path, fcntl.LOCK_SH)


def is_locked(path: Path) -> bool:
    """Whether a run is writing the file, or another process is reading it with DuckDB."""
    return _refuses(path, fcntl.LOCK_EX if os.access(path, os.W_OK) else fcntl.LOCK_SH)


def _refuses(path: Path, lock: int) -> bool:
    if not path.is_file():
        return False
    if any(same(path, written) for written in tuple(WRITING)):
        return True
    try:
        with path.open("r+b" if lock == fcntl.LOCK_EX else "rb") as file:
            fcntl.lockf(file, lock | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False


def is_duckdb(path: Path) -> bool:
    """Raises OSError if the file cannot be read. A pipe is not touched."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_MAGIC.stop)[_MAGIC] == b"DUCK"


def identity(path: Path) -> tuple[int, int] | None:
    """The device and inode of the file, or None if it could not be opened for writing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if os.access(path, os.R_OK | os.W_OK) else None


def check_target(path: Path, overwrite: bool = False, *others: Path | None) -> None:
    """Refuse a path where a recording cannot be made, or that `check_output` refuses."""
    from nucmon.recording.outputs import check_output  # which builds on this module

    shown = clean(str(path))
    try:
        if not path.parent.is_dir():
            raise InputError(f"cannot record to {shown}: its folder does not exist")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot record to {shown}: it is not a plain file")
    except OSError as error:
        raise InputError(f"cannot record to {shown}: {error.strerror}") from None
    check_output(path, *others, overwrite=overwrite)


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


def lack_of_room(path: Path) -> str | None:
    """Why no more may be recorded there, if the disk is down to its floor of free space."""
    from nucmon import _engine  # it keeps the same floor; a reader need not load it

    return _engine.lack_of_room(str(path))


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
