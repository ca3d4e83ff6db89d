"""Writes to a terminal that may have gone away, or may have stopped reading."""

import os
import select
from collections.abc import Callable
from contextlib import suppress

_STDOUT, _STDERR = 1, 2
_PATIENCE_S = 2.0


def send(data: bytes, may_give_up: Callable[[], bool]) -> None:
    """Writes to standard output, and raises OSError if the terminal is lost.

    A terminal that takes nothing, as behind a dead connection, is waited for until `may_give_up`.
    """
    was_blocking = os.get_blocking(_STDOUT)
    os.set_blocking(_STDOUT, False)
    try:
        while data:
            try:
                data = data[os.write(_STDOUT, data) :]
            except BlockingIOError:
                if not select.select([], [_STDOUT], [], _PATIENCE_S)[1] and may_give_up():
                    raise
    finally:
        os.set_blocking(_STDOUT, was_blocking)


def abandon_terminal() -> None:
    """Discards all further output to the terminal, so that no write can hold up the shutdown."""
    with suppress(OSError):  # standard error may be closed
        if os.path.sameopenfile(_STDOUT, _STDERR):
            discard(_STDERR)
    discard(_STDOUT)


def discard(descriptor: int) -> None:
    """Redirects a file descriptor to the null device."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)
