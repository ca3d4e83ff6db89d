"""Keeps every test out of the real user's folders, and gives it ways to run the command."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from nucmon.cli import main
from nucmon.live.attach.registry import live_runs

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@contextmanager
def _private_folders(home: Path) -> Iterator[None]:
    # A socket's path holds about 100 bytes, which pytest's own folders can exceed.
    with tempfile.TemporaryDirectory(prefix="nm") as runtime, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", runtime)
        for kind in ("data", "config", "cache", "state"):
            patch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))
        yield


@pytest.fixture(scope="session", autouse=True)
def _folders_of_shared_fixtures(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with _private_folders(tmp_path_factory.mktemp("home")):
        yield


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The test's own empty home, with data/, config/ and cache/ below it once they are used."""
    home = tmp_path_factory.mktemp("home")
    with _private_folders(home):
        yield home


SMALL = ["--set", "workload.warehouses=2", "--set", "workload.users=8", "--interval", "100ms"]
SMALL += ["--set", "workload.think=10ms"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def small():
    """Options for a run that starts at once and leaves the processors to others."""
    return SMALL


@pytest.fixture
def nucmon(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nucmon", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def until():
    """Waits for something to become true, and returns it."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture
def spawn(tmp_path, until):
    """Starts the command as a process, and returns it once its run is recording."""
    processes = []

    def start(*arguments, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **streams}
        command = [sys.executable, "-m", "nucmon", *map(str, arguments)]
        process = subprocess.Popen(command, cwd=tmp_path, **streams)
        processes.append(process)
        until(
            lambda: (
                process.poll() is not None
                or any(run.pid == process.pid and run.recording for run in live_runs())
            )
        )
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def on_a_small_disk(tmp_path):
    """Runs a shell script in a file system of 40 MB that only it can see, and returns its output.

    The script's `$@` is Python and the arguments.
    """
    (tmp_path / "disk").mkdir()
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=40m none disk; cd disk"
    if not shutil.which("unshare") or subprocess.run([*shell, mount], cwd=tmp_path).returncode:
        pytest.skip("this machine does not let a process mount a file system of its own")

    def run(script, *arguments):
        command = [*shell, f"{mount}; {script}", "sh", sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, text=True)

    return run
