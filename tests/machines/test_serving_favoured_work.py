"""A dedicated server: favoured work, the charge for other work, and what the diagnosis says."""

import pytest
from model_driver import change, measured, over, planned, running

from nucmon.errors import InputError

DEDICATED = "machine=as400-dedicated"


def demands(favoured, other):
    """The profile's interactive users ask for 1% of the processors."""
    return f"{DEDICATED} workload.favoured_pct={favoured} workload.batch_pct={other - 1}"


@pytest.mark.parametrize(
    ("favoured", "other", "cfint"),
    [(45, 14, 0), (20, 6, 0), (20, 10, 26), (0, 6, 34), (20, 15, 65), (60, 16, 9)],
)
def test_cfint_grows_in_a_line_from_a_third_of_favoured_work_to_the_rating(favoured, other, cfint):
    found = measured(demands(favoured, other), 15, settle_s=40)
    expected = {"favoured_pct": favoured, "other_pct": other, "cfint_pct": cfint}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=2)
    assert found["favoured_ratio"] == pytest.approx(favoured / other, rel=0.05)


def test_other_work_is_capped_and_favoured_work_takes_the_processors_back():
    with running(f"{DEDICATED} workload.favoured_pct=20 workload.batch_pct=") as source:
        capped = over(source, 10, settle_s=8)
        change(source, "workload.favoured_pct=88")
        taken_back = over(source, 10, settle_s=15)
    assert capped["cpu_busy_pct"] > 99
    assert capped["other_rating_used_pct"] == pytest.approx(100, abs=4)
    assert taken_back["favoured_pct"] == pytest.approx(88, abs=2)
    assert taken_back["other_pct"] < capped["other_pct"] - 3
    assert taken_back["cfint_pct"] < 1 < 60 < capped["cfint_pct"]


def test_any_governed_machine_becomes_dedicated_and_back_while_it_runs():
    with running("machine=as400 workload.interactive_pct=5 workload.favoured_pct=20") as source:
        before = over(source, 20, settle_s=5)
        change(source, "machine.other_cpw=72")
        dedicated = over(source, 60, settle_s=20)
        change(source, "machine.other_cpw=")
        after = over(source, 20, settle_s=10)
    assert dedicated["other_pct"] == pytest.approx(30, abs=2)
    for found in (before, after):
        assert (found["cfint_pct"], found["favoured_ratio"]) == (0, None)
        assert found["batch_pct"] == pytest.approx(75, abs=2)


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        (f"{DEDICATED} machine.other_cpw=801", "is above machine.cpw=800, of which it is a part"),
        (f"{DEDICATED} machine.other_cpw=19", "is above machine.other_cpw=19"),
        ("machine=z900 machine.other_cpw=30", "z900 has no interactive rating"),
    ],
)
def test_a_rating_that_cannot_be_is_refused(line, refusal):
    with pytest.raises(InputError, match=refusal):
        planned(line)


@pytest.mark.parametrize(
    ("line", "note"),
    [
        (f"{DEDICATED} workload.favoured_pct=30 workload.batch_pct=8", "Other work is near its"),
        ("machine=as400 workload.interactive_pct=25", "Interactive work is near the knee"),
    ],
)
def test_the_verdict_warns_of_a_charge_that_is_near(nucmon, line, note):
    options = [part for setting in line.split() for part in ("--set", setting)]
    said = nucmon("run", *options, "--duration", "40s").out
    assert f"Verdict: Nothing is wrong. Note: {note}" in " ".join(said.split())
