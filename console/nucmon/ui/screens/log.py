"""The Log screen, modelled on DSPDOMCSL. It shows the run's messages and commands."""

from collections.abc import Sequence
from functools import partial

from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.journal import MESSAGES
from nucmon.ui.panels.log import LogPanel
from nucmon.ui.panels.panel import Layout
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell


class LogScreen(Screen):
    name = "Log"
    help = f"The last {MESSAGES:,} messages, with their time, id and severity. Repeats are folded."
    commands = ("CONSOLE", "DSPDOMCSL", "WRKDOMCSL")
    keys = (Action.FIND, Action.FIND_NEXT, Action.FILTER, Action.TOP, Action.BOTTOM)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._logs = (
            LogPanel("Messages", lambda _: True),
            LogPanel("Warnings and errors", lambda event: event.level != "info"),
            LogPanel(
                "Commands and changes", lambda event: event.kind in ("command", "change", "mark")
            ),
            LogPanel("Messages, unfolded", lambda _: True, folds=False),
        )

    @property
    def log(self) -> LogPanel:
        return self._logs[self.view % len(self._logs)]

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._logs

    def show_answer(self) -> bool:
        self.view = 0
        self._follow()
        return self.shell.cursor.following and not self.log.filter

    def scroll(self, lines: int) -> None:
        self.log.scroll(lines)

    def set_filter(self, text: str) -> None:
        for log in self._logs:
            log.filter, log.anchor = text, None

    def find(self, text: str) -> None:
        frame, unfolded = self.shell.cursor.frame, self._logs[-1]
        if self.log.find(frame, text):
            return
        if unfolded.find(frame, text):
            self.view = self._logs.index(unfolded)
        else:
            self.shell.say(f"No message contains {text!r}.", "warning")

    def handlers(self) -> Handlers:
        return {
            **super().handlers(),
            Action.FIND_NEXT: self._find_next,
            Action.CANCEL: self._clear,
            Action.PAGE_UP: partial(self.scroll, -self.log.page_rows),
            Action.PAGE_DOWN: partial(self.scroll, self.log.page_rows),
            Action.TOP: partial(self.scroll, -MESSAGES),
            Action.BOTTOM: self._follow,
        }

    def _find_next(self) -> None:
        if self.log.sought:
            self.find(self.log.sought)
        else:
            self.shell.suggest("FIND ")

    def _clear(self) -> None:
        self.set_filter("")
        self.log.sought = ""

    def _follow(self) -> None:
        self.log.anchor = None
