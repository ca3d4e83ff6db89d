"""Remembers the files that a command has read, so that it can refuse to write over one.

Readers note each file as they open it. That finds the inputs which the command line does not name,
such as a scenario's deck, the profile that another is based on, and the recording behind `last`.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nucmon.errors import InputError

_commands: list[set[Path]] = []  # the inputs of the command that is running, if one is


@contextmanager
def tracking_inputs() -> Iterator[None]:
    """Spans one command. A program that uses nucmon as a library may replace what it has read."""
    _commands.append(set())
    try:
        yield
    finally:
        _commands.pop()


def note_input(path: Path) -> None:
    """Raises InputError if the command's results are redirected into this file, as with `>>`."""
    if _commands:
        with suppress(AttributeError, OSError, ValueError):  # stdout may be closed, or no file
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())):
                raise InputError(f"{path} is an input, so the output cannot be redirected to it")
        _commands[-1].add(path.absolute())


def inputs() -> list[Path]:
    return list(_commands[-1]) if _commands else []
