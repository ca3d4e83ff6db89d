"""The closed loop in short. bench/advice.py has every problem, at full length."""

import pytest
from closed_loop import MODELLED, Problem, close_loop, falls, gone, rises

_SMALL = "workload.warehouses=4 workload.users=20 workload.think=20ms"
QUICK = {
    "structure full": Problem(
        f"{_SMALL} workload=update-heavy CLUCACHESIZE=128K",
        "structure-full",
        "structure_full",
        gone,
        0.3,
        0.5,
        least_etr=4000,
    ),
    "small pool": Problem(
        f"{_SMALL} workload=read-only LBP=200K LFIOP=0",
        "disk-reads",
        "buffer_efficiency",
        rises(2),
        0.8,
        0.4,
        least_etr=8000,
    ),
    "small NU": Problem(
        "workload.warehouses=2 workload.users=60 workload.think=50ms NU=20",
        "refusals",
        "refused",
        gone,
        0.3,
        1.1,
        least_etr=2000,
    ),
    "few threads": MODELLED["few threads, modelled"],
    "knee": Problem(
        "machine=as400 workload.interactive_pct=32", "knee", "cfint_pct", falls(10), 20, 30
    ),
    "paging": Problem(
        "machine=zec12 machine.scale=1/2000 nuclei=8 workload=read-only machine.storage=32G "
        "CLUCACHESIZE=64G machine.paging=disk",
        *("paging", "pages_per_s", gone, 200, 100),
    ),
}


@pytest.mark.parametrize("name", QUICK)
def test_applying_the_top_finding_removes_the_symptom(name):
    loop = close_loop(QUICK[name])
    assert loop.closed, loop
