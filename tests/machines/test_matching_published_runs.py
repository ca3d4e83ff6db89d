"""Published runs with different bottlenecks, at a scale that takes about a second each.

So small a scale adds errors of its own, so the limits are wider than those of `nucmon validate`.
"""

import pytest

from nucmon.experiments.trials.trial import run_trial
from nucmon.experiments.validation.cases import read_cases
from nucmon.experiments.validation.running import trial_of


@pytest.mark.parametrize(
    ("name", "bottleneck"),
    [
        ("D15P9", "nucleus_busy_pct"),
        ("D13X3", "wait_read_pct"),
        ("D19X6", "channel_busy_pct"),
        ("D26P2", "wait_page_pct"),
    ],
)
def test_the_model_is_near_the_run_and_has_its_bottleneck(name, bottleneck):
    [case] = read_cases().chosen([name])
    modelled = run_trial(trial_of(case, [("machine.scale", "1/1000")]))
    for figure in ("etr", "itr"):
        assert modelled[figure] == pytest.approx(case.measured[figure], rel=0.2), figure
    assert bool(modelled["structure_full"]) == bool(case.measured.get("structure_full"))
    assert modelled[bottleneck] > 60
