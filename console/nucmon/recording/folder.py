"""The user's folder of recordings, and the cap on the size of the automatic ones.

A recording named with --record stays where the user put it, with a link to it in this folder.
"""

import itertools
import re
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from nucmon.errors import InputError
from nucmon.recording import files
from nucmon.recording.outputs import in_use
from nucmon.recording.timeline import Run

if TYPE_CHECKING:
    from nucmon.recording.recorder import Recorder

SUFFIX = ".duckdb"

_GROWTH_BYTES = 2**20  # room kept free for what a run writes before the next check
_LEAST_SHARE = 1 / 4
_ABANDONED_AFTER_S = 10  # a live run's file is unlocked for an instant when it is reopened


def recordings_folder() -> Path:
    return platformdirs.user_data_path("nucmon") / "recordings"


def recordings() -> list[Path]:
    """The user's recordings, and links to the named ones, newest first."""
    with suppress(OSError):
        found = [path for path in recordings_folder().glob(f"*{SUFFIX}") if path.is_file()]
        return sorted(found, key=_sort_key, reverse=True)
    return []


def start_recording(
    run: Run,
    record: Path | None,
    max_bytes: int,
    overwrite: bool = False,
    filed: datetime | None = None,
) -> "Recorder":
    """Record to the file that the user named, or else to the folder, within the size cap.

    Names in the folder begin with the run's start, or with `filed` if it is given. An import passes
    the present time, so that an old report is not the first to be removed.
    """
    from nucmon.recording.recorder import Recorder

    filed = filed or run.started
    if record is not None:
        recorder = Recorder(record, run, overwrite)
        with suppress(OSError):  # the link only serves `nucmon list`
            _link(record.resolve(), run.name, filed)
        return recorder
    path = _new_path(run.name, filed)
    make_room(path, max_bytes)
    return Recorder(path, run, allowance=lambda: make_room(path, max_bytes))


def make_room(growing: Path, max_bytes: int) -> int:
    """Remove the oldest automatic recordings over the cap. Return the bytes `growing` may use."""
    others = [path for path in recordings() if path != growing and not path.is_symlink()]
    taken = sum(map(files.size_on_disk, others))
    needed = files.size_on_disk(growing) * 3 // 2 + _GROWTH_BYTES
    for path in reversed(others):
        if taken + needed <= max_bytes:
            break
        size = files.size_on_disk(path)
        if in_use(path):
            continue
        if _may_be_removed(path):
            with suppress(OSError):
                files.remove(path)
        taken -= size  # it is removed, or it does not count towards the cap
    return max(max_bytes - taken, int(max_bytes * _LEAST_SHARE))


def _may_be_removed(path: Path) -> bool:
    """Ask the file whether it is automatic, because --record can name a file in this folder."""
    from nucmon.recording.database import open_for_reading

    try:
        with closing(open_for_reading(path)) as database:
            ended = database.closed or time.time() - path.stat().st_mtime > _ABANDONED_AFTER_S
            return database.automatic and ended
    except (InputError, OSError):
        return False


def _new_path(run_name: str, filed: datetime) -> Path:
    folder = recordings_folder()
    with suppress(OSError):  # the recorder says why it cannot write there
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    name = re.sub(r"[^A-Za-z0-9_]+", "-", run_name)[:40].strip("-") or "run"
    stem = f"{filed:%Y%m%d-%H%M%S}-{name}"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    taken = {path.stem for path in folder.glob(f"{stem}*{SUFFIX}")}
    return folder / f"{next(each for each in stems if each not in taken)}{SUFFIX}"


def _link(target: Path, run_name: str, filed: datetime) -> None:
    for old in recordings_folder().glob(f"*{SUFFIX}"):
        if old.is_symlink() and (not old.exists() or old.readlink() == target):
            old.unlink()
    if target.parent != recordings_folder().resolve():
        _new_path(run_name, filed).symlink_to(target)


def _sort_key(path: Path) -> tuple[str, float]:
    """Sort by the time that begins the name, and within one second by the time of writing."""
    return path.name[: len("20260101-000000")], path.lstat().st_mtime
