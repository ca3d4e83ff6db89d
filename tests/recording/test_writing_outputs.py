"""No command writes over what it reads or what is in use, and a refused one leaves nothing."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from made_up import record, run_of

from nucmon.errors import InputError, RunError
from nucmon.history.file import create
from nucmon.recording.outputs import check_output, write_output
from nucmon.recording.recorder import Recorder

HOST = ["run", "--source", "host", "--duration", "100ms", "--interval", "100ms", "-q"]
READER = """
import fcntl, sys
file = open(sys.argv[1])
fcntl.lockf(file, fcntl.LOCK_SH)
print(flush=True)
sys.stdin.read()
"""


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextmanager
def file_size_limit(most_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    record(folder / "run.duckdb", [100] * 3)
    create(folder / "site.duckdb")
    (folder / "my.adarun").write_text("ADARUN NT=8\n")
    (folder / "day.toml").write_text('version = 1\ndeck = "my.adarun"\nduration = "1s"\n')
    (folder / "base.toml").write_text('version = 1\nbased_on = "zec12"\n')
    (folder / "ours.toml").write_text('version = 1\nbased_on = "base.toml"\n')
    (folder / "db").mkdir()
    for name in ("nucmon-database.json", "WORK01.1"):
        (folder / "db" / name).write_text("{}")
    return folder


@pytest.fixture
def refused(nucmon, originals, tmp_path):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    Path("link").symlink_to("run.duckdb")
    Path("hard").hardlink_to("run.duckdb")
    Path("here").symlink_to(".")

    def run(command):
        before = contents()
        outcome = nucmon(*command.split(), "--overwrite")
        assert (outcome.status, contents()) == (2, before), outcome.err
        return outcome.err

    return run


@pytest.mark.parametrize(
    "command",
    [
        "export run.duckdb run.duckdb --format csv",
        "export run.duckdb link --format csv",
        "export link hard --format csv",
        "export hard here/db/../run.duckdb --format csv",
        "export link run.duckdb.wal --format csv",
        "run day.toml --record day.toml",
        "run day.toml --record my.adarun",
        "run --source adabas:http://127.0.0.1:1/1 --record new --save-replies here/new",
        "sweep --vary NT=4,8 --deck my.adarun --record my.adarun",
        "sweep --vary NT=4,8 --set machine=ours.toml --record base.toml",
        "tune --deck my.adarun --output here/my.adarun",
        "whatif healthy --set NT=9 --deck my.adarun --output my.adarun",
        "whatif healthy --set NT=9 --profile . --output machine.toml",
    ],
)
def test_a_command_never_writes_over_a_file_of_its_own(refused, command):
    assert "this command uses" in refused(command)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("export run.duckdb site.duckdb --format csv", "it is a history"),
        ("run --record site.duckdb", "it is a history"),
        ("export run.duckdb db/WORK01.1 --format csv", "part of the database"),
    ],
)
def test_a_history_or_a_database_is_never_replaced(refused, command, why):
    assert why in refused(command)


def test_a_file_that_another_program_reads_is_left_alone(refused):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", READER, "run.duckdb"], **pipes) as reader:
        reader.stdout.readline()
        assert "another program is reading it" in refused("run --record hard")


def test_the_recording_behind_a_name_counts_as_an_input(nucmon):
    assert nucmon(*HOST, "--record", "night.duckdb").status == 0
    outcome = nucmon("export", "last", "night.duckdb", "--format", "csv", "--overwrite")
    assert (outcome.status, "this command uses" in outcome.err) == (2, True)


def test_results_are_not_appended_to_an_input(nucmon, originals, monkeypatch):
    path = Path(shutil.copy(originals / "run.duckdb", "run.duckdb"))
    with path.open("a") as appended, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", appended)
        assert nucmon("scenario", path).status == 2
    assert path.read_bytes() == (originals / "run.duckdb").read_bytes()


def test_this_process_keeps_its_own_recording_under_any_name(tmp_path):
    recorder = Recorder(tmp_path / "live.duckdb", run_of())
    (tmp_path / "hard").hardlink_to(recorder.path)
    for name in ("hard", "live.duckdb.wal"):
        with pytest.raises(InputError, match="another run is writing it"):
            write_output(tmp_path / name, "a deck")
    recorder.close()
    check_output(tmp_path / "hard")


def test_a_live_run_is_not_replaced_and_says_when_it_is_suspended(nucmon, spawn, until):
    process = spawn("run", "--source", "host", "--record", "live.duckdb")
    outcome = nucmon("export", "healthy", "live.duckdb", "--format", "csv", "--overwrite")
    assert (outcome.status, "another run is writing it" in outcome.err) == (2, True)
    os.kill(process.pid, signal.SIGSTOP)
    until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
    outcome = nucmon("report", "live.duckdb")
    assert f"your run live (process {process.pid}), which is suspended" in outcome.err


def test_a_failed_write_keeps_the_old_file_and_a_good_one_its_permissions(tmp_path):
    (path := tmp_path / "deck").write_text("old")
    path.chmod(0o600)
    with file_size_limit(100), pytest.raises(RunError, match="deck: File too large"):
        write_output(path, "x" * 200)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
    write_output(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("name", ["new.duckdb", "run.duckdb"])
@pytest.mark.parametrize("command", ["run --source host", "sweep --vary NT=4,8"])
def test_a_start_without_room_leaves_all_as_it_was(nucmon, originals, command, name):
    shutil.copy(originals / "run.duckdb", ".")
    before = contents()
    with file_size_limit(20_000):
        outcome = nucmon(*command.split(), "--record", name, "--overwrite")
    assert (outcome.status in (2, 3), contents()) == (True, before), outcome.err
