"""Planning for growth from a recording, a listing or a history."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
MACHINE = "machine=zec12 database=orders-small DEVICE=3390 CLUSTER=NO machine.scale=1/8"
RATE = 300
MACHINE += f" LBP=512M LFIOP=2M NT=64 workload.users=200 machine.speed=0.06 workload.rate={RATE}"


@pytest.fixture
def record(nucmon):
    """Records a modelled nucleus whose processor is the limit, and returns its steady figures.

    A load that has grown arrives once the pool is warm, as it does at a site.
    """

    def run(name, rate, **settings):
        words = [*MACHINE.split(), *(f"{name}={value}" for name, value in settings.items())]
        options = [part for word in words for part in ("--set", word)]
        options += ["--at", f"60s workload.rate={rate}"] * (rate != RATE)
        nucmon("run", *options, "--duration", "240s", "--interval", "80s", "--record", name)
        return nucmon("report", name, "--from", "80s", "--json").json

    return run


def test_the_first_miss_and_its_cure_hold_when_the_planned_load_is_run(nucmon, record):
    def at(months, **changes):
        return record(f"{months}{len(changes)}", rate(months), **changes)

    def rate(months):
        return round(RATE * 4 ** (months / 12))

    at(0)
    options = ["--growth", "300%", "--data-growth", "0", "--years", "0.5", "--json"]
    plan = nucmon("plan", "00", *options).json
    month, step = plan["first_miss_months"], plan["steps"][0]
    assert plan["modelled"]
    assert 0 < plan["earliest_miss_months"] <= month == step["months"]
    assert at(month - 1)["nucleus_busy_pct"] < 82
    truth = at(month)["nucleus_busy_pct"]
    [period] = [each for each in plan["periods"] if not each["met"]]
    assert (period["months"], period["problem"]) == (month, "nucleus-saturated")
    assert period["load"] == pytest.approx(rate(month) / rate(0), rel=0.01)
    found = period["ranges"]["nucleus_busy_pct"]
    assert truth > 78
    assert found["low"] < truth < found["high"]
    assert step["set"].keys() == {"nuclei", "CLUSTER"}
    assert at(6, **step["set"])["nucleus_busy_pct"] < 80


def test_a_listing_gets_the_change_that_it_can_and_is_told_what_none_can_meet(nucmon):
    nucmon("import", EXAMPLES / "monday.txt", "--record", "monday.duckdb")
    ask = ["--deck", EXAMPLES / "nucleus.jcl", "--growth", "0%", "--years", "0.25"]
    said = nucmon("plan", "monday.duckdb", *ask, "--objective", "etr > 5000").out
    assert "modelled, not measured" in said
    assert "An objective is already missed today. The threads are too busy." in said
    assert "Now: NT=8 (was 6)" in said
    assert "no change that meets etr > 5000" in said
    assert "The disks are not checked" in said


def test_a_history_gives_its_own_growth_and_its_trials_can_go_to_a_cluster(nucmon):
    from distributed import LocalCluster

    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        ask = ["--dbid", "12", "--years", "0.1", "--scheduler", cluster.scheduler_address]
        plan = nucmon("plan", "generated-history", *ask, "--json").json
        assert cluster.scheduler.n_tasks >= 6
    today = plan["periods"][0]
    assert plan["growth_pct"] > 10
    assert today["etr"] == pytest.approx(4514, rel=0.05)
    assert (today["problem"], [*plan["steps"][0]["set"]]) == ("nearly-full", ["NH"])
    assert "The history is generated" in " ".join(plan["assumptions"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["healthy"], "--growth 25%"),
        (["healthy", "--growth", "0.25"], "a factor or a percentage"),
        (["healthy", "--growth", "fast"], "not a yearly growth"),
        (["healthy", "--growth", "900%"], "fewer --years"),
        (["healthy", "--growth", "9%", "--years", "nan"], "out of range"),
        (["healthy", "--growth", "9%", "--objective", "ert > 1"], "perhaps etr"),
        (["healthy", "--growth", "9%", "--objective", "etr[1s..] > 1"], "no time range"),
        (["healthy", "--growth", "9%", "--arms", "8"], "has its own disks"),
        (["healthy", "--growth", "9%", "--dbid", "8"], "is a recording"),
        (["postgres-checkpoints", "--growth", "9%"], "needs a run of nucmon's engine"),
        (["generated-history"], "--dbid"),
    ],
)
def test_a_plan_without_a_basis_is_refused(nucmon, arguments, words):
    refused = nucmon("plan", *arguments)
    assert (refused.status, words in refused.err) == (2, True), refused.err


def test_a_listing_without_a_count_of_commands_is_refused(nucmon):
    listing = Path(__file__).parents[1] / "importing" / "listings" / "session-new-layout.txt"
    nucmon("import", listing, "--record", "cut.duckdb")
    refused = nucmon("plan", "cut.duckdb", "--was", "LBP=64M", "--growth", "9%")
    assert (refused.status, "no load to start from" in refused.err) == (2, True), refused.err
