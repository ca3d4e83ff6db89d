"""Settings have the effects that an operator expects, and changing them harms no data."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from engine_driver import (
    FLAT_OUT,
    bank,
    change,
    open_accounts,
    rows,
    running,
    total,
    until,
    verified,
    work,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from nucmon.errors import InputError
from nucmon.metrics.figures import figures


def test_a_larger_pool_raises_buffer_efficiency():
    efficiencies = []
    with running(f"{FLAT_OUT} CLUSTER=NO workload=read-only NT=4 LFIOP=0 LBP=200K") as source:
        for size in ("200K", "1M", "16M"):
            change(source, f"LBP={size}")
            work(source, 10_000)
            efficiencies.append(figures(work(source, 10_000))["buffer_efficiency"])
    small, medium, large = efficiencies
    assert small * 1.5 < medium < large / 1.5


def test_a_small_cache_runs_full_and_a_live_enlargement_ends_that():
    with running(f"{FLAT_OUT} workload=update-heavy CLUCACHESIZE=512K") as source:
        until(lambda: total(source, "structure_full") >= 20)
        assert total(source, "wait_full_us") > 0
        until(lambda: any("structure full" in event.text.lower() for event in source.events()))
        change(source, "CLUCACHESIZE=256M")
        work(source, 5000)
        assert work(source, 50_000).system["structure_full"] == 0


def test_lfiop_sets_how_often_the_pool_is_flushed():
    def flushes(lfiop):
        with running(f"{FLAT_OUT} workload=update-heavy LFIOP={lfiop}", commands=60_000) as source:
            until(source.finished)
            return {row["reason"]: row["flushes"] for row in rows(source, "flush_reasons")}

    assert flushes("100K")["LFIOP"] > flushes("12M").get("LFIOP", 0)


@pytest.mark.parametrize(
    "cluster",
    [
        {"CLUSTER": "LOCAL"},
        {"CLUSTER": "LOCAL", "CLUCACHEUNCHANGED": "YES", "CLUCACHESIZE": "256K"},
        {"CLUSTER": "SYSPLEX", "LBP": 80_000, "LFIOP": 80_000},
    ],
    ids=["local", "small cache", "small pools"],
)
def test_a_record_changed_through_one_nucleus_is_never_stale_through_another(tmp_path, cluster):
    with bank(tmp_path, nuclei=3, **cluster) as db:
        isns = open_accounts(db, 30)
        users = [db.user() for _ in range(3)]
        for turn in range(300):
            isn, writer = isns[turn * 7 % 30], users[turn % 3]
            writer.update("accounts", isn, {"balance": turn, "owner": f"{turn:200}"}, hold=True)
            writer.commit()
            for reader in users:
                assert reader.read("accounts", isn)["balance"] == turn
                assert reader.find("accounts", "owner", f"{turn:200}") == [isn]
        assert all(row["invalidations"] for row in db.sample().tables["nuclei"])


def test_no_commit_is_lost_while_settings_change_under_it(tmp_path):
    def deposit(db, isn):
        with db.user() as user:
            for _ in range(150):
                balance = user.read("accounts", isn, hold=True)["balance"]
                user.update("accounts", isn, {"balance": balance + 1})
                user.commit()

    steps = [{"nuclei": 4, "NT": 3}, {"LBP": "9M", "LP": 200}, {"nuclei": 1}, {"CLUSTER": "NO"}]
    steps += [{"LFIOP": 0}, {"CLUSTER": "SYSPLEX", "nuclei": 3, "CLUCACHESIZE": "256K"}]
    with bank(tmp_path) as db, ThreadPoolExecutor(4) as pool:
        isns = open_accounts(db, 2, balance=0)
        deposits = [pool.submit(deposit, db, isn) for isn in isns * 2]
        for number, step in enumerate(steps, start=1):
            until(
                lambda goal=number * 70: (
                    db.sample().tables["system"][0]["transactions"] >= goal
                    or any(each.done() for each in deposits)
                )
            )
            db.change(step)
        for each in deposits:
            each.result()
        with db.user() as user:
            assert [user.read("accounts", isn)["balance"] for isn in isns] == [300, 300]
    verified(tmp_path)


_VALUES = {
    "LBP": "80000 500K 16M",
    "LFIOP": "0 1 80000 8M",
    "FMXIO": "1 16",
    "ASYTVS": "YES NO",
    "NT": "3 9 250",
    "NC": "20 4096",
    "NU": "20 4096",
    "NH": "100 80000",
    "NISNHQ": "10 500",
    "LP": "200 4000",
    "NWORK1BUFFERS": "1 32",
    "NPLOGBUFFERS": "1 32",
    "NPLOG": "0 2 5",
    "PLOGSIZE": "16 1000",
    "CLUSTER": "NO,nuclei=1 LOCAL SYSPLEX",
    "nuclei": "1 2 5",
    "CLUCACHESIZE": "128K 1M 64M",
    "CLULOCKSIZE": "128K 16M",
    "CLUCACHEUNCHANGED": "YES NO",
    "DIRRATIO": "1 4 9",
    "READONLY": "YES NO",
    "workload": "update read-only update-heavy",
    "workload.users": "1 40 300",
    "workload.hot_pct": "0 90",
}
_CHANGES = [f"{name}={value}" for name, values in _VALUES.items() for value in values.split()]
_CHANGES += ["LBP=100K NUCLEUS=1", "NT=3 NUCLEUS=2", "LP=300 NUCLEUS=2"]


def effort(source):
    """Commands, with a refusal counting for many, because a user pauses after one."""
    return total(source, "commands") + 200 * sum(r["commands"] for r in rows(source, "responses"))


@settings(max_examples=6)
@given(st.lists(st.sampled_from(_CHANGES), min_size=8, max_size=16, unique=True))
def test_any_sequence_of_live_changes_leaves_the_data_right(lines):
    with tempfile.TemporaryDirectory() as folder:
        start = f"{FLAT_OUT} workload.warehouses=2 workload=update-heavy"
        with running(start, database=Path(folder)) as source:
            for line in lines:
                before = source.settings()
                try:
                    change(source, line)
                except InputError:
                    assert source.settings() == before
                goal = effort(source) + 1000
                until(lambda goal=goal: effort(source) >= goal)
        result = verified(folder)
        assert result["records"] > 0
        assert not result["recovery_pending"]
