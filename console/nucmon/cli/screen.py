"""The check that every command with a screen makes first."""

import sys

from nucmon.errors import InputError


def need_terminal(otherwise: str) -> None:
    """Refuse to draw a screen into a pipe or a file, and say what to use there."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError(f"the console needs a terminal. {otherwise}")
