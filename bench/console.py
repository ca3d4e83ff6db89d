"""What the console costs, measured from outside through a real terminal of 132x43.

Processor time and memory are those of `nucmon attach`, so the engine's are not among them.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pexpect
import psutil

NUCMON = str(Path(sys.executable).with_name("nucmon"))
CLUSTER = ("nuclei=31", "NT=80", "LBP=4M", "LFIOP=2M", "LP=1000", "workload.users=3000")
SCREENS = {"activity": ("2", 3.0), "overview": ("1", 6.0), "cluster": ("5", 6.0)}
ROUNDS = 3
KEYS = 200


@contextmanager
def console(*arguments: str) -> Iterator["pexpect.spawn[Any]"]:
    with pexpect.spawn(NUCMON, list(arguments), dimensions=(43, 132), timeout=60) as child:
        child.delaybeforesend = None
        child.expect_exact("===>")
        yield child
        child.sendcontrol("q")
        child.expect(pexpect.EOF)


def watch(child: "pexpect.spawn[Any]", seconds: float) -> None:
    """Read and drop what it paints, as a terminal would."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(pexpect.TIMEOUT):
            child.read_nonblocking(1 << 16, left)


def options(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("--set", setting)]


def report(what: str, value: float, unit: str, target: float) -> bool:
    met = value <= target
    print(
        f"{what:<46}{value:8.1f} {unit:<3} target {target:g}{'' if met else '  MISSED'}", flush=True
    )
    return met


def first_screen() -> Iterator[bool]:
    with console():  # compiles the bytecode
        pass
    times_ms = []
    for _ in range(5):
        start = time.monotonic()
        with console():
            times_ms.append(1000 * (time.monotonic() - start))
    yield report("First screen of nucmon, median of 5", statistics.median(times_ms), "ms", 1000)


def running_cost(seconds: float) -> Iterator[bool]:
    command = [NUCMON, "run", "--name", "bench", "--duration", "1h", *options(*CLUSTER)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            while subprocess.run([NUCMON, "send", "DNU"], capture_output=True).returncode:
                assert run.poll() is None, f"{' '.join(command)} has failed"
            with console("attach", "bench") as child:
                yield from _attached_cost(child, seconds)
        finally:
            run.terminate()


def _attached_cost(child: "pexpect.spawn[Any]", seconds: float) -> Iterator[bool]:
    process = psutil.Process(child.pid)
    shares: dict[str, list[float]] = {name: [] for name in SCREENS}
    sizes_mb = []
    for _ in range(ROUNDS):
        for name, (key, _) in SCREENS.items():
            child.send(key)
            watch(child, 2)
            process.cpu_percent()
            watch(child, seconds)
            shares[name].append(process.cpu_percent())
        sizes_mb.append(process.memory_info().rss / 1e6)
    for name, (_, target) in SCREENS.items():
        what = f"Share of a core on {name}, median of {ROUNDS}"
        yield report(what, statistics.median(shares[name]), "%", target)
    yield report("Memory after the first round", sizes_mb[0], "MB", 150)
    yield report("Memory after the last round", sizes_mb[-1], "MB", 150)


def key_latency() -> Iterator[bool]:
    """From sending a screen's digit until that screen's title is back, beside a flat-out engine."""
    times_ms = []
    with console(*options("workload.think=0")) as child:
        watch(child, 3)
        for number in range(KEYS):
            key, title = (("2", "Threads and tasks"), ("1", "Verdict"))[number % 2]
            start = time.monotonic()
            child.send(key)
            child.expect_exact(title)
            times_ms.append(1000 * (time.monotonic() - start))
            watch(child, 0.1)
    yield report("A key to a new screen, median", statistics.median(times_ms), "ms", 50)
    slow_ms = statistics.quantiles(times_ms, n=20)[-1]
    yield report("A key to a new screen, 95th percentile", slow_ms, "ms", 50)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="for each screen in each round")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as home:
        for variable in ("DATA_HOME", "CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR"):
            os.environ[f"XDG_{variable}"] = home
        os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", NUCMON_ASCII="0")
        # An installed package is compiled once, whatever this shell says about a checkout.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=home)
        return 0 if all([*first_screen(), *running_cost(seconds), *key_latency()]) else 1


if __name__ == "__main__":
    sys.exit(main())
