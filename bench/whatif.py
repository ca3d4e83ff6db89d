"""Checks what-ifs against the truth: fit one host run, predict another, and run that for real.

The target is 20% on reads per command and on ETR. It needs a quiet machine, as all is measured.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from nucmon.engine.startup import parse_settings
from nucmon.experiments.whatif.evidence import READS, Observed, observe
from nucmon.experiments.whatif.predict import WhatIf, predict
from nucmon.live.runs import open_run

BASE = "nuclei=1 LBP=8M NT=16 LFIOP=1M workload.warehouses=48 workload.users=100 workload.think=0"
CACHED = "LBP=2M CLUCACHEUNCHANGED=YES CLUCACHESIZE=16M"
# The run to fit, and the changes to predict from it.
CASES = {
    "": ("LBP=4M", "LBP=16M", "LBP=24M", "NT=4", "NT=8", "NT=32", "NT=64"),
    "LBP=16M": ("LBP=8M", "LBP=24M"),
    "NT=4": ("NT=16",),
    "workload=read-only": ("LBP=16M", "NT=32"),
    "nuclei=2": ("LBP=16M", "NT=8"),
    CACHED: ("CLUCACHESIZE=32M", "CLUCACHESIZE=8M"),
}
TARGET_PCT = 20
FIGURES = (READS, "etr")


def pairs(text: str) -> dict[str, str]:
    return dict(word.split("=") for word in text.split())


def recording(folder: Path, settings: str, seconds: float) -> Observed:
    """Observe a run with these settings. A recording that is already in the folder is reused."""
    given = pairs(f"{BASE} {settings}")
    path = folder / f"{'_'.join(given.values())}.duckdb"
    if not path.exists():
        options = [part for pair in given.items() for part in ("--set", "=".join(pair))]
        options += [
            "--duration",
            str(seconds),
            "--interval",
            "250ms",
            "--record",
            str(path),
            "--json",
        ]
        done = subprocess.run(
            [sys.executable, "-m", "nucmon", "run", *options], capture_output=True
        )
        assert json.loads(done.stdout)["commands"], done.stderr
    with open_run(path) as timeline:
        return observe(settings or "base", timeline, {}, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="of each of the 19 runs")
    parser.add_argument("--keep", type=Path, help="a folder for the runs, to use them again")
    parser.add_argument("--by-model", action="store_true", help="not by the queueing calculation")
    arguments = parser.parse_args()
    errors: dict[str, list[float]] = {name: [] for name in FIGURES}
    inside = dict.fromkeys(FIGURES, 0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NUCMON_CONFIG"] = os.devnull
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for start, changes in CASES.items():
            run = recording(folder, start, arguments.seconds)
            for change in changes:
                truth = recording(folder, f"{start} {change}", arguments.seconds).figures
                values = parse_settings(list(pairs(change).items()))
                answer = predict(WhatIf(run, values, by_model=arguments.by_model), quiet=True)
                line = f"{run.name[:18]:<19}{change:<17}"
                for name in FIGURES:
                    predicted, true = answer.forecast.predicted(name, run.figures), truth[name]
                    if predicted is None or not true:
                        sys.exit(f"{name} is unknown for {change}")
                    low, likely, high = predicted
                    errors[name].append(100 * (likely / true - 1))
                    inside[name] += (within := low <= true <= high)
                    digits = "9,.0f" if name == "etr" else "6.3f"
                    line += "".join(f" {v:{digits}}" for v in (run.figures[name], likely, true))
                    line += f" {errors[name][-1]:+4.0f}%{' ' if within else '*'}"
                print(line, flush=True)
    print("Each figure: the run, the prediction, the truth, the error; * is outside the range")
    for name, found in errors.items():
        sizes = [abs(error) for error in found]
        print(
            f"{name}: median error {statistics.median(sizes):.0f}%, worst {max(sizes):.0f}%; "
            f"of {len(sizes)}, {sum(size <= TARGET_PCT for size in sizes)} within {TARGET_PCT}% "
            f"and {inside[name]} inside the range"
        )
    sys.exit(any(abs(error) > TARGET_PCT for found in errors.values() for error in found))


if __name__ == "__main__":
    main()
