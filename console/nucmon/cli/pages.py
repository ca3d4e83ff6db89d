"""Holds what the commands that take `--html` share: the option, its checks, and the writing."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.errors import InputError
from nucmon.formats.text import clean
from nucmon.recording.outputs import check_output, write_output

Html = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Write one HTML page, for a change review."),
]

_SUFFIXES = (".html", ".htm")


def check_page(path: Path, *others: Path | str | None, as_json: bool = False) -> None:
    """Refuses to replace anything but an HTML page, so that a typo cannot destroy a recording.

    `others` are the files that the command reads or writes besides.
    """
    if as_json:
        raise InputError("give --json or --html, not both")
    check_output(path, *others)
    if path.is_file() and path.stat().st_size:
        if path.resolve().suffix.lower() not in _SUFFIXES:
            raise InputError(
                f"--html: {path} exists and is not named as a page, so it is left alone"
            )
        with path.open("rb") as file:
            if b"\0" in file.read(1024):
                raise InputError(f"--html: {path} exists and is not a page, so it is left alone")


def write_page(path: Path, page: str) -> None:
    write_output(path, page)
    print(f"Wrote {clean(str(path))}", file=sys.stderr)
