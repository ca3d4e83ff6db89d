"""The Textual application of a history. It gives way to the console while a day is replayed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nucmon.history.reading import Overview
from nucmon.live.configuration import load_config
from nucmon.recording.timeline import Timeline
from nucmon.ui.draw.canvas import Canvas
from nucmon.ui.history.browser import Browser
from nucmon.ui.keys import Action
from nucmon.ui.launch import preferences, replay_console, show_app
from nucmon.ui.terminal.app import TerminalApp


class HistoryApp(TerminalApp[None]):
    TITLE = "nucmon history"

    def __init__(self, browser: Browser) -> None:
        self.canvas = Canvas(browser.screen, browser.painter)
        super().__init__(self.canvas)
        self.browser = browser

    def press(self, key: str) -> None:
        self.browser.press(key)

    def scroll(self, lines: int) -> None:
        self.browser.scroll(lines)

    def redraw(self, only: Sequence[Canvas] = ()) -> None:
        if self.browser.leaving or self.browser.replay:
            self.exit()
        else:
            super().redraw(only)


def history_browser(path: Path, overview: Overview) -> Browser:
    return Browser(path, overview, *preferences(load_config()))


def show_history(
    path: Path, overview: Overview, *, opened: bool, should_leave: Callable[[], bool]
) -> None:
    """Shows the databases until the user leaves. With `opened`, it begins inside the first."""
    browser = history_browser(path, overview)
    if opened:
        browser.act(Action.OPEN)
    while not (browser.leaving or should_leave()):
        HistoryApp(browser).show(should_leave)
        timeline, browser.replay = browser.replay, None
        if timeline is None:
            return
        show_day(timeline, should_leave)


def show_day(timeline: Timeline, should_leave: Callable[[], bool]) -> None:
    """Opens the console at the day's end, as its intervals are too long to wait for."""
    console = replay_console(timeline)
    console.controller.cursor.to_end()
    show_app(console, should_leave)
