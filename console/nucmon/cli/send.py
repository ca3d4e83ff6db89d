"""`nucmon send` gives one command to a run that another process owns."""

from typing import Annotated

import typer

from nucmon.errors import InputError
from nucmon.formats.text import clean


def send(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="What you would type on the console.")
    ],
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="The run's name, if several are live.")
    ] = None,
) -> None:
    """Give one command to a running nucmon.

    It prints the answer, and exits 2 if the command is refused. Unlike the console, it does not
    ask before a destructive command.

    \b
    Examples:
      nucmon send LFIOP=8M
      nucmon send --to night DSTAT
      nucmon send MARK batch window opens
    """
    from nucmon.live.attach.connection import Connection
    from nucmon.live.attach.registry import find_run

    with Connection(find_run(to)) as connection:
        answer = connection.execute(" ".join(command), "send")
    if not answer.ok:
        raise InputError("\n".join(answer.lines))
    for line in answer.lines:
        print(clean(line))
