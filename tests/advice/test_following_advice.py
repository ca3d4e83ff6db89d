"""A quick part of bench/advice.py: the diagnosis names each cause, and its advice cures it."""

from dataclasses import replace

import pytest
from closed_loop import play
from incidents import FULL, HEALTHY, ON_THE_MODELS, READS, REFUSED, STALL, Incident, rises

_SMALL = "workload.warehouses=4 workload.users=20 workload.think=20ms"
_ONE_RECORD = "workload=debit-credit workload.warehouses=1 workload.users=13 workload.think=20ms"
QUICK = {
    "structure full": Incident(
        f"{_SMALL} workload=update-heavy CLUCACHESIZE=128K", (FULL,), "", 0.5, 1, 0.25
    ),
    "small pool": Incident(
        f"{_SMALL} workload=read-only LBP=200K LFIOP=0 NT=4", (READS,), "", 1.5, 2, 0.5
    ),
    "small NU": Incident(f"{_SMALL} workload.users=60 NU=20", (REFUSED,), "", 0.5, 1.5, 0.25),
    "hung user": Incident(_ONE_RECORD, (replace(STALL, cured=rises(3)),), "HANG", 0.5, 2.5, 0.25),
    **{
        name: ON_THE_MODELS[name]
        for name in ("zec12, few threads", "zec12, paging", "as400, knee and small NU")
    },
}


@pytest.mark.parametrize("name", QUICK)
def test_the_first_finding_is_right_and_its_advice_cures(name):
    outcome = play(QUICK[name])
    assert outcome.right and outcome.cured, outcome


def test_a_healthy_run_raises_no_alarm():
    assert play(HEALTHY["as400 as built"]).alarms == []
