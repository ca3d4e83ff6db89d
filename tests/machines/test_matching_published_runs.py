"""Published runs with different bottlenecks, at a scale that takes about a second each.

They keep the limit that `nucmon validate` sets for the worst ETR, though so small a scale adds
errors of its own.
"""

import pytest

from nucmon.experiments.trials.trial import run_trial
from nucmon.experiments.validation.cases import read_cases
from nucmon.experiments.validation.running import trial_of


@pytest.mark.parametrize(
    ("name", "scale", "bottleneck"),
    [
        ("D15P9", "1/1000", "nucleus_busy_pct"),
        ("D13X3", "1/1000", "wait_read_pct"),
        ("D19X8", "1/400", "channel_busy_pct"),  # a smaller run ends before its cache is long full
        ("D19X6", "1/400", "channel_busy_pct"),
        ("P1ZH", "1/500", "wait_read_pct"),
        ("D26P2", "1/1000", "wait_page_pct"),
    ],
)
def test_the_model_is_near_the_run_and_has_its_bottleneck(name, scale, bottleneck):
    [case] = read_cases().chosen([name])
    modelled = run_trial(trial_of(case, [("machine.scale", scale)]))
    for figure in ("etr", "itr"):
        assert modelled[figure] == pytest.approx(case.measured[figure], rel=0.15), figure
    assert bool(modelled["structure_full"]) == (name in ("D19X8", "D19X6"))
    assert modelled[bottleneck] > 60


def test_a_smaller_scale_does_not_make_nuclei_read_the_same_blocks_twice():
    [case] = read_cases().chosen(["D27P3"])
    runs = (run_trial(trial_of(case, [("machine.scale", it)])) for it in ("1/500", "1/2000"))
    larger, smaller = (run["buffer_efficiency"] for run in runs)
    assert smaller == pytest.approx(larger, rel=0.05)


def test_faster_log_writes_gather_fewer_commits_and_slow_a_large_cluster():
    cases = read_cases().chosen(["D15P1", "D20P1"])
    on, off = (run_trial(trial_of(case, [("machine.scale", "1/800")])) for case in cases)
    assert on["log_writes"] > 4 * off["log_writes"]
    assert on["etr"] < off["etr"]
