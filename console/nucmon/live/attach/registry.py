"""Finds live runs. Each has a socket and a small JSON file in a folder private to the user."""

import fcntl
import hashlib
import itertools
import json
import os
import socket
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nucmon.errors import InputError, RunError
from nucmon.formats.mistakes import unknown

_MAX_ADDRESS_BYTES = 100


@dataclass(frozen=True, slots=True)
class LiveRun:
    name: str
    pid: int
    recording: Path | None  # None while it is starting
    socket: Path

    @property
    def suspended(self) -> bool:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        return False


class Claim:
    """A run's name and its listening socket, held until `close`."""

    def __init__(self, name: str, *, exact: bool = False) -> None:
        """If the name is in use, add a number to it, or refuse it if `exact` is set."""
        names = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
        with _locked_folder() as folder:
            taken = {run.name: run for run in _sweep(folder)}
            if exact and name in taken:
                raise InputError(
                    f"a run named {name} is already going (process {taken[name].pid}). "
                    "Attach to it, or choose another --name."
                )
            self.name = next(each for each in names if each not in taken)
            digest = hashlib.sha256(os.fsencode(self.name)).hexdigest()
            self.path = folder / f"{digest[:16]}.sock"
            self.listener = socket.socket(socket.AF_UNIX)
            with _address(self.path) as address:
                self.listener.bind(address)
            self.path.chmod(0o600)
            # Until the run has started, every look for runs leaves a connection waiting here.
            self.listener.listen(socket.SOMAXCONN)
            self._write_card(None)

    def publish(self, recording: Path) -> None:
        """Record which file the run writes, so that a reader of that file can find the run."""
        with _locked_folder():
            self._write_card(str(recording.resolve()))

    def close(self) -> None:
        if self.listener.fileno() < 0:
            return
        with suppress(RunError), _locked_folder():
            _remove(self.path)
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)  # which wakes a thread in accept()
        self.listener.close()

    def _write_card(self, recording: str | None) -> None:
        card = {"name": self.name, "pid": os.getpid(), "recording": recording}
        self.path.with_suffix(".json").write_text(json.dumps(card))


def live_runs() -> list[LiveRun]:
    """This user's runs, by name."""
    if not _folder().exists():
        return []
    with _locked_folder() as folder:
        return sorted(_sweep(folder), key=lambda run: run.name)


def find_run(name: str | None) -> LiveRun:
    """The run of this name, or the only one there is."""
    runs = {run.name: run for run in live_runs()}
    if not runs:
        what = "no run is going" if name is None else f"no run is going, so none is named {name}"
        raise InputError(f"{what}. Start one with `nucmon run`.")
    if name is None and len(runs) > 1:
        raise InputError(f"several runs are going, so name one of them: {', '.join(runs)}")
    if name is not None and name not in runs:
        raise unknown("run", name, runs)
    return runs[name or next(iter(runs))]


def connect(path: Path, timeout_s: float) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout_s)
    try:
        with _address(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _folder() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    if runtime and os.access(runtime, os.W_OK):
        return Path(runtime, "nucmon")
    return Path(tempfile.gettempdir(), f"nucmon-{os.getuid()}")


@contextmanager
def _locked_folder() -> Iterator[Path]:
    """Lock the folder, so that no process removes a socket that another is still creating."""
    folder = _folder()
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if (
            not stat.S_ISDIR(status.st_mode)
            or status.st_uid != os.getuid()
            or status.st_mode & 0o77
        ):
            raise RunError(
                f"{folder} must be a folder that only you can enter, as it holds the sockets of "
                "your runs. Remove it, or set XDG_RUNTIME_DIR to another place."
            )
        with _opened(folder) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield folder
    except OSError as error:
        raise RunError(f"cannot use {folder} for the sockets of runs: {error}") from None


def _sweep(folder: Path) -> Iterator[LiveRun]:
    """Yield the runs that still listen, and remove the files that killed runs left behind."""
    for path in list(folder.glob("*.sock")):
        try:
            with suppress(BlockingIOError, TimeoutError):  # a suspended run is still there
                connect(path, 0.2).close()
            card = json.loads(path.with_suffix(".json").read_text())
        except (OSError, ValueError):
            _remove(path)
        else:
            yield LiveRun(
                card["name"], card["pid"], card["recording"] and Path(card["recording"]), path
            )


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".json").unlink(missing_ok=True)


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """Yield a socket's address. A path that is too long is shortened through /proc/self/fd."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield str(path)
    else:
        with _opened(path.parent) as descriptor:
            yield f"/proc/self/fd/{descriptor}/{path.name}"


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
