"""The closed loop in short. tests/benchmarks/advice.py has every problem, at full length."""

import pytest
from closed_loop import Problem, close_loop, gone, rises

_SMALL = "workload.warehouses=4 workload.users=20 workload.think=20ms"
QUICK = {
    "structure full": Problem(
        f"{_SMALL} workload=update-heavy CLUCACHESIZE=128K",
        "structure-full",
        "structure_full",
        gone,
        0.3,
        0.5,
    ),
    "small pool": Problem(
        f"{_SMALL} workload=read-only LBP=200K LFIOP=0",
        "disk-reads",
        "buffer_efficiency",
        rises(2),
        0.8,
        0.4,
    ),
    "small NU": Problem(
        "workload.warehouses=2 workload.users=60 workload.think=50ms NU=20",
        "refusals",
        "refused",
        gone,
        0.3,
        1.1,
    ),
}


@pytest.mark.parametrize("name", QUICK)
def test_applying_the_top_finding_removes_the_symptom(name):
    loop = close_loop(QUICK[name])
    assert loop.closed, loop
