"""`nucmon attach` opens the console on a run that another process owns."""

from typing import Annotated

import typer

from nucmon.cli.screen import loading, need_terminal
from nucmon.cli.signals import Signals
from nucmon.errors import RunError


def attach(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The run's name, if several are live.")
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Refuse every command that changes something.")
    ] = False,
) -> None:
    """Open the console on a running nucmon.

    You can also look back over the run so far. The run continues when you quit.

    \b
    Example:
      nucmon run --name night &
      nucmon attach night --read-only
    """
    from nucmon.live.attach.client import RemoteLink
    from nucmon.live.attach.registry import find_run

    live = find_run(name)
    need_terminal("To give a command without one, use `nucmon send`, as in: nucmon send DSTAT")
    signals = Signals()
    with RemoteLink(live, read_only=read_only) as link:
        with loading():
            from nucmon.ui.launch import show_live

        link.follow()
        show_live(link, should_leave=signals.any)
        if link.failed:
            raise RunError(link.ended)
