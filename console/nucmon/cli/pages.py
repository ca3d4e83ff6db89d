"""Holds what the commands that take `--html` share: the option, its checks, and the writing."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli.reading import replacing
from nucmon.errors import InputError
from nucmon.formats.text import clean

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
    if path.is_dir():
        raise InputError(f"--html: {path} is a folder; name a file")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if any(_same(path, Path(other)) for other in others if other):
        raise InputError(f"--html: this command uses {path} itself. Choose another name")
    if path.is_file() and path.stat().st_size:
        if path.resolve().suffix.lower() not in _SUFFIXES:
            raise InputError(
                f"--html: {path} exists and is not named as a page, so it is left alone"
            )
        with path.open("rb") as file:
            if b"\0" in file.read(1024):
                raise InputError(f"--html: {path} exists and is not a page, so it is left alone")


def write_page(path: Path, page: str) -> None:
    with replacing(path) as partial:
        partial.write_text(page, "utf-8")
    print(f"Wrote {clean(str(path))}", file=sys.stderr)


def _same(a: Path, b: Path) -> bool:
    return a.resolve() == b.resolve() or (a.exists() and b.exists() and a.samefile(b))
