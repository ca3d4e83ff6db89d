"""What `--source host` costs at one sample a second, beside htop at the same rate."""

import argparse
import shutil
import subprocess
import sys
from contextlib import ExitStack

import psutil
from on_terminal import NUCMON, new_user, report, running

TARGET_PCT = 1.7  # with the console, for each 100 processes
SETTLE_S = 3
PROGRAMS = {
    "nucmon with its console": (NUCMON, "--source", "host"),
    "nucmon run": (NUCMON, "run", "--quiet", "--source", "host"),
    "htop": ("htop", "--delay", "10"),
}


def cost_pct(command: tuple[str, ...], seconds: float) -> float:
    with running(*command) as terminal:
        while terminal.share_pct(1) > 20:  # it is still starting
            pass
        terminal.watch(SETTLE_S)
        return terminal.share_pct(seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="for each figure")
    parser.add_argument("--processes", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    met = []
    with new_user(), ExitStack() as sleepers:
        for wanted in sorted(options.processes):
            for _ in range(wanted - len(psutil.pids())):
                sleeper = sleepers.enter_context(subprocess.Popen(["sleep", "3600"]))
                sleepers.callback(sleeper.kill)
            for name, command in PROGRAMS.items():
                what = f"{len(psutil.pids()):5} processes: {name}"
                if not shutil.which(command[0]):
                    print(f"{what} is NOT MEASURED, as it is not installed", flush=True)
                    continue
                target = TARGET_PCT * wanted / 100 if "console" in name else None
                met.append(report(what, cost_pct(command, options.seconds), "%", target))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
