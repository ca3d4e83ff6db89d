"""The interface through which screens, windows and commands reach the controller."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from nucmon.live.link import Answer, Link
from nucmon.ui.keys import Keymap
from nucmon.ui.model.cursor import Cursor

if TYPE_CHECKING:
    from nucmon.ui.windows.window import Window

Answered = Callable[[Answer], None]


class Shell(Protocol):
    cursor: Cursor
    keymap: Keymap
    link: Link | None  # None in a replay
    deck: Path | None  # the file that the run started from, if this console knows it
    window: "Window | None"

    def say(self, text: str, ink: str = "") -> None:
        """Put a notice on the message line."""

    def suggest(self, text: str) -> None:
        """Start a command on the command line, for the operator to finish."""

    def run(self, line: str, answered: Answered | None = None) -> None:
        """Carry out a command as if it had been typed."""
