"""Runs a trial, and returns what a prediction would know of it from a recording or a listing."""

import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from nucmon.adabas.adarun import ADARUN
from nucmon.experiments.trials.trial import Trial, measure
from nucmon.experiments.whatif.evidence import Observed, observe
from nucmon.live.runs import open_run
from nucmon.metrics.figures import cpu_time_us
from nucmon.settings.parameter import Value

LISTING = """The A d a b a s nucleus session
Duration {duration} hours
Cpu-time {cpu} hours
         READS WRITES
ASSO 0 0
DATA {reads} {writes}
WORK 0 {logged}
Log. reads {logical}
A d a b a s executed {commands} calls
Thread Number
{threads}
"""


def trial_of(settings: str, seconds: float, seed: int = 0) -> Trial:
    """A run whose first third is its warm-up."""
    trial = Trial(seed=seed, warm_up_s=seconds / 3, duration_s=2 * seconds / 3, drops_backlog=True)
    return trial.changed(dict(word.split("=") for word in settings.split()))


def observed(name: str, trial: Trial, path: Path, as_listing: bool) -> Observed:
    """A recording that is already at `path` is used again."""
    deck: Mapping[str, Value] = {}
    if as_listing:
        deck = {n: v for n, v in trial.preview().settings().items() if n in ADARUN}
    if not path.exists() and as_listing:
        (text := path.with_suffix(".txt")).write_text(_listing_of(trial))
        _nucmon("import", text, "--record", path)
    elif not path.exists():
        options = [part for pair in trial.settings for part in ("--set", "=".join(pair))]
        seconds = 3 * trial.warm_up_s
        length = ("--duration", seconds, "--interval", seconds / 9)
        _nucmon("run", *options, *length, "--seed", trial.seed, "--record", path)
    with open_run(path) as timeline:
        return observe(name, timeline, deck, {})


def _nucmon(*arguments: object) -> None:
    command = [sys.executable, "-m", "nucmon", *map(str, arguments)]
    subprocess.run(command, capture_output=True, check=True)


def _listing_of(trial: Trial) -> str:
    """A session report of a modelled run. Its counts are multiplied, as it shows whole seconds."""
    with closing(trial.open()) as source:
        interval = measure(source, trial)
    system, times = interval.system, 100

    def clock(seconds: float) -> str:
        whole = round(seconds * times)
        return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"

    work = (row["writes"] for row in interval.rows("disks") if row["container"] == "WORK")
    threads = sorted((row["thread"], row["commands"]) for row in interval.rows("threads"))
    return LISTING.format(
        duration=clock(interval.seconds),
        cpu=clock((cpu_time_us(system) or 0) / 1e6),
        reads=times * system["physical_reads"],
        writes=times * system["blocks_flushed"],
        logged=times * sum(work),
        logical=times * system["logical_reads"],
        commands=times * system["commands"],
        threads="\n".join(f"{thread} {times * commands}" for thread, commands in threads),
    )
