"""The screens of `nucmon history`, with real keys."""

from datetime import datetime

import pytest
from made_up_reports import Session

from nucmon.history.places import sample_histories
from nucmon.history.reading import read_overview
from nucmon.ui.history.app import HistoryApp, history_browser
from nucmon.ui.launch import replay_console

SAMPLE = sample_histories()["generated-history"]


@pytest.fixture(autouse=True)
def _any_locale(monkeypatch):
    monkeypatch.setenv("NUCMON_ASCII", "0")


def app_on(path):
    return HistoryApp(history_browser(path, read_overview(path)))


@pytest.mark.parametrize("size", [(80, 24), (132, 43)])
async def test_a_database_opens_to_its_days_limits_week_and_changes(size):
    app = app_on(SAMPLE)
    async with app.run_test(size=size) as pilot:
        for keys, expected in (
            ((), "The hold queue is nearly full"),
            (("enter", "left"), "Thu 2026-04-23"),
            (("2", "down"), "DATA peaked at 76%"),
            (("tab",), "The busiest hour is Mon 10:00"),
            (("4",), "LBP from 128M to 256M"),
            (("f1",), "Explain this page"),
            (("escape", "escape", "/", "5", "5", "enter"), "Unlike other Wednesdays"),
        ):
            await pilot.press(*keys)
            assert expected in app.canvas.text
            assert "This history is generated" in app.canvas.text


async def test_enter_on_a_day_replays_it(site):
    app = app_on(site)
    async with app.run_test() as pilot:
        await pilot.press("enter", "down", "enter")
    console = replay_console(app.browser.replay)
    async with console.run_test(size=(132, 43)) as pilot:
        await pilot.pause()
        assert "db12-2024-05-29" in console.canvases[0].text
        assert "The hold queue is nearly full" in console.canvases[0].text


async def test_a_cluster_asks_which_nucleus(nucmon, tmp_path):
    for nucleus, etr in ((101, 300), (102, 800)):
        (tmp_path / "log").write_text(Session(datetime(2024, 5, 1), etr=etr).listing())
        nucmon("import", "log", "--history", "h.duckdb", "--dbid", 1, "--nucid", nucleus)
    app = app_on(tmp_path / "h.duckdb")
    async with app.run_test() as pilot:
        await pilot.press("enter", "enter")
        assert "Choose the nucleus" in app.canvas.text
        await pilot.press("down", "enter")
    assert app.browser.replay.run.settings["NUCID"] == 101


def test_every_page_can_be_drawn_at_any_size(site):
    browser = history_browser(site, read_overview(site))
    for key in ("down", "enter", "2", "3", "4", "f1"):
        browser.press(key)
        for width, height in ((1, 1), (20, 5), (40, 12), (300, 100)):
            assert browser.screen(width, height)
