"""What a command does before it opens the console."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nucmon.errors import InputError


def need_terminal(otherwise: str) -> None:
    """Refuses to draw a screen into a pipe or a file. `otherwise` says what to use there."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError(f"the console needs a terminal. {otherwise}")


@contextmanager
def loading() -> Iterator[None]:
    """Keeps the garbage collector away from what is loaded here, now and for the rest of the run.

    Modules stay in use until the end, and searching them for garbage costs several screens.
    """
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
