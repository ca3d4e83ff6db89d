"""Treats Ctrl-C, SIGTERM and a lost terminal as a request to shut down cleanly."""

import os
import signal
from types import FrameType

from nucmon.ui.terminal.output import discard


class Signals:
    """Records the first such signal. A second Ctrl-C ends the process at once."""

    def __init__(self) -> None:
        self.received: str | None = None
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._handle)

    def any(self) -> bool:
        return self.received is not None

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGHUP:
            _silence_lost_terminal()
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        if self.received is None:
            self.received = "Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name


def _silence_lost_terminal() -> None:
    """Discards output to a lost terminal, where a failed write would interrupt the shutdown."""
    for descriptor in (1, 2):
        try:
            os.write(descriptor, b"")
        except OSError:
            discard(descriptor)
