"""The console screen, after DSPDOMCSL: the run's messages and the operator's commands."""

from collections.abc import Sequence

from nucmon.ui.model.frame import Frame
from nucmon.ui.model.journal import MESSAGES
from nucmon.ui.panels.log import Log
from nucmon.ui.panels.panel import Layout
from nucmon.ui.screens.screen import Screen
from nucmon.ui.shell import Shell


class Console(Screen):
    name = "Console"
    help = f"The last {MESSAGES:,} messages, with their time, id and severity. Repeats are folded."
    commands = ("DSPDOMCSL", "WRKDOMCSL")
    keys = ("find", "find_next", "filter", "top", "bottom")

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._logs = (
            Log("Messages", lambda _: True),
            Log("Warnings and errors", lambda event: event.level != "info"),
            Log("Commands and changes", lambda event: event.kind in ("command", "change", "mark")),
            Log("Messages, unfolded", lambda _: True, folds=False),
        )

    @property
    def log(self) -> Log:
        return self._logs[self.view % len(self._logs)]

    def views(self, frame: Frame) -> Sequence[Layout]:
        return self._logs

    def show_answer(self) -> bool:
        self.view = 0
        self.do_bottom()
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
            self.shell.say(f"No message holds {text!r}.", "warning")

    def do_find_next(self) -> None:
        if self.log.sought:
            self.find(self.log.sought)
        else:
            self.shell.suggest("FIND ")

    def do_cancel(self) -> None:
        self.set_filter("")
        self.log.sought = ""

    def do_page_up(self) -> None:
        self.scroll(-self.log.page_rows)

    def do_page_down(self) -> None:
        self.scroll(self.log.page_rows)

    def do_top(self) -> None:
        self.scroll(-MESSAGES)

    def do_bottom(self) -> None:
        self.log.anchor = None
