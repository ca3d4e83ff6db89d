"""What the console costs, measured from outside through a real terminal of 132x43.

Processor time and memory are those of `nucmon attach`, so the engine's are not among them.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil
from on_terminal import NUCMON, Terminal, new_user, report, running

CLUSTER = ("nuclei=31", "NT=80", "LBP=4M", "LFIOP=2M", "LP=1000", "workload.users=3000")
SCREENS = {"Activity": "2", "Overview": "1", "Cluster": "5"}
TARGET_PCT = 1.7
KEYS = 200


def set_options(*settings: str) -> list[str]:
    return [part for setting in settings for part in ("--set", setting)]


def running_cost(rounds: int, seconds: float) -> Iterator[bool]:
    command = [NUCMON, "run", "--name", "bench", "--duration", "1h", *set_options(*CLUSTER)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            while subprocess.run([NUCMON, "send", "DNU"], capture_output=True).returncode:
                assert run.poll() is None, f"{' '.join(command)} has failed"
            with running(NUCMON, "attach", "bench") as terminal:
                terminal.wait_for_figures()
                yield from _attached_cost(terminal, rounds, seconds)
        finally:
            run.terminate()


def _attached_cost(terminal: Terminal, rounds: int, seconds: float) -> Iterator[bool]:
    shares: dict[str, list[float]] = {name: [] for name in SCREENS}
    sizes_mb = []
    for _ in range(rounds):
        for name, key in SCREENS.items():
            terminal.child.send(key)
            terminal.watch(2)
            shares[name].append(terminal.share_pct(seconds))
        sizes_mb.append(psutil.Process(terminal.child.pid).memory_info().rss / 1e6)
    for name in SCREENS:
        what = f"Share of a core on {name}, median of {rounds}"
        yield report(what, statistics.median(shares[name]), "%", TARGET_PCT)
    yield report("Memory after the first round", sizes_mb[0], "MB", 150)
    yield report("Memory after the last round", sizes_mb[-1], "MB", 150)


def key_latency() -> Iterator[bool]:
    """From sending a screen's digit until that screen's title is back, beside a flat-out engine."""
    times_ms = []
    with running(NUCMON, *set_options("workload.think=0")) as terminal:
        terminal.wait_for_figures()
        terminal.watch(3)
        for number in range(KEYS):
            key, title = (("2", "Threads and tasks"), ("1", "Verdict"))[number % 2]
            start = time.monotonic()
            terminal.child.send(key)
            terminal.child.expect_exact(title)
            times_ms.append(1000 * (time.monotonic() - start))
            terminal.watch(0.1)
    yield report("A key to a new screen, median", statistics.median(times_ms), "ms", 50)
    slow_ms = statistics.quantiles(times_ms, n=20)[-1]
    yield report("A key to a new screen, 95th percentile", slow_ms, "ms", 50)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each screen in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=("cpu", "keys"))
    options = parser.parse_args()
    parts = {"cpu": running_cost(options.rounds, options.seconds), "keys": key_latency()}
    with new_user():
        met = [each for name in parts if options.only in (None, name) for each in parts[name]]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
