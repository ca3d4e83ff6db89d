"""What `--source adabas:URL` costs at one sample a second, in CPU and in requests a minute.

The server is the tests' stand-in, in a process of its own, whose CPU is not counted.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pexpect
import psutil

TARGET_PCT = 3
USERS = (200, 2000)
SETTLE_S, WATCH_S = 5, 30
RUNS = {"headless": ["run", "--quiet"], "console": []}
SERVER = Path(__file__).parents[1] / "tests" / "rest" / "rest_server.py"


class Server:
    def __init__(self, users: int) -> None:
        command = [sys.executable, str(SERVER), "--users", str(users)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.source = self._line()

    def requests(self) -> int:
        print(file=self._process.stdin, flush=True)
        return int(self._line())

    def close(self) -> None:
        self._process.communicate()

    def _line(self) -> str:
        assert self._process.stdout
        return str(self._process.stdout.readline()).strip()


def cost(server: Server, arguments: list[str]) -> tuple[float, float]:
    """Returns the percentage of a core, and the requests a minute."""
    command = ["-m", "nucmon", *arguments, "--source", server.source]
    with closing(pexpect.spawn(sys.executable, command, dimensions=(43, 132))) as terminal:
        process, readings = psutil.Process(terminal.pid), []
        for seconds in SETTLE_S, WATCH_S:
            end_s = time.monotonic() + seconds
            while time.monotonic() < end_s:
                terminal.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.1)
            readings.append((time.monotonic(), sum(process.cpu_times()[:2]), server.requests()))
        process.terminate()
        terminal.expect(pexpect.EOF)
    elapsed_s, cpu_s, requests = (after - before for before, after in zip(*readings, strict=True))
    return 100 * cpu_s / elapsed_s, 60 * requests / elapsed_s


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, NUCMON_CONFIG=os.devnull, TERM="xterm-256color")
        os.environ.update(NUCMON_ADABAS_USER="bench", NUCMON_ADABAS_PASSWORD="bench")
        for users in USERS:
            with closing(Server(users)) as server:
                for name, arguments in RUNS.items():
                    pct, per_minute = cost(server, arguments)
                    missed |= name == "headless" and pct > TARGET_PCT
                    print(
                        f"{users:5} users, {name:9}{pct:5.1f}% of a core, "
                        f"{per_minute:.0f} requests a minute"
                    )
    print(f"The target for the source alone, which is the headless run, is {TARGET_PCT}%.")
    sys.exit(missed)


if __name__ == "__main__":
    main()
