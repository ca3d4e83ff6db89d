"""`nucmon replay` plays a recorded run on the console."""

from contextlib import ExitStack
from typing import Annotated

import typer

from nucmon.cli.reading import RunRef
from nucmon.cli.screen import loading, need_terminal
from nucmon.cli.signals import Signals


def replay(
    run: RunRef,
    overlay: Annotated[
        str | None, typer.Option(metavar="RUN", help="Draw a second run on the same charts.")
    ] = None,
) -> None:
    """Play a recorded run on the console.

    \b
    Examples:
      nucmon replay structure-full
      nucmon replay after.duckdb --overlay before.duckdb
    """
    from nucmon.live.runs import open_run

    with ExitStack() as stack:
        timeline = stack.enter_context(open_run(run))
        other = None if overlay is None else stack.enter_context(open_run(overlay))
        need_terminal("To read a run without one, use `nucmon report` or `nucmon sql`.")
        with loading():
            from nucmon.ui.launch import show_replay

        show_replay(timeline, other, should_leave=Signals().any)
