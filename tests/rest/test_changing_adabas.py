"""Changes and STOPU, with and without --allow-changes."""

import pytest
from rest_server import Answer

from nucmon.cli.options import Plan
from nucmon.cli.start import started
from nucmon.errors import InputError, RunError
from nucmon.live.scenario.model import Scenario
from nucmon.ui.launch import live_console

SHORT = ("--duration=500ms", "--interval=100ms")


def changes(server):
    return [(each.method, each.query) for each in server.asked if each.method != "GET"]


@pytest.mark.parametrize("option", ["--at=0s TT=600", "--at=0s STOPU=1", "--set=TT=600"])
def test_nothing_is_changed_without_the_flag(server, nucmon, option):
    run = nucmon("run", "--source", server.source, *SHORT, option)
    assert run.status == 2
    assert "--allow-changes" in run.err
    assert changes(server) == []


@pytest.mark.parametrize("version", ["7.0", "7.1"])
def test_a_change_is_recorded_and_undone(bank, server, nucmon):
    steps = ("--at=100ms TT=600 BFIO_PARALLEL_LIMIT=20 LOGGING=CB,FB", "--at=300ms UNDO")
    assert nucmon("run", "--source", server.source, "--allow-changes", *SHORT, *steps).status == 0
    assert changes(server) == [
        ("PUT", {"type": "dynamic", "TT": "600", "BFIO": "20", "LOGGING": "CB,FB"}),
        ("PUT", {"type": "dynamic", "TT": "300", "BFIO": "50", "LOGGING": ""}),
    ]
    assert bank.db.settings()["TT"] == 300
    assert len(nucmon("sql", "last", "FROM changes", "--json").json) == 6


@pytest.mark.parametrize(
    ("line", "message"),
    [("TT=19", "it takes 20 to 2592000"), ("NT=9", "needs a restart"), ("TT=", "needs a value")],
)
def test_the_servers_own_limits_hold(server, nucmon, line, message):
    run = nucmon("run", "--source", server.source, "--allow-changes", *SHORT, f"--at=0s {line}")
    assert run.status == 2
    assert message in run.err
    assert changes(server) == []


def test_a_change_that_the_server_takes_in_part_is_put_back(bank, watch):
    with pytest.raises(InputError, match=r"nothing was changed.*WRITE_LIMIT=90 is not allowed"):
        watch(allow_changes=True).change({"TT": 600, "WRITE_LIMIT": 90})
    assert bank.db.settings()["TT"] == 300


def test_a_change_whose_answer_is_lost_is_not_called_refused(server, watch):
    source = watch(allow_changes=True)
    server.faults["parameter"] = lambda good: Answer(b"<html>") if "Status" in good.body else good
    with pytest.raises(RunError, match="TT may have changed"):
        source.change({"TT": 600})


def test_somebody_elses_change_is_noticed_before_ones_own(bank, watch):
    source = watch(allow_changes=True)
    bank.source.change({"TT": 400})
    assert source.change({"TT": 600}).values == {"TT": (400, 600)}
    source.events()
    assert [(c.name, c.old, c.new) for c in source.outside_changes()] == [("TT", 300, 400)]


def test_stopping_the_culprit_ends_the_stall(bank, watch, until):
    culprit, source = bank.stall(), watch(allow_changes=True)
    source.sample()
    assert "(batch07)" in source.operate("STOPU", f"{culprit:,}")[0]
    until(lambda: not bank.waiting())
    assert source.sample().tables["blockers"] == []


@pytest.mark.parametrize("argument", ["", "999", "1/../..", "1:shutdown", "-1", "1,2", "٣"])
def test_only_a_present_users_number_is_stopped(server, watch, argument):
    with pytest.raises(InputError):
        watch(allow_changes=True).operate("STOPU", argument)
    assert changes(server) == []


def test_a_number_that_passed_to_another_session_is_not_stopped(bank, server, watch):
    culprit, source = bank.stall(), watch(allow_changes=True)
    source.sample()
    other = {"UqId": culprit, "Uid": {"Id": 77, "Terminal": "payroll"}}
    server.faults["userqueue"] = lambda _: Answer({"UserQueue": {"UserQueueEntry": [other]}})
    with pytest.raises(InputError, match="another session"):
        source.operate("STOPU", str(culprit))
    assert changes(server) == []


async def test_a_console_asks_before_a_change(server, tmp_path):
    plan = Plan(Scenario(source=server.source), None, None, tmp_path / "run.duckdb", False, True)
    with started(plan) as run:
        app = live_console(run.session)
        async with app.run_test() as pilot:
            for answer, sent in ("n", []), ("y", [("PUT", {"type": "dynamic", "TT": "600"})]):
                app.controller.paste("TT=600")
                await pilot.press("enter", answer)
                await app.workers.wait_for_complete()
                assert changes(server) == sent
