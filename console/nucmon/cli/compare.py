"""`nucmon compare`: how run B differs from run A."""

import json
import math
from typing import Annotated

import typer

from nucmon.cli import completion
from nucmon.cli.reading import AsJson, End, Start, check_range, time_range
from nucmon.cli.screen import need_terminal
from nucmon.cli.signals import Signals
from nucmon.errors import InputError


def compare(
    a: Annotated[
        str,
        typer.Argument(
            metavar="A", help="The run to judge against.", autocompletion=completion.runs
        ),
    ],
    b: Annotated[
        str, typer.Argument(metavar="B", help="The run to judge.", autocompletion=completion.runs)
    ],
    as_json: AsJson = False,
    start: Start = None,
    end: End = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIGURE",
            help="Exit 1 if B is worse in this figure. Repeat it, or give `none`.  [default: etr]",
        ),
    ] = None,
    equal: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="The largest change that is equal.  [default: 3]"),
    ] = None,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Replay B on the console, with A on its charts.")
    ] = False,
) -> None:
    """Compare two runs. Exits 1 if B is worse than A.

    \b
    Examples:
      nucmon compare before.duckdb after.duckdb
      nucmon compare main.duckdb new.duckdb --from 10s --fail-on itr --json
      nucmon compare healthy structure-full --overlay
    """
    from nucmon.analysis.comparison import compare_runs, compared
    from nucmon.analysis.noise import EQUAL_PCT
    from nucmon.live.runs import open_run

    if overlay and (as_json or fail_on or (start, end, equal) != (None, None, None)):
        raise InputError("--overlay shows the whole of both runs, and takes no other option")
    if equal is not None and not 0 <= equal < math.inf:
        raise InputError("--equal: give a percentage of 0 or more")
    start_s, end_s = time_range(start, end)
    with open_run(a) as first, open_run(b) as second:
        gates = _gates(fail_on, [n for n, each in compared(first, second).items() if each.better])
        check_range(a, first, start_s, end_s)
        check_range(b, second, start_s, end_s)
        if overlay:
            need_terminal("Leave out --overlay to get the comparison as text.")

            from nucmon.ui.launch import show_replay

            show_replay(second, first, should_leave=Signals().any)
            return
        equal_pct = EQUAL_PCT if equal is None else equal
        comparison = compare_runs(first, second, start_s, end_s, gates, equal_pct)
        if as_json:
            print(json.dumps(comparison.to_json(), indent=2))
        else:
            print(*comparison.lines(), sep="\n")
    if comparison.regressions:
        raise typer.Exit(1)


def _gates(given: list[str] | None, directed: list[str]) -> list[str]:
    from nucmon.analysis.comparison import GATES

    if not given:
        return [name for name in GATES if name in directed]
    names = [name.strip().lower() for each in given for name in each.split(",")]
    if names == ["none"]:
        return []
    names = ["structure_full_per_s" if name == "structure_full" else name for name in names]
    for name in names:
        if name not in directed:
            raise InputError(f"--fail-on: '{name}' is not one of {', '.join(directed)}")
    return names
