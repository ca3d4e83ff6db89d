"""`nucmon scenario`: a recording, turned back into the scenario that repeats it."""

from typing import Annotated

import typer


def scenario(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A recording, or a sample's name.")],
) -> None:
    """Print the scenario that repeats a run.

    It holds the run's settings, and every change, command and mark at its time.

    \b
    Example:
      nucmon scenario incident.duckdb > incident.toml
      nucmon run incident.toml
    """
    from nucmon.runs import open_run
    from nucmon.scenario.writer import write_scenario

    with open_run(run) as timeline:
        print(write_scenario(timeline), end="")
