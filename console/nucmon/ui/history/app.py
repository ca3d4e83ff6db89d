"""The Textual application of a history. It gives way to the console while a day is replayed."""

from collections.abc import Callable
from pathlib import Path

from textual import events
from textual.app import App, ComposeResult

from nucmon.errors import RunError
from nucmon.history.reading import Overview
from nucmon.live.configuration import load_config
from nucmon.recording.timeline import Timeline
from nucmon.ui.draw.canvas import Canvas
from nucmon.ui.history.browser import Browser
from nucmon.ui.keys import Action
from nucmon.ui.launch import preferences, replay_console, show_app

_TICK_S = 0.2
_WHEEL_LINES = 3


class HistoryApp(App[None], inherit_bindings=False):
    TITLE = "nucmon history"
    CSS = "Screen { overflow: hidden; } Canvas { height: 1fr; }"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, browser: Browser, should_leave: Callable[[], bool] = lambda: False) -> None:
        super().__init__(ansi_color=True)
        self.browser = browser
        self.canvas = Canvas(browser.screen, browser.painter)
        self._should_leave = should_leave

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self.set_interval(_TICK_S, self._leave_if_told)

    def on_key(self, event: events.Key) -> None:
        printed = event.character if event.is_printable and event.key != "space" else None
        self.browser.press(printed or event.key)
        self._follow()

    def on_click(self, event: events.Click) -> None:
        if click := self.canvas.click_at(event.screen_x, event.screen_y):
            click()
            self._follow()

    def on_mouse_scroll_up(self) -> None:
        self.browser.scroll(-_WHEEL_LINES)
        self._follow()

    def on_mouse_scroll_down(self) -> None:
        self.browser.scroll(_WHEEL_LINES)
        self._follow()

    def _leave_if_told(self) -> None:
        if self._should_leave():
            self.exit()

    def _follow(self) -> None:
        if self.browser.leaving or self.browser.replay:
            self.exit()
        else:
            self.canvas.redraw()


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
        app = HistoryApp(browser, should_leave)
        app.run()
        if app.return_code:
            raise RunError("the screen failed with the internal error above")
        timeline, browser.replay = browser.replay, None
        if timeline is None:
            return
        show_day(timeline, should_leave)


def show_day(timeline: Timeline, should_leave: Callable[[], bool]) -> None:
    """Opens the console at the day's end, as its intervals are too long to wait for."""
    console = replay_console(timeline)
    console.controller.cursor.to_end()
    show_app(console, should_leave)
