"""Connects Textual to the terminal.

Textual's own driver draws on standard error, and uses a thread each for reading and writing. When
the terminal goes away, the reader spins, and the writer dies and leaves the application blocked.
This driver does both on the event loop, and closes the application when either fails.
"""

import asyncio
import codecs
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from nucmon.ui.terminal.output import abandon_terminal, send

if TYPE_CHECKING:
    from nucmon.ui.terminal.app import TerminalApp

_READ_BYTES = 4096
_SLACK_S = 0.005  # the event loop may call a little early


class TerminalDriver(LinuxDriver):
    def __init__(self, app: "TerminalApp[Any]", **options: Any) -> None:
        super().__init__(app, **options)
        self._file = sys.__stdout__
        self._should_leave = app.should_leave
        self._decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
        self._parser = XTermParser()
        self._escape_timer: asyncio.TimerHandle | None = None

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._loop.add_reader(self.fileno, self._read)

    def resume_application_mode(self) -> None:
        """Called on SIGCONT. The screen is then blank, and after SIGSTOP still in raw mode."""
        users_modes = self.attrs_before
        super().resume_application_mode()
        self.attrs_before = users_modes
        self._loop.call_soon_threadsafe(self._app.refresh)

    def run_input_thread(self) -> None:
        """The event loop reads the keys, so Textual's thread ends at once."""

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def write(self, data: str) -> None:
        try:
            send(data.encode(errors="replace"), self._should_leave)
        except OSError:
            self._leave()

    def _read(self) -> None:
        try:
            typed = os.read(self.fileno, _READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            typed = b""
        if not typed:
            self._leave()
        elif text := self._decoder.decode(typed):
            self._deliver(self._parser.feed(text))
            # Esc also begins other keys, so it counts as itself only if nothing follows soon.
            if self._escape_timer:
                self._escape_timer.cancel()
            self._escape_timer = self._loop.call_later(
                ESCAPE_DELAY + _SLACK_S, lambda: self._deliver(self._parser.tick())
            )

    def _deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.process_message(message)

    def _leave(self) -> None:
        self._loop.remove_reader(self.fileno)
        abandon_terminal()
        self._app.exit()
