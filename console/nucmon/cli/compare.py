"""`nucmon compare` shows how one run differs from another, or one range from another."""

import json
import math
from contextlib import nullcontext
from typing import Annotated

import typer

from nucmon.cli import completion
from nucmon.cli.reading import AsJson, From, To, chosen_range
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
        str | None,
        typer.Argument(
            metavar="B",
            help="The run to judge. Leave it out to compare two ranges of A.",
            autocompletion=completion.runs,
        ),
    ] = None,
    as_json: AsJson = False,
    start: From = None,
    end: To = None,
    b_start: Annotated[
        str | None,
        typer.Option("--b-from", metavar="TIME", help="Give B its own range, which begins here."),
    ] = None,
    b_end: Annotated[
        str | None,
        typer.Option("--b-to", metavar="TIME", help="Give B its own range, which ends here."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIGURE",
            help="Exit 1 if B is worse in this figure. Repeat it, or give `none`. "
            "`high_water` stands for all high-water marks.  [default: etr]",
        ),
    ] = None,
    equal: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT", help="Count changes up to this size as equal.  [default: 3]"
        ),
    ] = None,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Replay B on the console, with A on its charts.")
    ] = False,
) -> None:
    """Compare two runs, or two ranges of one run.

    It exits 1 if B is worse than A in ETR, or in what --fail-on names. --from and --to apply to
    both sides, unless --b-from or --b-to gives B its own range.

    \b
    Examples:
      nucmon compare before.duckdb after.duckdb
      nucmon compare main.duckdb new.duckdb --from 10s --fail-on itr --json
      nucmon compare structure-full --to 10s --b-from 15s --b-to 25s
      nucmon compare healthy structure-full --overlay
    """
    from nucmon.analysis.comparison import HIGH_WATER, compare_runs, compared
    from nucmon.analysis.noise import EQUAL_PCT, UNMEASURED_NOISE_PCT
    from nucmon.live.runs import open_run

    own_range = (b_start, b_end) != (None, None)
    if b is None and not own_range:
        raise InputError("name a second run, or give a second range with --b-from and --b-to")
    if overlay and (as_json or fail_on or own_range or (start, end, equal) != (None, None, None)):
        raise InputError("--overlay shows the whole of both runs, and takes no other option")
    if equal is not None and not 0 <= equal < math.inf:
        raise InputError("--equal: give a percentage of 0 or more")
    with open_run(a) as first, nullcontext(first) if b is None else open_run(b) as second:
        directed = [name for name, each in compared(first, second).items() if each.better]
        gates = _gates(fail_on, [*directed, HIGH_WATER])
        a_range = chosen_range(a, first, start, end)
        if own_range:
            b_range = chosen_range(b or a, second, b_start, b_end, prefix="--b-")
        else:
            b_range = chosen_range(b or a, second, start, end)
        if overlay:
            need_terminal("Leave out --overlay to get the comparison as text.")

            from nucmon.ui.launch import show_replay

            show_replay(second, first, should_leave=Signals().any)
            return
        # A user who gives --equal knows the noise, so none is assumed.
        equal_pct, assumed_pct = (EQUAL_PCT, UNMEASURED_NOISE_PCT) if equal is None else (equal, 0)
        comparison = compare_runs(first, second, *a_range, gates, equal_pct, b_range, assumed_pct)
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
