"""`nucmon sweep` makes a run for every combination of some settings."""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import experiment, options
from nucmon.cli.reading import AsJson
from nucmon.errors import InputError, RunError
from nucmon.formats.mistakes import located

if TYPE_CHECKING:
    from nucmon.experiments.axes import Axis
    from nucmon.experiments.trials.trial import Trial

_MOST_REPEATS = 100


def sweep(
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A list (8,16,32) or a range (1..4, 8..64:8, 16M..1G:x4). Repeat it for a grid.",
        ),
    ] = None,
    deck: options.Deck = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    duration: experiment.Duration = None,
    commands: experiment.Commands = None,
    warm_up: experiment.WarmUp = None,
    repeat: Annotated[
        int, typer.Option(metavar="N", help="Run each combination N times, with different seeds.")
    ] = 1,
    figure: Annotated[
        str, typer.Option(metavar="NAME", help="The figure or expression to chart.")
    ] = "etr",
    record: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the results here.  [default: sweep-*.duckdb]"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Discard the results that the file already has.")
    ] = False,
    scheduler: experiment.Scheduler = None,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
) -> None:
    """Run a grid of settings, and compare the results.

    Modelled runs go side by side, one to a processor. Measured runs go one at a time. After an
    interruption, the same command continues where it stopped.

    \b
    Examples:
      nucmon sweep --vary LBP=2M..32M --vary NT=4,32 --set workload.think=0
      nucmon sweep --set machine=zec12 --vary nuclei=2,8,16,31
    """
    from nucmon.experiments.sweep.grid import Sweep
    from nucmon.experiments.sweep.report import sweep_json, sweep_lines
    from nucmon.experiments.sweep.results import Results
    from nucmon.experiments.trials.batch import Runner, progress_bar, run_here
    from nucmon.experiments.trials.cluster import cluster_runner
    from nucmon.experiments.trials.values import parse_trial_goal, with_value

    base = experiment.base_trial(deck, settings, seed)
    axes = _axes(vary)
    base = experiment.timed(base, duration, commands, warm_up, _starts_modelled(base, axes))
    grid = Sweep(base, axes, experiment.within("--repeat", repeat, 1, _MOST_REPEATS))
    with located("--figure"):
        goal = parse_trial_goal(figure, grid.description, directed=False)
    if scheduler and not grid.all_modelled:
        raise InputError(
            "--scheduler is for modelled runs, such as with --set machine=zec12. "
            "Runs on host would measure whichever worker they got"
        )
    path, interrupted = record or Path(grid.default_name()), False
    experiment.interrupt_on_sigterm()
    with ExitStack() as stack:
        runner: Runner = stack.enter_context(cluster_runner(scheduler)) if scheduler else run_here
        results = stack.enter_context(closing(Results(path, grid.plan(), axes, overwrite)))
        done, total = results.done(), len(grid.keys)
        left = [key for key in grid.keys if key not in done]
        if not quiet:
            had = f", which has {total - len(left)} of them already" * (len(left) < total)
            print(f"The results of {total} runs go to {path}{had}", file=sys.stderr)
        try:
            with progress_bar("Sweep", len(left), quiet) as step:
                grid.run(left, runner, results, step)
        except KeyboardInterrupt:
            interrupted = True
        done = {key: with_value(summary, goal) for key, summary in results.done().items()}
        points = list(grid.points(done))
    if as_json:
        listed = sweep_json(axes, points, goal.figure.name)
        print(json.dumps({"file": str(path), "points": listed}, indent=2))
    else:
        for line in sweep_lines(axes, points, goal.figure):
            print(line)
    if missing := sum(key not in done for key in grid.keys):
        how = "were still to do when it was interrupted" if interrupted else "failed"
        raise RunError(f"{missing} of {total} runs {how}. The same command runs only those")


def _axes(vary: list[str] | None) -> list["Axis"]:
    from nucmon.adabas.nucleus.catalog import PARAMETERS
    from nucmon.experiments.axes import parse_axes

    if not vary:
        raise InputError("say what to vary, as in: nucmon sweep --vary LBP=2M..32M --vary NT=4,32")
    return parse_axes([*PARAMETERS.values()], vary)


def _starts_modelled(base: "Trial", axes: list["Axis"]) -> bool:
    """Whether every machine of the sweep is modelled."""
    from nucmon.experiments.trials.trial import Trial

    given = [(name, text) for name, text in base.settings if name.lower() == "machine"][-1:]
    varied = [(a.name, a.text(value)) for a in axes if a.name == "machine" for value in a.values]
    machines = [Trial((setting,)).preview() for setting in varied or given]
    return bool(machines) and all(machine.description.modelled for machine in machines)
