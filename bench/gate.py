"""How often `nucmon test --baseline` fails identical runs, and how often it catches a 20% loss.

All runs are real, on the host engine, with users who read without pause. The loss has a real cause:
a smaller buffer pool, which makes commands read from disk. A short search first finds the LBP that
costs about 20% on this machine. The loss is then measured over all the rounds, and if it is far
from 20%, the count of catches says little.

Each round makes three groups of runs, one after the other: a baseline, the same again, and one with
the smaller pool. The last two are judged against the first by the gate of `nucmon test`, with its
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

POOL_K = 16384
SEARCHED_K = (1500, 4000)
LOSS = 0.2
SETTINGS = {"nuclei": "1", "NT": "8", "LFIOP": "128K", "workload": "read-only"}
SETTINGS |= {"workload.warehouses": "4", "workload.users": "16", "workload.think": "0"}
STATUSES: Sequence[Status] = ("passed", "failed", "cannot tell")


@dataclass(frozen=True, slots=True)
class Group:
    values: Sequence[float]
    free_pct: float

    @property
    def level(self) -> float:
        return fmean(map(math.log, self.values))


@dataclass(frozen=True, slots=True)
class Runner:
    trial: Trial
    figure: str
    seeds: Iterator[int]

    def group(self, pool_k: int, runs: int) -> Group:
        room, trial = Room(), self.trial.changed({"LBP": f"{pool_k}K"})
        summaries = (run_trial(replace(trial, seed=next(self.seeds))) for _ in range(runs))
        values = [summary[self.figure] or 1.0 for summary in summaries]
        return Group(values, room.free_pct() or 100.0)

    def smaller_pool_k(self) -> int:
        """Searches by halves, on the median loss in three pairs of runs."""
        low_k, high_k = SEARCHED_K
        for _ in range(6):
            middle_k = math.isqrt(low_k * high_k)
            pairs = ((self.group(POOL_K, 1), self.group(middle_k, 1)) for _ in range(3))
            if median(small.level - usual.level for usual, small in pairs) < math.log(1 - LOSS):
                low_k = middle_k
            else:
                high_k = middle_k
        return math.isqrt(low_k * high_k)


def judged(before: Group, after: Group) -> Status:
    ratio = after.free_pct / before.free_pct
    return judge_shift(
        before.values, after.values, TOLERANCE_PCT, higher_is_better=True, room_ratio=ratio
    ).status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--repeat", type=int, default=BASELINE_REPEATS, help="runs in a group")
    parser.add_argument("--seconds", type=float, default=0.35, help="measured in each run")
    parser.add_argument("--figure", choices=("etr", "itr"), default="etr")
    parser.add_argument("--pool", type=int, help="the smaller LBP in K, in place of the search")
    options = parser.parse_args()
    trial = Trial(tuple(SETTINGS.items()), duration_s=options.seconds, warm_up_s=0.15)
    runner, first_load = Runner(trial, options.figure, itertools.count()), os.getloadavg()[0]
    pool_k = options.pool or runner.smaller_pool_k()
    rounds = []
    for number in range(options.rounds):
        order = (POOL_K, POOL_K, pool_k) if number % 2 else (POOL_K, pool_k, POOL_K)
        base, second, third = (runner.group(size_k, options.repeat) for size_k in order)
        rounds.append((base, second, third) if number % 2 else (base, third, second))

    losses = [small.level - (base.level + same.level) / 2 for base, same, small in rounds]
    loss, doubt = fmean(losses), mean_noise(losses) or 0.0
    low_pct, loss_pct, high_pct = (-100 * math.expm1(loss + n * doubt) for n in (1, 0, -1))
    usual = [group for each in rounds for group in each[:2]]
    scatter_pct = 100 * median(stdev(group.values) / fmean(group.values) for group in usual)
    print(f"Load average {first_load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end")
    print(f"Other programs left {fmean(g.free_pct for g in usual):.0f}% of the processors free")
    level = math.exp(fmean(group.level for group in usual))
    print(
        f"{options.figure.upper()} is {level:,.0f}, and scatters by {scatter_pct:.1f}% in a group"
    )
    print(f"LBP={pool_k}K lost {loss_pct:.1f}% ({low_pct:.1f}% to {high_pct:.1f}%)")
    print(f"\n{'':10}", *(f"{status:>12}" for status in STATUSES), " One run each: failed")
    counts = {}
    for label, side in (("Identical", 1), ("With loss", 2)):
        counts[side] = Counter(judged(each[0], each[side]) for each in rounds)
        naive = sum(r[side].values[0] < r[0].values[0] * (1 - TOLERANCE_PCT / 100) for r in rounds)
        print(f"{label:10}", *(f"{counts[side][status]:12}" for status in STATUSES), f"{naive:21}")
    allowed = options.rounds / 20
    sys.exit(counts[1]["failed"] > allowed or options.rounds - counts[2]["failed"] > allowed)


if __name__ == "__main__":
    main()
