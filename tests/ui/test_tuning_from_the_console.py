"""An operator changes settings and gives commands on a live engine."""

import threading
from pathlib import Path

from console_driver import SMALL, operating

from nucmon.adabas.decks.reader import read_deck
from nucmon.cli.options import Plan, scenario_from
from nucmon.cli.start import started
from nucmon.live.attach.client import RemoteLink
from nucmon.live.attach.registry import live_runs
from nucmon.ui.launch import live_console


async def test_a_typed_change_takes_effect_and_is_answered_with_both_values(session):
    async with operating(live_console(session), SMALL) as operator:
        await operator.enter("lfiop=2m")
        assert operator.message == "LFIOP changed from 8M to 2M"
        assert [change.new for change in session.timeline.changes()] == [2 << 20]
        await operator.sees("LFIOP=2M")  # on the chart's time axis
        await operator.press("ctrl+z")
        await operator.sees("LFIOP changed from 2M to 8M")


async def test_a_wrong_change_is_refused_with_the_nearest_name_or_the_range(session):
    async with operating(live_console(session)) as operator:
        await operator.enter("LFOIP=2M")
        assert "LFIOP" in operator.message
        await operator.enter("NT=9999")
        assert "250" in operator.message
        await operator.enter("WRKSYSAKT")
        assert "WRKSYSACT" in operator.message
        assert not session.timeline.changes()


async def test_a_structure_full_incident_is_named_and_then_cured(session):
    async with operating(live_console(session), SMALL) as operator:
        await operator.enter("workload=update-heavy workload.think=10ms CLUCACHESIZE=128K")
        await operator.until(lambda: "The shared cache is full" in operator.verdict)
        await operator.until(lambda: "The shared cache is full" in operator.body)
        await operator.enter("CLUCACHESIZE=64M workload.think=1s")
        await operator.until(lambda: "is full" not in operator.verdict)
        assert "The shared cache is full" not in operator.body


async def test_the_form_changes_one_nucleus_and_keeps_a_refused_value(session):
    async with operating(live_console(session)) as operator:
        await operator.until(lambda: operator.cursor.frame.index >= 3)
        await operator.press("7", "down", "enter")
        assert "Change NT" in operator.body
        await operator.press("tab", "tab")
        await operator.enter("999")
        assert "999" in operator.line_with("New value")
        await operator.press("backspace", "backspace")
        await operator.enter("")
        assert operator.message == "NT changed from 32 to 9 on nucleus 2"
        assert "Nucleus 2 has 9" in operator.body
        assert "32 +" in operator.line_with("► NT")
        await operator.sees("Verdict")


async def test_saved_settings_read_back_and_replace_a_file_only_when_told(session, tmp_path):
    deck = tmp_path / "tuned.adarun"
    async with operating(live_console(session)) as operator:
        await operator.enter("NT=12")
        await operator.enter(f"SAVE {deck}")
        assert read_deck(deck).values["NT"] == 12
        deck.write_text("mine")
        await operator.enter(f"SAVE {deck}")
        await operator.press("n")
        assert deck.read_text() == "mine"
        await operator.enter(f"SAVE {deck}")
        await operator.press("y")
        assert "NT=12" in deck.read_text()
        await operator.enter(f"SAVE {tmp_path}/absent/deck")
        assert "Cannot write" in operator.message


async def test_save_changes_only_the_new_values_in_the_users_own_deck(tmp_path):
    deck = Path(__file__).parents[1] / "settings" / "decks" / "nucleus.jcl"
    scenario = scenario_from(None, deck, ["workload.users=0", "workload.warehouses=1"], *[None] * 3)
    with started(Plan(scenario, "test", None, tmp_path / "live.duckdb", False)) as run:
        async with operating(live_console(run.session, deck)) as operator:
            await operator.enter("NT=12")
            await operator.enter(f"SAVE {tmp_path}/new.jcl")
    assert (tmp_path / "new.jcl").read_text() == deck.read_text().replace("NT=24", "NT=12")


async def test_a_destructive_command_asks_first(session):
    async with operating(live_console(session)) as operator:
        await operator.enter("cancel 2")
        assert "Y=Yes" in operator.body
        await operator.press("enter")
        assert operator.message == "CANCEL 2 was not carried out."
        assert not [event for event in session.timeline.events() if event.kind == "command"]
        await operator.enter("cancel 2")
        await operator.press("y", "5")
        await operator.until(lambda: "cancelled" in operator.body)
        await operator.until(lambda: "Try START 2" in operator.verdict)
        await operator.enter("ADAEND")
        await operator.click("Y=Yes")
        await operator.sees("ENDED")


async def test_a_long_answer_opens_a_window_except_on_the_console_screen(session):
    async with operating(live_console(session)) as operator:
        await operator.enter("DRES")
        assert "F12=Close" in operator.body
        await operator.enter("DSPDOMCSL")
        await operator.enter("DRES")
        assert "F12=Close" not in operator.body
        assert "===> console: DRES" in operator.body


async def test_the_command_line_completes_explains_and_remembers(session):
    async with operating(live_console(session)) as operator:
        await operator.press(*"clucaches", "tab")
        assert operator.command_line.startswith("CLUCACHESIZE=")
        assert operator.message.startswith("CLUCACHESIZE is 64M")
        await operator.press("escape", *"workload=u", "tab", "tab", "tab")
        assert operator.command_line == "workload=update-heavy"
        await operator.press("escape")
        await operator.enter("DNU")
        await operator.enter("MARK after 2 coffees")
        await operator.press("f9", "up")
        assert operator.command_line == "DNU"
        await operator.press("down")
        assert operator.command_line == "MARK after 2 coffees"


async def test_a_mark_does_not_wait_behind_a_change_for_a_busy_source(session, monkeypatch):
    execute, free = session.execute, threading.Event()

    def slowly(line):
        if "=" in line:
            free.wait(30)
        return execute(line)

    monkeypatch.setattr(session, "execute", slowly)
    async with operating(live_console(session)) as operator:
        await operator.press(*"NT=9", "enter", *"MARK meanwhile", "enter")
        await operator.until(lambda: any(e.kind == "mark" for e in session.timeline.events()))
        assert not session.timeline.changes()
        free.set()
        await operator.sees("NT changed from 32 to 9")


async def test_a_paused_console_stands_still_while_recording_goes_on(session):
    async with operating(live_console(session)) as operator:
        await operator.until(lambda: operator.cursor.frame.index >= 3)
        await operator.press("2", " ")
        paused, index = operator.body, operator.cursor.frame.index
        await operator.until(lambda: operator.cursor.track.last > index + 3)
        assert operator.body == paused
        await operator.press("left", "right")
        assert operator.body == paused
        await operator.press("f5")
        assert "LIVE" in operator.screen
        assert operator.cursor.frame.index > index + 3


async def test_a_read_only_console_changes_nothing(session):
    with RemoteLink(live_runs()[0], read_only=True) as link:
        link.follow()
        async with operating(live_console(link)) as operator:
            for line in ("NT=9", "HALT"):
                await operator.enter(line)
                assert "read-only" in operator.message
            await operator.enter("DNU")
            assert "user" in operator.screen.lower()
    assert not session.timeline.changes()
    assert not session.ended
