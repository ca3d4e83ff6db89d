"""How many commands the model computes in a CPU second, on published runs of each kind."""

import sys
import time

from nucmon.experiments.trials.trial import run_trial
from nucmon.experiments.validation.cases import read_cases
from nucmon.experiments.validation.running import trial_of

TARGET_PER_S = 2_000_000
CASES = ("W12C1", "D15P9", "D15P1", "D13X3", "P1ZH", "D26P1", "D1421403")


def main() -> None:
    commands, cpu_s = 0, 0.0
    for case in read_cases().chosen(CASES):
        trial, began_s = trial_of(case), time.process_time()
        own = run_trial(trial)["modelled_commands"]
        own_s = time.process_time() - began_s
        commands, cpu_s = commands + own, cpu_s + own_s
        print(f"{case.id:10}{case.study:18}{own / own_s:12,.0f} commands a CPU second")
    print(f"{'All':28}{commands / cpu_s:12,.0f} (target {TARGET_PER_S:,})")
    sys.exit(commands / cpu_s < TARGET_PER_S)


if __name__ == "__main__":
    main()
