"""`nucmon tune` searches for the best settings, and writes them as a deck."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli import experiment, options
from nucmon.cli.reading import AsJson
from nucmon.errors import RunError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_size
from nucmon.formats.text import format_size
from nucmon.recording.outputs import write_output

_RUNS = (5, 1000)
_REPEATS = (2, 100)
_USUAL_GROWTH, _LEAST_USUAL_BYTES = 2, 256 << 20


def tune(
    goal: Annotated[
        str,
        typer.Option(
            "--goal",
            metavar="GOAL",
            help="What to improve: a figure such as etr, itr or p99, or an expression.",
        ),
    ] = "etr",
    memory: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="The memory that all pools and structures may use together.  "
            "[default: twice the deck's, or 256M]",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs the search may make.")] = 40,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="Search only these: a range (8M..1G) or a list (8,16,32). Repeat it.",
        ),
    ] = None,
    deck: options.Deck = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    duration: experiment.Duration = None,
    commands: experiment.Commands = None,
    warm_up: experiment.WarmUp = None,
    repeat: Annotated[
        int,
        typer.Option(metavar="N", help="Confirm the winner with N runs of it and N of the deck."),
    ] = 3,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Write the new deck here.")
    ] = Path("tuned.adarun"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output file if it exists.")
    ] = False,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
) -> None:
    """Find the best settings within a memory limit.

    It writes them as a deck, and needs the optional package nucmon[tune]. Give it more load than
    the deck can handle, as with workload.think=0, or the users' think time will decide the ETR.

    \b
    Examples:
      nucmon tune --deck nucleus.jcl --set workload.think=0 --memory 512M
      nucmon tune --set machine=zec12 --set nuclei=8 --goal p99 --memory 32G
    """
    from nucmon.adabas.nucleus.catalog import PARAMETERS
    from nucmon.experiments.axes import parse_axes
    from nucmon.experiments.trials.batch import progress_bar
    from nucmon.experiments.trials.values import parse_trial_goal
    from nucmon.experiments.tune.report import Tuned
    from nucmon.experiments.tune.search import Search
    from nucmon.experiments.tune.space import Space, pools_bytes

    experiment.within("--runs", runs, *_RUNS)
    experiment.within("--repeat", repeat, *_REPEATS)
    base = experiment.base_trial(deck, settings, seed)
    preview = base.preview()
    with located("--goal"):
        aim = parse_trial_goal(goal, preview.description)
    figure = aim.figure
    experiment.check_output("--output", output, overwrite)
    base = experiment.timed(base, duration, commands, warm_up, preview.description.modelled)
    usual_bytes = max(_USUAL_GROWTH * pools_bytes(preview.settings()), _LEAST_USUAL_BYTES)
    with located("--memory"):
        budget_bytes = usual_bytes if memory is None else parse_size(memory)
    axes = parse_axes([*PARAMETERS.values()], vary or (), fine=True)
    space = Space(preview.settings(), budget_bytes, axes)
    if not quiet:
        names = ", ".join(axis.name for axis in space.axes)
        print(f"Tuning {names} for {figure.label} in {format_size(budget_bytes)}", file=sys.stderr)
    experiment.interrupt_on_sigterm()
    with progress_bar("Tune", runs + 2 * repeat, quiet) as step:
        search = Search(base, space, aim, step)
        try:
            winner = search.find(runs)
            verdict = None if winner == space.start else search.confirm(winner, repeat)
        except KeyboardInterrupt:
            raise RunError(f"interrupted, so no deck was written. {search.so_far()}") from None
    tuned = Tuned(figure, space, search.tried, verdict, repeat, output, deck)
    print(json.dumps(tuned.to_json(), indent=2) if as_json else "\n".join(tuned.lines()))
    if content := tuned.content():
        write_output(output, content)
