"""What `--source host` costs at one sample a second, and how that grows with the processes."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing

import pexpect
import psutil

TARGET_PCT = 4
PROCESSES = (100, 1000)
SETTLE_S, WATCH_S = 4, 20
RUNS = {"console": [], "headless": ["run", "--quiet"]}


def cost_pct(arguments: list[str]) -> float:
    command = ["-m", "nucmon", *arguments, "--source", "host"]
    with closing(pexpect.spawn(sys.executable, command, dimensions=(43, 132))) as terminal:
        process = psutil.Process(terminal.pid)

        def totals_after(seconds: float) -> tuple[float, float]:
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                terminal.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.5)
            return time.monotonic(), sum(process.cpu_times()[:2])

        before, after = totals_after(SETTLE_S), totals_after(WATCH_S)
        process.terminate()
        terminal.expect(pexpect.EOF)
    return 100 * (after[1] - before[1]) / (after[0] - before[0])


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder, ExitStack() as sleepers:
        os.environ.update(XDG_DATA_HOME=folder, NUCMON_CONFIG=os.devnull, TERM="xterm-256color")
        for wanted in PROCESSES:
            for _ in range(wanted - len(psutil.pids())):
                sleeper = sleepers.enter_context(subprocess.Popen(["sleep", "600"]))
                sleepers.callback(sleeper.kill)
            for name, arguments in RUNS.items():
                count, pct = len(psutil.pids()), cost_pct(arguments)
                allowed_pct = TARGET_PCT * wanted / PROCESSES[0]
                missed |= pct > allowed_pct
                print(
                    f"{count:5} processes, {name:9}{pct:5.1f}% of a core (target {allowed_pct:g}%)"
                )
    sys.exit(missed)


if __name__ == "__main__":
    main()
