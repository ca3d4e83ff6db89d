"""A large cluster under random changes, nucleus failures, and consoles that attach and are killed.

It passes if the run ends cleanly, `verify` finds no problem, and the run's memory, threads and open
files are back where they began once the starting settings are. A run that passes a cap
on memory, disk or time is killed, and fails.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import pexpect
import psutil

from nucmon.errors import NucmonError
from nucmon.live.attach.client import RemoteLink
from nucmon.live.attach.registry import live_runs
from nucmon.live.link import Answer

NUCMON = [sys.executable, "-m", "nucmon"]
NUCLEI = 32
# Each setting's starting value, and then the others that it may be given.
VALUES: dict[str, tuple[object, ...]] = {
    "nuclei": (NUCLEI, NUCLEI, 31, 24, 16, 4),
    "workload.users": (10_000, 10_000, 5000, 12_000, 100),
    "workload.think": ("3s", "1s", "10s", "300ms", 0),
    "workload": ("update", "update-heavy", "read-only"),
    "workload.hot_pct": (0, 5, 50),
    "LBP": ("4M", "1M", "2M", "8M"),
    "NT": (16, 3, 8, 80),
    "NC": (4096, 200, 10_000),
    "NH": (80_000, 5000),
    "LFIOP": ("2M", 0, "256K", "8M"),
    "FMXIO": (4, 1, 16),
    "CLUCACHESIZE": ("64M", "2M", "16M", "128M"),
    "DIRRATIO": (4, 1, 16),
    "LP": (1000, 200, 4000),
    "NWORK1BUFFERS": (32, 1, 8),
    "TT": (300, 2),
    "AUTOTUNE": ("OFF", "ON"),
}
START = {"CLUSTER": "SYSPLEX", **{name: values[0] for name, values in VALUES.items()}}
OPERATIONS = ("FLUSH", "FEOFPL", "SYNCC", "DSTAT", "DRES", "DHQ", "DUQ", "DTH 1", "MARK stress")
MOST_CONSOLES = 3
# DuckDB's cache of the growing recording fills up to 48 MB, and an allocator keeps some slack.
SLACK_MB, SLACK_SHARE = 48, 0.10
# For the run and its consoles together. The time is on top of --seconds.
MEMORY_CAP_MB, DISK_CAP_MB, EXTRA_TIME_CAP_S = 3000, 5000, 600


class Stress:
    def __init__(self, link: RemoteLink, seed: int) -> None:
        self.link = link
        self.chance = random.Random(seed)
        self.done: Counter[str] = Counter()
        self.consoles: list[pexpect.spawn[Any]] = []
        self.last_output: defaultdict[int | None, bytes] = defaultdict(bytes)  # by process id

    def give(self, line: str, kind: str) -> Answer:
        answer = self.link.execute(line)
        self.done[kind if answer.ok else "refusals"] += 1
        if self.link.ended:
            sys.exit(f"FAILED after {line}: {self.link.ended}")
        return answer

    def nuclei(self, *states: str) -> list[int]:
        timeline = self.link.timeline
        rows = timeline.sample(len(timeline) - 1).tables["nuclei"]
        return [row["nucleus"] for row in rows if row["state"] in states]

    def change(self) -> None:
        name = self.chance.choice(list(VALUES))
        one = name in ("LBP", "NT") and self.chance.random() < 0.3
        where = f" NUCLEUS={self.chance.randint(1, 4)}" if one else ""
        self.give(f"{name}={self.chance.choice(VALUES[name])}{where}", "changes")

    def operate(self) -> None:
        stop = f"STOPU={self.chance.randint(1, 10_000)}"
        self.give(self.chance.choice((*OPERATIONS, stop)), "commands")

    def fail(self) -> None:
        """End a random nucleus, but never nucleus 1, because the run ends with its last one."""
        if active := [number for number in self.nuclei("active") if number != 1]:
            how = self.chance.choice(("CANCEL", "CANCEL", "HALT", "ADAEND"))
            self.give(f"{how} {self.chance.choice(active)}", "failures")

    def restart(self) -> None:
        for number in self.nuclei("ended", "cancelled"):
            self.give(f"START {number}", "restarts")

    def attach(self) -> None:
        if len(self.consoles) == MOST_CONSOLES:
            self.consoles.pop(self.chance.randrange(MOST_CONSOLES)).close(force=True)
        self.consoles.append(
            pexpect.spawn(NUCMON[0], [*NUCMON[1:], "attach"], dimensions=(43, 132))
        )
        self.done["consoles"] += 1

    def kill(self) -> None:
        if self.consoles:
            console = self.consoles.pop(0)
            console.kill(self.chance.choice((9, 9, 1, 15)))
            console.close(force=True)

    def go_on(self, seconds: float) -> None:
        acts = (self.change, self.operate, self.fail, self.restart, self.attach, self.kill)
        deadline = time.monotonic() + seconds
        self.attach()
        while time.monotonic() < deadline:
            self.chance.choices(acts, (12, 4, 3, 2, 1, 1))[0]()
            for console in self.consoles:
                if not console.isalive():
                    output = self.last_output[console.pid] + console.read()
                    sys.exit(f"FAILED: a console ended by itself: {output[-2000:]}")
                with suppress(pexpect.TIMEOUT, pexpect.EOF):
                    console.send(self.chance.choice("1234567"))
                    while output := console.read_nonblocking(1 << 16, 0):
                        self.last_output[console.pid] = output
            time.sleep(self.chance.uniform(0, 0.6))

    def restore(self) -> None:
        while self.consoles:
            self.kill()
        self.give("AUTOTUNE=OFF", "changes")
        time.sleep(2)
        line = " ".join(f"{name}={value}" for name, value in START.items())
        deadline = time.monotonic() + 120
        while not (answer := self.give(line, "changes")).ok:  # a starved engine may be too busy
            print(*answer.lines, file=sys.stderr)
            if time.monotonic() > deadline:
                sys.exit("FAILED: the starting settings were refused")
            time.sleep(1)
        while len(self.nuclei("active")) < NUCLEI:
            if time.monotonic() > deadline:
                sys.exit(f"FAILED: only nuclei {self.nuclei('active')} came back")
            self.restart()
            time.sleep(1)


class Caps(threading.Thread):
    """Kills every process that this one has started, once they pass a cap."""

    def __init__(self, folder: Path, seconds: float) -> None:
        super().__init__(daemon=True)
        self.folder = folder
        self.caps = {
            "MB of memory": MEMORY_CAP_MB,
            "MB of disk": DISK_CAP_MB,
            "s": seconds + EXTRA_TIME_CAP_S,
        }
        self.peaks = dict.fromkeys(self.caps, 0.0)

    def run(self) -> None:
        started = time.monotonic()
        while all(self.peaks[unit] <= cap for unit, cap in self.caps.items()):
            time.sleep(0.5)
            with suppress(psutil.Error, OSError):  # a console or a file has just gone
                self._note("s", time.monotonic() - started)
                children = psutil.Process().children(recursive=True)
                self._note("MB of memory", sum(c.memory_info().rss for c in children) / 1e6)
                files = self.folder.rglob("*")
                self._note("MB of disk", sum(file.stat().st_size for file in files) / 1e6)
        print(f"FAILED: the run passed a cap. {self}", file=sys.stderr)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()

    def __str__(self) -> str:
        parts = (f"{self.peaks[unit]:,.0f} of {cap:,.0f} {unit}" for unit, cap in self.caps.items())
        return f"It took at most {', '.join(parts)}"

    def _note(self, unit: str, amount: float) -> None:
        self.peaks[unit] = max(self.peaks[unit], amount)


def threads(process: psutil.Process) -> int:
    """Count the threads, except the I/O workers, whose number follows the load."""
    names = []
    for task in Path(f"/proc/{process.pid}/task").glob("*/comm"):
        with suppress(OSError):
            names.append(task.read_text())
    return sum(not name.startswith(("nucmon-io", "iou-")) for name in names)


def at_rest(process: psutil.Process, seconds: float) -> list[float]:
    """Memory in MB, threads and open files, over the last third of so many seconds."""
    readings = []
    for _ in range(30):
        time.sleep(seconds / 30)
        readings.append((process.memory_info().rss / 1e6, threads(process), process.num_fds()))
    return [statistics.median(column) for column in zip(*readings[20:], strict=True)]


def stress(folder: Path, seconds: float, seed: int) -> bool:
    options = [part for name, value in START.items() for part in ("--set", f"{name}={value}")]
    command = [*NUCMON, "run", "--quiet", "--db", str(folder / "db"), "--seed", str(seed), *options]
    rest_s = min(max(seconds / 20, 6), 60)
    log, caps = (folder / "errors").open("w"), Caps(folder, seconds)
    caps.start()
    with log, subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as run:
        try:
            while not (live := [each for each in live_runs() if each.recording]):
                assert run.poll() is None, "the run did not start"
                time.sleep(0.2)
            with RemoteLink(live[0]) as link:
                link.follow()
                process, actor = psutil.Process(run.pid), Stress(link, seed)
                before = at_rest(process, rest_s)
                try:
                    actor.go_on(seconds)
                    actor.restore()
                finally:
                    while actor.consoles:
                        actor.kill()
                after = at_rest(process, rest_s)
                [totals] = link.timeline.sample(len(link.timeline) - 1).tables["system"]
        except NucmonError as error:
            sys.exit(f"FAILED: {error}\n{(folder / 'errors').read_text()[-2000:]}")
        finally:
            run.terminate()
    print(", ".join(f"{count:,} {kind}" for kind, count in actor.done.items()))
    print(f"The users got through {totals['commands']:,} commands")
    print(caps)
    if run.returncode:
        print((folder / "errors").read_text()[-2000:])
    checks = {f"The run ended with status {run.returncode}": run.returncode == 0}
    for what, old, new, slack in zip(
        ("Memory in MB", "Threads", "Open files"), before, after, (SLACK_MB, 0, 0), strict=True
    ):
        checks[f"{what}: {old:.0f} before, {new:.0f} after"] = (
            new <= old * (1 + SLACK_SHARE) + slack
        )
    verified = subprocess.run([*NUCMON, "verify", folder / "db"], capture_output=True, text=True)
    checks[(verified.stdout + verified.stderr).strip()] = verified.returncode == 0
    for text, held in checks.items():
        print(text + "  FAILED" * (not held))
    return all(checks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="nm") as folder:
        os.environ.update(XDG_RUNTIME_DIR=folder, XDG_DATA_HOME=folder, NUCMON_CONFIG=os.devnull)
        sys.exit(not stress(Path(folder), arguments.seconds, arguments.seed))


if __name__ == "__main__":
    main()
