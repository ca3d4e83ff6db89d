"""Interactive and batch work: the knee, priorities, and the operator's hold on a job."""

import pytest
from model_driver import change, measured, over, running, stretch

from nucmon.errors import InputError

AS400 = "machine=as400 machine.cpw=240 machine.interactive_cpw=70 machine.knee=7xx QDYNPTYADJ=0"
PAST_KNEE = f"{AS400} workload.interactive_pct=32.1"


def jobs(source, kind):
    return [job for job in source.view().inspect("jobs", 1000) if job["class"] == kind]


@pytest.mark.parametrize(
    ("line", "knee", "maximum", "demand"),
    [
        ("", 29.17, 34.03, 20),
        ("", 29.17, 34.03, 32.1),
        ("machine.knee=custom machine.cps=2", 25, 29.17, 27),
        (
            "machine.knee=server machine.cps=4 machine.cpw=400 machine.interactive_cpw=120",
            10,
            30,
            22,
        ),
        ("machine.cpw=100 machine.interactive_cpw=60", 60, 70, 62),
    ],
)
def test_the_shares_follow_the_published_formula(line, knee, maximum, demand):
    found = measured(f"{AS400} {line} workload.interactive_pct={demand}", 120, settle_s=40)
    effective = max(knee + (demand - knee) / (maximum - knee) * (100 - knee), demand)
    expected = {
        "knee_pct": knee,
        "interactive_pct": demand,
        "cfint_pct": effective - demand,
        "batch_pct": 100 - effective,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("processors", [1, 4])
def test_batch_work_gets_its_share_of_a_large_machine_while_a_flush_fills_the_arms(processors):
    ratings = f"machine.cps={processors} machine.cpw=1600 machine.interactive_cpw=560"
    found = measured(f"{AS400} {ratings} workload.interactive_pct=38", 45, settle_s=105)
    assert found["flushes"] > 0
    assert found["batch_pct"] == pytest.approx(31.6, abs=1)


def test_past_the_knee_cfint_leads_the_tasks_until_the_rating_is_raised():
    with running(f"{PAST_KNEE} machine.cps=2") as source:
        interval = stretch(source, 10, settle_s=15)
        cfint = [row for row in interval.rows("tasks") if row["kind"] == "cfint"]
        assert [row["name"] for row in cfint] == ["CFINT01", "CFINT02"]
        assert sum(row["cpu_us"] for row in cfint) > 0.3 * 2 * 10e6
        charged = over(source, 10)
        change(source, "machine.interactive_cpw=120")
        relieved = over(source, 10, settle_s=10)
    assert relieved["cfint_pct"] < 2
    assert relieved["batch_pct"] > charged["batch_pct"] + 30
    assert relieved["interactive_response_us"] < charged["interactive_response_us"]


def test_a_single_interactive_job_is_never_charged():
    line = f"{AS400} machine.interactive_cpw=24 workload.users=1 workload.interactive_pct=60"
    found = measured(line, 15, settle_s=5)
    assert found["knee_used_pct"] > 100
    assert found["cfint_pct"] < 1


def test_v4r5_makes_interactive_work_wait_and_batch_keeps_its_share():
    with running(f"{AS400} machine.knee=v4r5 workload.interactive_pct=20") as source:
        within = over(source, 15, settle_s=10)
        change(source, "workload.interactive_pct=50")
        beyond = over(source, 15, settle_s=15)
    assert beyond["interactive_pct"] == pytest.approx(29.2, abs=2)
    assert beyond["batch_pct"] == pytest.approx(70.8, abs=3)
    assert beyond["interactive_response_us"] > 3 * within["interactive_response_us"]


def test_priorities_step_down_past_the_knee_and_recover_below_it():
    def priorities(source):
        return {job["running_priority"] for job in jobs(source, "interactive")}

    with running(f"{PAST_KNEE} QDYNPTYADJ=1") as source:
        source.advance(1)
        source.operate("PRIORITY", f"{jobs(source, 'interactive')[0]['job']} 12")
        source.advance(40)
        exempt, dropped = sorted(priorities(source))
        assert exempt == 12
        assert 23 <= dropped <= 89
        assert "NUC060" in [event.id for event in source.events()]
        change(source, "workload.interactive_pct=5")
        source.advance(110)
        assert priorities(source) == {12, 20}


def test_dynamic_scheduling_protects_the_users_from_a_heavy_job():
    line = f"{AS400} machine.interactive_cpw=240 workload.users=120 workload.heavy_jobs=1"
    with running(f"{line} QDYNPTYSCD=0") as source:
        without = over(source, 20, settle_s=5)
        change(source, "QDYNPTYSCD=1")
        protected = over(source, 20, settle_s=5)
    assert protected["interactive_response_us"] < 0.7 * without["interactive_response_us"]


def test_a_better_priority_gets_a_batch_job_more_of_the_processor():
    with running(f"{AS400} QDYNPTYSCD=0") as source:
        source.advance(1)
        name = jobs(source, "batch")[-1]["name"]
        assert "it had 50" in source.operate("PRIORITY", f"{name.lower()} 30")[0]
        rows = stretch(source, 10).rows("jobs")
    favoured, *others = sorted(
        (r for r in rows if r["class"] == "batch"), key=lambda r: -r["cpu_us"]
    )
    assert (favoured["name"], favoured["priority"]) == (name, 30)
    assert all(favoured["cpu_us"] > 1.5 * other["cpu_us"] for other in others)


def test_a_held_job_does_nothing_until_it_is_released():
    with running(f"{AS400} workload.batch_jobs=1") as source:
        source.advance(1)
        [job] = jobs(source, "batch")
        source.operate("HOLD", job["name"])
        assert over(source, 3, settle_s=2)["batch_pct"] == 0
        assert f"held: {job['job']}" in source.operate("DJOBS", "")[-1]
        source.operate("RELEASE", str(job["job"]))
        assert over(source, 3)["batch_pct"] > 10


@pytest.mark.parametrize(
    ("workload", "name", "argument", "refusal"),
    [
        ("mixed", "HOLD", "99999", "there is no job 99999"),
        ("mixed", "PRIORITY", "1 100", "a priority from 0 to 99"),
        ("mixed", "PRIORITY", "1", "give a job and a priority"),
        ("update", "HOLD", "1", "only workload=mixed has jobs"),
    ],
)
def test_a_command_for_no_job_is_refused(workload, name, argument, refusal):
    with running(f"{AS400} workload={workload}") as source:
        source.advance(0.1)
        with pytest.raises(InputError, match=refusal):
            source.operate(name, argument)
