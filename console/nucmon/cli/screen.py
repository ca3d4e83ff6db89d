"""What the commands that take over the terminal have in common."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nucmon.cli.signals import Signals
from nucmon.errors import InputError


def need_terminal(otherwise: str) -> None:
    """Refuse to draw a screen into a pipe or a file, and say what to use there."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError(f"the console needs a terminal. {otherwise}")


@contextmanager
def quitting_on(signals: Signals) -> Iterator[None]:
    """A signal closes the screen that is shown inside, as if the operator had quit."""
    signals.on_request = sys.exit
    try:
        with suppress(SystemExit):
            yield
    finally:
        signals.on_request = lambda: None
