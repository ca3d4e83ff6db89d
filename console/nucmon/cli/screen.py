"""Checks for a terminal before a command opens the console."""

import sys

from nucmon.errors import InputError


def need_terminal(otherwise: str) -> None:
    """Refuses to draw a screen into a pipe or a file. `otherwise` says what to use there."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError(f"the console needs a terminal. {otherwise}")
