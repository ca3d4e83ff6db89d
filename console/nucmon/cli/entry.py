"""Runs the command, and turns any error into a message and an exit status."""

import io
import os
import sys
from contextlib import suppress

from nucmon.errors import NucmonError, RunError
from nucmon.formats.inputs import tracking_inputs
from nucmon.formats.passwords import hide_passwords
from nucmon.formats.text import clean

_COMPLETING = "_NUCMON_COMPLETE"  # a shell sets it when it asks for completions


def main() -> None:
    """Exits 0 when done, 1 if a check failed, 2 on bad input and 3 if the run itself failed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with tracking_inputs():
            _run()
    except Exception as error:
        if os.environ.get("NUCMON_DEBUG"):
            raise
        failure = _explained(error)
        with suppress(OSError):
            print(
                "nucmon:",
                "\n".join(map(clean, hide_passwords(str(failure)).split("\n"))),
                file=sys.stderr,
            )
        sys.exit(failure.exit_status)


def _run() -> None:
    if len(sys.argv) > 1 or _COMPLETING in os.environ:
        from nucmon.cli.app import app

        app(prog_name="nucmon")
    else:
        # There is nothing to parse, and building the parser takes a fifth of the console's start.
        from nucmon.cli.console import default_console

        default_console()
        sys.exit(0)


def _explained(error: Exception) -> NucmonError:
    if isinstance(error, NucmonError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return RunError(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    return RunError(f"internal error: {error!r}. Set NUCMON_DEBUG=1 to see where it happened.")
