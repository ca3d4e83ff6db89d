"""The log, the console's moments, advise, report and SQL tell the same story of a run."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_naming_the_cause import ENGINE, GIVEN, adviser, second

from nucmon.adabas.adarun import M
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.analysis.span import Span
from nucmon.diagnosis import verdict
from nucmon.diagnosis.alerts import Alerts
from nucmon.diagnosis.moments import Moments
from nucmon.diagnosis.verdict import diagnose, diagnose_case
from nucmon.live.runs import open_run
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.recording.recorder import Recorder
from nucmon.source import Change, Event

WELL = {"commands": 1000, "cpu_work_us": 50_000}
FULL = {**WELL, "structure_full": 50, "wait_full_us": 3_000_000}
READING = {**WELL, "logical_reads": 5000, "physical_reads": 2000, "wait_read_us": 3_000_000}
STALLED = {"commands": 0, "wait_hold_us": 12_000_000}
FAILED = None
HOG = {"user": 7, "name": "teller-7", "program": "BATCH", "file": "accounts", "isn": 42}


@pytest.fixture
def record(tmp_path):
    """Records a run from what each second adds. A tuple is a change at the start of the next."""
    with open_run("healthy") as healthy:
        values = Settings.starting_with(GIVEN).values
        run = replace(healthy.run, description=ENGINE, settings=values, own_alerts=())

    def play(*script):
        recorder = Recorder(tmp_path / "run.duckdb", run, overwrite=True)
        alerts, present = Alerts([], recorder, recorder.log), dict(values)
        counters = (*TIME_SHARES.values(), *FULL, *READING, "active_us")
        totals = dict.fromkeys(counters, 0)
        recorder.add(before := Sample(0, {"system": [dict(totals)]}))
        for step in script:
            if isinstance(step, tuple):
                t, (name, new) = before.t + 0.02, step
                recorder.record_change(Change(t, "console", name, present[name], new))
                recorder.log(Event(t, "OPR001", "info", f"console: {name}={new}", "command"))
                present[name] = new
                continue
            for name, amount in (step or {}).items():
                totals[name] += amount
                totals["active_us"] += amount * (name in TIME_SHARES.values())
            tables = {"system": [{**totals, "users": 13} if step else {}]}
            if step is STALLED:
                tables["blockers"] = [{**HOG, "waiting": 12, "transaction_ms": 35_000}]
            recorder.add(after := Sample(before.t + 1, tables))
            alerts(Interval(ENGINE.tables, before, after))
            before = after
        recorder.close()
        return recorder

    return play


def whole(timeline):
    return diagnose(Span.between(timeline, None, None))


def test_a_stall_is_named_everywhere_with_its_culprit(record, nucmon):
    run = record(*[WELL] * 3, *[STALLED] * 5)
    [alert] = [event for event in run.events() if event.kind == "alert"]
    assert (alert.t, alert.id) == (4, "stall")
    assert Moments(run).at(8).sentence == (
        "Work has stalled. teller-7 (user 7, BATCH) has held ISN 42 of accounts for 35s, and 12 "
        "users wait behind it. Try STOPU=7. It costs 100% of the commands' time."
    )
    advised, reported = (nucmon(each, run.path, "--json").json for each in ("advise", "report"))
    assert advised["verdict"] == reported["verdict"]
    expected = {"problem": "stall", "since_s": 3, "culprit": "teller-7", "after": None}
    assert advised["verdict"].items() >= expected.items()
    rows = nucmon("sql", run.path, "SELECT problem FROM intervals ORDER BY at", "--json").json
    assert [row["problem"] for row in rows] == ["none"] * 3 + ["stall"] * 5
    nucmon("report", run.path, "--html", "page.html")
    assert "teller-7 (user 7, BATCH) has held" in Path("page.html").read_text()
    assert nucmon("advise", run.path, "--to", "3s", "--json").json["verdict"]["problem"] == "none"


def test_a_problem_after_a_change_is_cured_by_undo_and_has_one_cost(record):
    run = record(WELL, WELL, ("CLUCACHESIZE", M), *[FULL] * 5, ("CLUCACHESIZE", 4 * M), WELL, WELL)
    moments = Moments(run)
    now, afterwards = moments.at(7).top, whole(run).top
    assert (now.after, now.cures) == ("CLUCACHESIZE=1M", ["UNDO", "CLUCACHESIZE=4M"])
    assert now.cost_pct == afterwards.cost_pct == pytest.approx(100 * 3 / 3.05)
    assert (afterwards.lasting, afterwards.cures) == (False, ["CLUCACHESIZE=4M"])
    assert moments.at(8).problem == "none"


def test_undo_is_not_offered_for_a_change_that_cured_something_or_was_followed_by_another(record):
    cured = record(*[FULL] * 3, ("CLUCACHESIZE", 64 * M), *[READING] * 5)
    assert Moments(cured).at(8).top.cures == ["LBP=32M"]
    buried = record(WELL, ("CLUCACHESIZE", M), FULL, FULL, ("TT", 100), FULL, FULL)
    assert Moments(buried).at(5).top.cures == ["CLUCACHESIZE=4M"]


def test_a_hiccup_is_no_finding_but_a_short_run_that_is_all_trouble_has_one(record):
    assert whole(record(*[WELL] * 5, READING, *[WELL] * 5)).problem == "none"
    assert whole(record(READING, READING)).problem == "disk-reads"
    suspected = Moments(record(*[WELL] * 5, READING)).at(6)
    assert "Nothing is wrong" not in suspected.sentence


def test_failed_samples_are_never_called_healthy(record, nucmon):
    assert whole(record(FAILED, FAILED, FAILED)).problem == "unknown"
    run = record(*[WELL] * 4, FAILED, FAILED)
    assert Moments(run).at(6).sentence == "Cannot tell: samples failed."
    told = nucmon("advise", run.path)
    assert "Cannot tell" in told.out and "Nothing is wrong" not in told.out
    rows = nucmon("sql", run.path, "SELECT problem FROM intervals", "--json").json
    assert [row["problem"] for row in rows] == ["none"] * 4 + ["unknown"] * 2
    assert whole(record(*[FULL] * 2, *[FAILED] * 9)).problem == "structure-full"


def test_a_long_run_is_judged_by_chosen_samples_and_keeps_its_short_incident(record, monkeypatch):
    monkeypatch.setattr(verdict, "_EXACT_SAMPLES", 16)
    run = record(*[WELL] * 53, *[STALLED] * 4, *[WELL] * 30)
    assert whole(run).problems() == [(53, 57, "stall")]
    assert Moments(run).at(56).top.since_s == 53


def test_a_users_own_alert_is_part_of_the_diagnosis(nucmon, small, user_home):
    config = user_home / "config" / "nucmon" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[alerts.slow]\ntext='Too slow'\nvalue='etr'\ntrigger=1e8\nreset=2e8\n")
    told = nucmon("run", *small, "--duration", "500ms", "--json").json["verdict"]
    assert (told["problem"], told["title"][:8]) == ("slow", "Too slow")


def test_a_finding_ends_with_its_cause(nucmon, small):
    steps = ["--at", "300ms CANCEL 2", "--at", "1s nuclei=1"]
    nucmon("run", *small, *steps, "--duration", "2s")
    top = nucmon("advise", "last", "--json").json["findings"][0]
    assert (top["problem"], top["lasting"]) == ("nucleus-down", False)


@settings(max_examples=60)
@given(
    st.fixed_dictionaries(
        {
            "LBP": st.integers(80_000, 64 * M),
            "LFIOP": st.integers(0, 64 * M),
            "NT": st.integers(3, 250),
            "NC": st.integers(20, 32_767),
            "NH": st.integers(20, 100_000),
            "NISNHQ": st.integers(1, 65_535),
            "TT": st.integers(1, 2000),
            "workload.users": st.integers(1, 100_000),
        }
    ),
    st.sampled_from(["read", "queued", "flush", "log"]),
    st.sets(st.sampled_from(["NC", "NH", "NISNHQ", "TT"])),
)
def test_advice_gives_one_value_for_a_setting_and_no_check_objects(given, wait, refusing):
    rows = [
        {"code": code, "subcode": 0, "parameter": name, "commands": 40}
        for code, name in enumerate(sorted(refusing))
    ]
    case = second(cpu=0.2, given=given, tables={"responses": rows}, **{"read": 3, wait: 90})
    values = {}
    for finding in diagnose_case(case, adviser()).findings:
        for name, value in finding.advice.set.items():
            assert values.setdefault(name, value) == value
    after = Settings(case.settings).changed(values)
    assert [each for each in after.findings(values) if each.name in values] == []
