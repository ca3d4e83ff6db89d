"""`nucmon scenario` turns a recording back into a scenario that repeats it."""

import sys

from nucmon.cli.reading import RunRef


def scenario(run: RunRef) -> None:
    """Print the scenario that repeats a run.

    It holds the run's settings, and every change, command and mark at its time.

    \b
    Example:
      nucmon scenario incident.duckdb > incident.toml
      nucmon run incident.toml
    """
    from nucmon.live.runs import open_run
    from nucmon.live.scenario.writer import write_scenario

    with open_run(run) as timeline:
        sys.stdout.buffer.write(write_scenario(timeline).encode())  # TOML is UTF-8 in any locale
