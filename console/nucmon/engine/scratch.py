"""The temporary folder of a database that is deleted when its run ends."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from nucmon.errors import RunError

_PREFIX = "run-"


def scratch_home() -> Path:
    """Return a place in the user's cache folder, because /tmp may be memory and not a disk."""
    return user_cache_path("nucmon") / "databases"


class ScratchFolder:
    """The folder is locked during its run, so a later run can recognise and delete leftovers."""

    def __init__(self) -> None:
        home = scratch_home()
        try:
            home.mkdir(parents=True, exist_ok=True)
            # This keeps another run from deleting the new folder before it is locked.
            guard = _lock(home, fcntl.LOCK_EX)
            try:
                _clear_leftovers(home)
                self._folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=home))
                self._lock = _lock(self._folder, fcntl.LOCK_EX)
            finally:
                os.close(guard)
        except OSError as error:
            raise RunError(
                f"cannot make a database in {home}: {error.strerror}; name a folder with --db"
            ) from error
        self.path = self._folder / "database"

    def remove(self) -> None:
        """Delete the folder. Call it once."""
        shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._lock)


def _clear_leftovers(home: Path) -> None:
    for folder in home.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # its run is alive, or has just removed it
            os.close(_lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
            shutil.rmtree(folder)


def _lock(folder: Path, how: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
