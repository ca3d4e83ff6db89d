"""Runs a program on a terminal of 132x43, for the benchmarks of the console."""

import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect

NUCMON = str(Path(sys.executable).with_name("nucmon"))

_READ_BYTES = 1 << 16
_MOVE = re.compile(rb"\x1b\[\d+;1H")
_ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
_FIRST_FIGURE = re.compile(r"^│ \d".encode(), re.MULTILINE)  # the header's first tile


class Terminal:
    def __init__(self, child: "pexpect.spawn[bytes]") -> None:
        self.child = child

    @property
    def cpu_s(self) -> float:
        """The CPU time of all the program's threads. Linux derives the clock's id from the PID."""
        assert self.child.pid
        return time.clock_gettime(~self.child.pid << 3 | 2)

    def wait_for_figures(self) -> None:
        """Returns when the console has drawn a whole screen, with a number in its header."""
        shown = b""
        while not (b"===>" in shown and _FIRST_FIGURE.search(_text(shown))):
            shown += self.child.read_nonblocking(_READ_BYTES, self.child.timeout)

    def watch(self, seconds: float) -> None:
        """Reads and drops what the program draws, as a terminal would."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            with suppress(pexpect.TIMEOUT):
                self.child.read_nonblocking(_READ_BYTES, left)

    def share_pct(self, seconds: float) -> float:
        """The share of one core that the program uses in the next `seconds`."""
        began, used_s = time.monotonic(), self.cpu_s
        self.watch(seconds)
        return 100 * (self.cpu_s - used_s) / (time.monotonic() - began)


@contextmanager
def running(program: str, *arguments: str) -> Iterator[Terminal]:
    with pexpect.spawn(program, list(arguments), dimensions=(43, 132), timeout=120) as child:
        child.delaybeforesend = None
        yield Terminal(child)
        assert child.pid
        os.kill(child.pid, signal.SIGTERM)
        child.expect(pexpect.EOF)


@contextmanager
def new_user() -> Iterator[None]:
    """Gives the programs an empty home, a terminal with all colours, and compiled bytecode."""
    with tempfile.TemporaryDirectory() as home:
        for variable in ("DATA_HOME", "CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR"):
            os.environ[f"XDG_{variable}"] = home
        for variable in ("NO_COLOR", "NUCMON_CONFIG", "HTOPRC", "COLUMNS", "LINES"):
            os.environ.pop(variable, None)
        os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", NUCMON_ASCII="0")
        os.environ["PYTHONDONTWRITEBYTECODE"] = ""
        yield


def report(what: str, value: float, unit: str, target: float | None = None) -> bool:
    """Prints a figure, and returns whether it is within its target."""
    met = target is None or value <= target
    judged = "" if target is None else f" target {target:g}{'' if met else '  MISSED'}"
    print(f"{what:<58}{value:8.2f} {unit:<4}{judged}".rstrip(), flush=True)
    return met


def _text(shown: bytes) -> bytes:
    return _ESCAPE.sub(b"", _MOVE.sub(b"\n", shown))
