"""Starting and leaving the console on a real terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios

import pytest

from nucmon.live.runs import open_run

ENTER_SCREEN, LEAVE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"
CTRL_C, CTRL_Q = b"\x03", b"\x11"
NUCMON = "import nucmon.__main__"
CHOOSER = """
import typer
from nucmon.cli.asking import answering
from nucmon.cli.options import Plan, scenario_from
from nucmon.source.questions import Choice, ChoiceNeededError, Menu

def attempt(plan, signals):
    raise ChoiceNeededError("", Menu("Databases", ["Name"], [Choice("12", ["ORDERS"])]))

plan = Plan(scenario_from(None, None, None, None, None, None), None, None, None, False)
try:
    answering(plan, attempt, menus=True)
except typer.Exit:
    pass
"""


class Terminal:
    """Runs nucmon as the only program on a new terminal."""

    def __init__(self, arguments, folder, hang_up="SIG_DFL", stderr=None, program=NUCMON):
        self.master, slave = pty.openpty()
        self.shown = b""
        self.modes = termios.tcgetattr(slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        prelude = (
            "import fcntl, signal, termios; fcntl.ioctl(0, termios.TIOCSCTTY); "
            f"signal.signal(signal.SIGHUP, signal.{hang_up})"
        )
        self.process = subprocess.Popen(
            [sys.executable, "-c", f"{prelude}\n{program}", *arguments],
            stdin=slave,
            stdout=slave,
            stderr=stderr or slave,
            cwd=folder,
            env={**os.environ, "TERM": "xterm-256color"},
            start_new_session=True,
        )
        os.close(slave)

    def wait_for(self, text):
        while text not in self.shown:
            assert self._read(), self.shown[-2000:]

    def finish(self):
        """Checks that nucmon left the terminal as it found it, and returns the exit status."""
        while self._read():
            pass
        assert self.shown.count(ENTER_SCREEN) == self.shown.count(LEAVE_SCREEN)
        assert termios.tcgetattr(self.master) == self.modes
        assert b"Traceback" not in self.shown
        return self.process.wait(60)

    def drop(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def _read(self):
        assert select.select([self.master], [], [], 60)[0], self.shown[-2000:]
        try:
            more = os.read(self.master, 1 << 16)
        except OSError:
            more = b""
        self.shown += more
        return more


@pytest.fixture
def terminal(tmp_path):
    terminals = []

    def start(*arguments, **options):
        terminals.append(Terminal(arguments, tmp_path, **options))
        return terminals[-1]

    yield start
    for each in terminals:
        each.process.kill()
        each.process.wait()
        each.drop()


@pytest.mark.parametrize("way", ["Ctrl-C", "hang-up", "hang-up without SIGHUP"])
def test_every_way_of_leaving_closes_the_recording_and_the_database(terminal, small, tmp_path, way):
    hang_up = "SIG_IGN" if "SIGHUP" in way else "SIG_DFL"
    console = terminal(*small, "--db", "db", "--record", "run.duckdb", hang_up=hang_up)
    console.wait_for(b"ETR")
    if way != "Ctrl-C":
        console.drop()
        assert console.process.wait(60) == 0
    else:
        os.write(console.master, CTRL_C)
        assert console.finish() == 0
        assert b"nucmon replay run.duckdb" in console.shown
    assert sorted(path.name for path in tmp_path.iterdir()) == ["db", "run.duckdb"]
    with open_run(tmp_path / "run.duckdb") as timeline:
        assert any("Ended normally" in event.text for event in timeline.events())


def test_a_terminal_that_takes_no_output_does_not_hold_up_sigterm(terminal):
    console = terminal("replay", "structure-full")
    console.wait_for(b"===>")
    slave = os.open(f"/proc/{console.process.pid}/fd/1", os.O_WRONLY | os.O_NOCTTY)
    termios.tcflow(slave, termios.TCOOFF)
    os.close(slave)
    console.process.terminate()
    assert console.process.wait(60) == 0


def test_the_console_draws_on_standard_output_takes_any_byte_and_resumes(terminal, tmp_path):
    with (tmp_path / "err").open("wb") as err:
        console = terminal("replay", "structure-full", stderr=err)
    console.wait_for(b"===>")
    os.write(console.master, b"\xe9 is no UTF-8")
    console.wait_for(b"is no UTF-8")
    console.shown = console.shown.replace(b"=Pause", b"")
    os.write(console.master, b"\x1b")  # Esc clears the line, which brings the hints back
    console.wait_for(b"=Pause")
    console.shown = b""
    console.process.send_signal(signal.SIGCONT)  # as after fg, when every line must be drawn again
    console.wait_for(b"F3")
    os.write(console.master, CTRL_Q)
    assert console.finish() == 0
    assert (tmp_path / "err").read_bytes() == b""


def test_the_chooser_needs_no_standard_error_and_restores_the_terminal_on_sigterm(terminal):
    console = terminal(program=CHOOSER, stderr=subprocess.DEVNULL)
    console.wait_for(b"ORDERS")
    console.process.terminate()
    assert console.finish() == 0


def test_the_console_plays_a_scenario_and_exits_with_its_verdict(terminal, small, tmp_path):
    (tmp_path / "s.toml").write_text("duration = '200ms'\n[[expect]]\nthat = 'commands < 0'")
    console = terminal(*small, "--scenario", "s.toml")
    console.wait_for(b"has ended")
    os.write(console.master, CTRL_Q)
    assert console.finish() == 1
    assert b"Expectation failed: commands < 0" in console.shown.rpartition(LEAVE_SCREEN)[2]


def test_an_engine_failure_restores_the_terminal_and_exits_3(terminal, nucmon, small, tmp_path):
    assert nucmon("run", *small, "--db", "db", "--commands", 1).status == 0
    console = terminal(*small, "--db", "db", "--set", "workload.users=0")
    console.wait_for(b"ETR")
    with (tmp_path / "db" / "DATA").open("r+b") as data:
        data.write(b"\xff" * os.fstat(data.fileno()).st_size)
    nucmon("send", "workload.users=8")
    assert console.finish() == 3
    assert b"DATA" in console.shown.rpartition(LEAVE_SCREEN)[2]


def test_a_bad_preference_is_refused_before_anything_starts(terminal, tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text("theme = 'ligth'")
    monkeypatch.setenv("NUCMON_CONFIG", "config.toml")
    console = terminal("--db", "db", "--record", "run.duckdb")
    assert console.finish() == 2
    assert b"light" in console.shown
    assert [path.name for path in tmp_path.iterdir()] == ["config.toml"]


def test_leaving_an_attached_console_leaves_the_run_going(terminal, spawn, nucmon, small):
    spawn("run", *small, "--quiet")
    console = terminal("attach")
    console.wait_for(b"ETR")
    os.write(console.master, b"NT=9\r")
    console.wait_for(b"from 32 to 9")
    console.process.send_signal(signal.SIGTERM)
    assert console.finish() == 0
    assert nucmon("send", "NT").out.startswith("NT is 9")
