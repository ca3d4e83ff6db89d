"""How often `nucmon test --baseline` fails identical runs, and how often it catches a 20% loss.

All runs are real, on the host engine, with users who never pause. The loss has a real cause: fewer
threads, so that fewer transactions share each write to the log. A short search first finds the NT
that costs about 20% of ETR on this machine, and the loss is then measured over all the runs.

Each round makes three groups of runs, one after the other: a baseline, the same again, and one with
fewer threads. The last two are judged against the first by the gate of `nucmon test`, with its
default repeats and tolerance. No run is used in two rounds. To fit in a few minutes, the runs are
short unrecorded trials in this process, and a baseline is only seconds old when it is used.
"""

import argparse
import itertools
import math
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median, stdev

from nucmon.analysis.noise import mean_noise
from nucmon.cli.suite import BASELINE_REPEATS
from nucmon.experiments.suite.gate import Status, judge_shift
from nucmon.experiments.suite.members import TOLERANCE_PCT
from nucmon.experiments.trials.room import Room
from nucmon.experiments.trials.trial import Trial, run_trial

THREADS = 20
LOSS = 0.2
SETTINGS = {"nuclei": "1", "workload.warehouses": "8", "workload.users": "60"}
SETTINGS |= {"workload.think": "0", "LBP": "32M"}
STATUSES: Sequence[Status] = ("passed", "failed", "cannot tell")


@dataclass(frozen=True, slots=True)
class Group:
    etrs: Sequence[float]
    free_pct: float

    @property
    def level(self) -> float:
        return fmean(map(math.log, self.etrs))


def run_group(trial: Trial, threads: int, runs: int, seeds: Iterator[int]) -> Group:
    room, trial = Room(), trial.changed({"NT": str(threads)})
    etrs = [max(run_trial(replace(trial, seed=next(seeds)))["etr"], 1) for _ in range(runs)]
    return Group(etrs, room.free_pct() or 100.0)


def fewer_threads(trial: Trial, seeds: Iterator[int]) -> int:
    """Takes ETR to grow as a power of NT, and fits that power to pairs of runs, twice."""
    threads = THREADS // 2
    for pairs in (4, 8):
        levels = [
            [run_group(trial, n, 1, seeds).level for n in (THREADS, threads)] for _ in range(pairs)
        ]
        power = median(fewer - usual for usual, fewer in levels) / math.log(threads / THREADS)
        threads = round(THREADS * (1 - LOSS) ** (1 / max(power, 0.01)))
        threads = min(max(threads, 3), THREADS - 1)
    return threads


def judged(before: Group, after: Group) -> Status:
    ratio = after.free_pct / before.free_pct
    return judge_shift(
        before.etrs, after.etrs, TOLERANCE_PCT, higher_is_better=True, room_ratio=ratio
    ).status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--repeat", type=int, default=BASELINE_REPEATS, help="runs in a group")
    parser.add_argument("--seconds", type=float, default=0.45, help="measured in each run")
    parser.add_argument("--threads", type=int, help="the smaller NT, in place of the search")
    options = parser.parse_args()
    trial = Trial(tuple(SETTINGS.items()), duration_s=options.seconds, warm_up_s=0.05)
    seeds, first_load = itertools.count(), os.getloadavg()[0]
    threads = options.threads or fewer_threads(trial, seeds)
    rounds = []
    for number in range(options.rounds):
        order = (THREADS, THREADS, threads) if number % 2 else (THREADS, threads, THREADS)
        base, second, third = (run_group(trial, n, options.repeat, seeds) for n in order)
        rounds.append((base, second, third) if number % 2 else (base, third, second))

    losses = [fewer.level - (base.level + same.level) / 2 for base, same, fewer in rounds]
    loss, doubt = fmean(losses), mean_noise(losses) or 0.0
    low_pct, loss_pct, high_pct = (-100 * math.expm1(loss + n * doubt) for n in (1, 0, -1))
    usual = [group for each in rounds for group in each[:2]]
    scatter_pct = 100 * median(stdev(group.etrs) / fmean(group.etrs) for group in usual)
    print(f"Load average {first_load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end")
    print(f"Other programs left {fmean(g.free_pct for g in usual):.0f}% of the processors free")
    print(f"ETR {math.exp(fmean(g.level for g in usual)):,.0f}, scattering by {scatter_pct:.1f}%")
    print(f"NT={threads} for {THREADS} lost {loss_pct:.1f}% ({low_pct:.1f}% to {high_pct:.1f}%)")
    print(f"\n{'':10}", *(f"{status:>12}" for status in STATUSES), " One run each: failed")
    counts = {}
    for label, side in (("Identical", 1), ("With loss", 2)):
        counts[side] = Counter(judged(each[0], each[side]) for each in rounds)
        naive = sum(r[side].etrs[0] < r[0].etrs[0] * (1 - TOLERANCE_PCT / 100) for r in rounds)
        print(f"{label:10}", *(f"{counts[side][status]:12}" for status in STATUSES), f"{naive:21}")
    allowed = options.rounds / 20
    sys.exit(counts[1]["failed"] > allowed or options.rounds - counts[2]["failed"] > allowed)


if __name__ == "__main__":
    main()
