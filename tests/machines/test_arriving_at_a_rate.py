"""`workload.rate` and `machine.speed`, checked against queueing theory on a model."""

import pytest
from model_driver import change, over, planned, running, stretch

READS = 20
LOOKUPS = f"""
version = 1
title = "One transaction that always takes the same time"
[layout]
asso_volumes = 1
data_volumes = 1
upper_index_levels = 1
[files.account]
records = 100
data_gb = 0.00001
index_gb = 0.000001
skew = 1.0
[transactions.lookup]
shares = {{ update = 100.0 }}
steps = [{{ do = "read", file = "account", places = [{READS}, {READS}] }}]
"""


@pytest.fixture
def one_user(tmp_path):
    """Settings for one server with a constant service time, which is an M/D/1 queue."""
    (tmp_path / "lookups.toml").write_text(LOOKUPS)
    return (
        f"machine=zec12 machine.scale=1 database={tmp_path / 'lookups.toml'} CLUSTER=NO LBP=8M "
        "LFIOP=1M workload=read-only workload.users=1"
    )


def capacity_per_s(source):
    return over(source, 0.1, settle_s=0.2)["etr"] / READS


@pytest.mark.parametrize("load", [0.5, 0.75])
def test_the_wait_to_start_is_that_of_pollaczek_and_khinchine(one_user, load):
    with running(one_user) as source:
        most_per_s = capacity_per_s(source)
        change(source, f"workload.rate={load * most_per_s:.1f}")
        system = stretch(source, 4, settle_s=0.1).system
    transactions, service_us = system["commands"] / READS, 1e6 / most_per_s
    assert transactions / 4 == pytest.approx(load * most_per_s, rel=0.03)
    wait_us = load * service_us / (2 * (1 - load))
    assert system["wait_queued_us"] / transactions == pytest.approx(wait_us, rel=0.15)
    assert system["response_us"] == pytest.approx(system["active_us"], rel=0.01)


def test_an_overload_shows_while_it_lasts_and_drains_afterwards(one_user):
    with running(one_user) as source:
        most_per_s = capacity_per_s(source)
        change(source, f"workload.rate={2 * most_per_s:.0f}")
        overloaded = over(source, 1)
        change(source, f"workload.rate={most_per_s / 2:.0f}")
        draining, drained = over(source, 1), over(source, 0.5, settle_s=1.3)
    # The backlog grows by the capacity each second, so its mean in the first second is half that.
    assert overloaded["active_commands"] == pytest.approx(most_per_s / 2, rel=0.06)
    assert overloaded["response_p99_us"] > 300_000
    assert overloaded["etr"] == pytest.approx(draining["etr"], rel=0.01)
    assert draining["etr"] == pytest.approx(most_per_s * READS, rel=0.01)
    assert drained["active_commands"] < 1
    assert overloaded["offered_per_s"] == pytest.approx(2 * most_per_s, rel=0.04)
    assert overloaded["backlog_transactions"] == pytest.approx(most_per_s, rel=0.08)
    assert overloaded["dropped_per_s"] == 0
    assert drained["backlog_transactions"] < 10


def test_a_scaled_model_reports_the_rate_at_full_size(one_user):
    with running(f"{one_user} machine.scale=1/2 workload.rate=2000") as source:
        interval = stretch(source, 4, settle_s=0.4)
    assert interval.system["offered_transactions"] == pytest.approx(8000, rel=0.05)
    backlog = next(row for row in interval.rows("programs") if row["program"] == "(backlog)")
    assert 0 < backlog["active_us"] == interval.system["backlog_us"]


def test_a_rate_of_0_brings_the_pauses_back(one_user):
    with running(f"{one_user} workload.think=2ms") as source:
        before = over(source, 2, settle_s=0.2)
        change(source, "workload.rate=100000")
        source.advance(source.now() + 0.1)
        change(source, "workload.rate=0")
        after = over(source, 2, settle_s=0.01)
    assert after["etr"] == pytest.approx(before["etr"], rel=0.12)
    assert after["active_commands"] < 1
    assert (before["offered_per_s"], after["offered_per_s"]) == (None, 0)


def test_the_rate_holds_however_many_users_and_nuclei_serve_it(one_user):
    cluster = one_user.replace("CLUSTER=NO", "CLUCACHESIZE=64M")
    with running(f"{cluster} workload.rate=2000") as source:
        for line in ("nuclei=3", "workload.users=500", "workload.users=4", "nuclei=1"):
            change(source, line)
            etr = over(source, 1, settle_s=0.2)["etr"]
            assert etr == pytest.approx(2000 * READS, rel=0.08), line


def test_twice_the_speed_halves_the_processor_time(one_user):
    with running(one_user) as source:
        before = over(source, 0.1, settle_s=0.2)
        change(source, "machine.speed=2")
        after = over(source, 0.1, settle_s=0.01)
    for name in ("etr", "itr"):
        assert after[name] == pytest.approx(2 * before[name], rel=0.02)


@pytest.mark.parametrize(
    ("line", "idle"),
    [
        ("workload.think=1", "workload.think"),
        ("workload=mixed workload.interactive_pct=30", "workload.interactive_pct"),
        ("workload.users=0", "workload.rate"),
    ],
)
def test_a_setting_that_does_nothing_beside_a_rate_gives_a_warning(line, idle):
    findings = planned(f"machine=zec12 workload.rate=100 {line}").findings
    assert [f.name for f in findings if "has no effect" in f.message] == [idle]
