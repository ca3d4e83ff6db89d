"""An engineer goes back through a recording, or lays two runs side by side."""

import pytest
from console_driver import SMALL, operating, paused_at

from nucmon.errors import InputError
from nucmon.live.runs import open_run
from nucmon.ui.launch import live_console, replay_console

SCREEN_KEYS = "12345678#"


async def test_it_plays_to_the_end_at_the_chosen_speed(incident):
    async with operating(replay_console(incident)) as operator:
        await operator.press(*"-" * 5)
        assert "PLAY 0.25x" in operator.screen
        await operator.press(*"+" * 12)
        assert operator.cursor.speed == 100
        await operator.sees("PAUSED 100x")
        assert operator.cursor.frame.index == len(incident) - 1


@pytest.mark.parametrize(
    ("keys", "time"),
    [
        (["right", "right", "left"], "00:00:11"),
        (["^"], "00:00:00"),
        ([*"@4s", "enter"], "00:00:04"),
        ([*"goto 0:17", "enter"], "00:00:17"),
        ([*"goto -3s", "enter"], "00:00:07"),
        ([*"goto @06:51:45", "enter"], "00:00:08"),
        ([*"goto 6:51:45", "enter"], "00:00:08"),
        (["{"], "00:00:00"),
        (["$"], "00:00:22"),
    ],
)
async def test_keys_and_commands_move_through_time(incident, keys, time):
    async with operating(paused_at(replay_console(incident), 10), SMALL) as operator:
        await operator.press(*keys)
        assert operator.line_with("PAUSED").split()[1] == time


async def test_jumping_visits_every_change_alert_and_mark_both_ways(incident):
    async with operating(paused_at(replay_console(incident), 0)) as operator:
        visits = {"]": [], "[": []}
        for key, visited in visits.items():
            await operator.press(key)
            while "There is no" not in operator.message:
                visited.append((operator.cursor.frame.index, operator.message))
                await operator.press(key)
        told = " ".join(message for _, message in visits["]"])
        for mark in ("mark Before the incident", "CLUCACHESIZE=128K", "CLUCACHESIZE=64M", "alert"):
            assert mark in told
        assert [at for at, _ in visits["["]] == [at for at, _ in visits["]"]][-2::-1]


async def test_settings_alerts_and_messages_are_those_of_the_moment(incident):
    async with operating(paused_at(replay_console(incident), 12)) as operator:
        await operator.press("7")
        assert "128K *" in operator.line_with(" CLUCACHESIZE ")
        assert "▲ structure-full" in operator.verdict
        await operator.enter("GOTO 2")
        assert "*" not in operator.line_with(" CLUCACHESIZE ")
        assert "Nothing is wrong" in operator.verdict
        await operator.press("8")
        assert "CLUCACHESIZE changed" not in operator.body


async def test_before_and_after_knows_only_what_had_happened_by_then(incident):
    async with operating(paused_at(replay_console(incident), 7)) as operator:
        await operator.press("7")
        assert "It takes two intervals on each side" in operator.body
        await operator.press("$", "tab", "down")  # the earlier change, which the later cuts short
        assert "worse" in operator.line_with("│ ETR   ")
        assert "7s after" in operator.body
        await operator.enter("GOTO 11")
        assert "4s after" in operator.body


async def test_a_recording_takes_no_changes_and_bad_input_is_explained(incident):
    async with operating(paused_at(replay_console(incident), 12)) as operator:
        for line, answer in (
            ("NT=9", "This is a recording"),
            ("GOTO soon", "not a duration"),
            ("GOTO", "GOTO TIME"),
            ("GOTO 3h", "reaches only to 00:00:22"),
            ("SPEED nan", "0.25 to 100"),
            ("THEME pink", "dark, light, 5250"),
        ):
            await operator.enter(line)
            assert answer in operator.message


async def test_every_screen_shows_in_replay_what_it_showed_live(session):
    async with operating(live_console(session)) as operator:
        await operator.enter("NT=20")
        index = operator.cursor.frame.index + 4
        await operator.until(lambda: operator.cursor.frame.index >= index)
        await operator.press(" ", "left")
        t, live = operator.cursor.frame.t, await _all_screens(operator)
    session.close()
    with open_run(str(session.timeline.path)) as recording:
        async with operating(paused_at(replay_console(recording), t)) as operator:
            assert await _all_screens(operator) == live


async def _all_screens(operator):
    screens = []
    for key in SCREEN_KEYS:
        await operator.press(key)
        screens.append(operator.screen.splitlines()[:-4])
    return screens


async def test_a_second_run_is_overlaid_and_can_be_brought_to_the_front(incident, session):
    async with operating(live_console(session)) as operator:
        await operator.until(lambda: operator.cursor.frame.t > 1.5)
    async with operating(replay_console(incident, session.timeline)) as operator:
        assert "incident against test" in operator.screen
        assert operator.body.count("•") > 5
        await operator.press("7", *"/workload.users", "enter")
        assert " 40 " in operator.line_with("► workload.users")
        await operator.press("~")
        assert "test against incident" in operator.screen


async def test_a_run_that_cannot_be_read_for_the_first_screen_ends_with_its_message():
    with open_run("healthy") as closed:
        app = replay_console(closed)
    async with app.run_test() as pilot:
        await pilot.pause()
    assert isinstance(app.failure, InputError)
