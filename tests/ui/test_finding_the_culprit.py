"""One user holds a record while twelve wait. An operator finds it, stops it, and asks later."""

import threading
from contextlib import closing, suppress
from dataclasses import replace

from console_driver import SMALL, operating, paused_at

import nucmon
from nucmon.diagnosis.rule import Culprit
from nucmon.live.attach.client import RemoteLink
from nucmon.live.attach.registry import live_runs
from nucmon.live.runs import open_run
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD
from nucmon.recording.recorder import Recorder
from nucmon.ui.launch import live_console, replay_console
from nucmon.ui.windows.opening import open_culprit

CULPRIT = "[b]month-end"


def teller(db, number, isn):
    with db.user(name=f"teller-{number}", program="transfer") as user:
        user.read("accounts", isn, hold=True)
        user.commit()


async def test_the_culprit_is_stopped_from_the_screen_and_named_in_the_replay(tmp_path):
    path = tmp_path / "stall.duckdb"
    with nucmon.Database.open(tmp_path / "db", create=True, record=path, interval_s=0.2) as db:
        db.define_file("accounts", {"id": int})
        with suppress(nucmon.ResponseError), db.user(name=CULPRIT, program="closing") as holder:
            isn = holder.insert("accounts", {"id": 1})
            holder.commit()
            holder.read("accounts", isn, hold=True)
            tellers = [threading.Thread(target=teller, args=(db, n, isn)) for n in range(12)]
            for each in tellers:
                each.start()
            with RemoteLink(live_runs()[0]) as link:
                link.follow()
                await stop_the_culprit(link)
            for each in tellers:
                each.join(10)
                assert not each.is_alive()
    with open_run(str(path)) as recording:
        async with operating(paused_at(replay_console(recording), 1e6), SMALL) as operator:
            await operator.press("#", "%")
            await operator.until(lambda: "teller-" in operator.body and CULPRIT in operator.body)
            row = operator.line_with("► ").split()
            assert CULPRIT in row
            assert row[row.index("accounts") :][:3] == ["accounts", str(isn), "12"]
            await operator.press("f11", "enter")
            assert "Program transfer" in operator.body
            await operator.press("down", "enter")
            assert ": teller-" in operator.line_with("╭─ User ")
            assert "Stop the user" not in operator.body
            await operator.press("escape")
            assert "Program transfer" in operator.body
            await operator.press("escape", "tab", "enter")
            assert "L4: " in operator.line_with("Commands  ")


async def stop_the_culprit(link):
    async with operating(live_console(link), SMALL) as operator:
        await operator.until(lambda: f"Culprit: {CULPRIT}. Try STOPU=" in operator.verdict)
        assert operator.screen.splitlines()[4].endswith("8Log 9Advice 0Overhead #Top")
        for screen in "169#":
            await operator.press(screen, "enter")
            assert f"{CULPRIT} (closing)" in operator.line_with("╭─ User ")
            assert "of accounts (12 waiting)" in operator.line_with("Holds  ")
            await operator.press("escape")
        await operator.press("enter", "down", "enter")
        assert f"held by {CULPRIT}" in operator.line_with("Waits for")
        await operator.press("escape", "1")
        assert f"│ {CULPRIT} (closing)" in operator.body
        await operator.press("n")
        assert operator.message.endswith("was not carried out.")
        await operator.press("enter", "1", "y")
        await operator.sees("is stopped, and its open transaction backed out")
        await operator.until(lambda: "stalled" not in operator.verdict)


async def test_any_range_can_be_ranked(incident, tmp_path):
    run = replace(incident.run, description=replace(incident.run.description, tables=STANDARD))
    with closing(Recorder(tmp_path / "long.duckdb", run)) as recorder:
        for t in range(61):
            user = {"user": 1, "name": "early" if t <= 50 else "late", "commands": 1000}
            recorder.add(Sample(float(t), {"top_users": [{**user, "active_us": 9}] * (t > 0)}))
        async with operating(paused_at(replay_console(recorder), 60), SMALL) as operator:
            await operator.enter("TOP")
            assert "early" not in operator.body
            for line, early, late in (("10s to 55s", "40,000", "5,000"), ("-7s", "2,000", "5,000")):
                await operator.enter(f"RANGE {line}")
                await operator.sees(f" {early} ")
                assert early in operator.line_with("early") and late in operator.line_with("late")
            for line, answer in (
                ("", "RANGE FROM"),
                ("9s 3s", "must end"),
                ("x", "not a duration"),
            ):
                await operator.enter(f"RANGE {line}")
                assert answer in operator.screen
                await operator.press("escape")


async def test_a_thread_leads_to_its_user(incident):
    async with operating(paused_at(replay_console(incident), 12), SMALL) as operator:
        await operator.press("2", "(", "enter")
        number = operator.line_with("· user ").split()[-2]
        await operator.press("down", "enter")
        assert f"╭─ User {number} ─" in operator.body


async def test_a_culprit_with_a_pid_opens_as_its_row():
    with open_run("postgres-checkpoints") as run:
        async with operating(paused_at(replay_console(run), 20), SMALL) as operator:
            frame = operator.cursor.frame
            finding, pid = frame.diagnosis.top, frame.latest.rows("backends")[0]["pid"]
            advice = replace(finding.advice, culprit=Culprit("pgbench", pid))
            assert open_culprit(operator.app.controller, replace(finding, advice=advice))
            await operator.press("down")
            assert f"╭─ Backends: {pid} " in operator.body
