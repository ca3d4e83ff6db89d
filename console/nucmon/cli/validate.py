"""`nucmon validate` compares the modelled machines with measured runs."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli import experiment, options
from nucmon.cli.reading import AsJson
from nucmon.errors import NucmonError, RunError
from nucmon.formats.mistakes import located


def validate(
    table: Annotated[
        Path | None,
        typer.Argument(metavar="CSV", help="Your own measurements.  [default: the published runs]"),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Run only the cases or studies that match. Can be repeated."
        ),
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    halve: Annotated[
        bool, typer.Option("--halve", help="Run each case at half its scale too, and compare ETR.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if a target is missed.")] = False,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
) -> None:
    """Compare the modelled machines with measured runs.

    It runs every case, on all processors, and shows the measured figures beside the modelled ones.
    Your own CSV needs a column of settings, one for the length (commands or duration), and one for
    each figure.

    \b
    Examples:
      nucmon validate
      nucmon validate --only paging --only 'D19*'
      nucmon validate ours.csv --set machine=ours.toml --json
    """
    from nucmon.experiments.trials.batch import run_trials
    from nucmon.experiments.validation.cases import PUBLISHED, read_cases
    from nucmon.experiments.validation.constants import count_constants
    from nucmon.experiments.validation.judging import compare, judge
    from nucmon.experiments.validation.report import Validation, validation_json, validation_lines
    from nucmon.experiments.validation.running import at_half_scale, trial_of

    base, read = experiment.base_trial(None, settings, seed), read_cases(table or PUBLISHED)
    for warning in read.warnings:
        print(f"nucmon: warning: {warning}", file=sys.stderr)
    with located("--only"):
        cases = read.chosen(only or ())
    trials = [trial_of(case, base.settings, base.seed) for case in cases]
    halves = [at_half_scale(trial) for trial in trials] if halve else []

    experiment.interrupt_on_sigterm()
    began_s = time.process_time()
    outcomes = run_trials([*trials, *halves], "Validating", quiet=quiet)
    cpu_s = time.process_time() - began_s
    named = list(zip([case.id for case in cases] * 2, outcomes, strict=False))
    failures = {name: str(each) for name, each in named if isinstance(each, NucmonError)}
    results, halved = (
        {name: each for name, each in part if not isinstance(each, NucmonError)}
        for part in (named[: len(cases)], named[len(cases) :])
    )
    comparisons = list(compare(cases, results, halved))
    verdicts = list(judge(comparisons))
    speed = sum(r["modelled_commands"] for r in (*results.values(), *halved.values())) / cpu_s
    constants = count_constants(result["settings"] for result in results.values())
    validation = Validation(
        cases, results, failures, comparisons, verdicts, read.notes, speed, constants
    )
    if as_json:
        print(json.dumps(validation_json(validation), indent=2))
    else:
        print("\n".join(validation_lines(validation)))
    if failures:
        raise RunError("\n".join(f"case {name} failed: {why}" for name, why in failures.items()))
    if strict and not validation.met:
        raise typer.Exit(1)
