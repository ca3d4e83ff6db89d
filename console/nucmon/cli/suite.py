"""`nucmon test` runs scenarios as a test suite."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import completion, experiment, options
from nucmon.cli.reading import AsJson
from nucmon.cli.signals import Signals
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.text import clean
from nucmon.live.scenario.model import MAX_SEED, Compared, parse_run_length, parse_tolerance
from nucmon.recording.outputs import write_output

if TYPE_CHECKING:
    from nucmon.experiments.suite.judging import Result
    from nucmon.experiments.suite.members import Member

BASELINE_REPEATS = 5

_MOST_REPEATS = 100
_EXIT_STATUSES = {"passed": 0, "failed": 1, "error": 3, "cannot tell": 4}


def test(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...",
            help="Scenarios' TOML files, folders of them, or samples' names.",
            autocompletion=completion.scenarios,
        ),
    ],
    repeat: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Run each scenario N times, and judge it on their spread.  "
            f"[default: 1; with a baseline {BASELINE_REPEATS}]",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Fail if a figure is worse than in this saved baseline, or in this recording.",
        ),
    ] = None,
    save_baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save these runs' figures as a baseline."),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIGURE",
            help="Compare this figure or expression with the baseline. Can be repeated.  "
            "[default: the scenario's own, or etr]",
        ),
    ] = None,
    tolerance: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="How much worse a figure may be.  [default: 10%]"),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as JUnit XML too.")
    ] = None,
    keep: Annotated[
        Path,
        typer.Option(metavar="DIR", help="Keep the recordings of what did not pass here."),
    ] = Path("nucmon-failures"),
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Stop a run after this long.  [default: its duration and 10m]"
        ),
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    source: options.SourceName = None,
    allow_changes: options.AllowChanges = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let --save-baseline replace a file.")
    ] = False,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
) -> None:
    """Run scenarios as a test suite.

    It exits 0 if all passed, 1 if any failed, 3 if a run broke down, and 4 if the runs scatter too
    much to tell. A scenario that names a program runs that program's code.

    \b
    Examples:
      nucmon test scenarios/ --repeat 5 --junit results.xml
      nucmon test scenarios/ --save-baseline main.json
      nucmon test scenarios/ --baseline main.json --fail-on etr --fail-on p99
    """
    from nucmon.experiments.suite.baseline import read_baseline
    from nucmon.experiments.suite.judging import gravest
    from nucmon.experiments.suite.members import TOLERANCE_PCT, Overrides, find_members
    from nucmon.experiments.suite.report import junit_xml, suite_json, suite_lines
    from nucmon.experiments.suite.suite import Suite

    has_baseline = baseline is not None or save_baseline is not None
    if fail_on and not has_baseline:
        raise InputError("--fail-on goes with --baseline or --save-baseline")
    if tolerance is not None and baseline is None:
        raise InputError("--tolerance goes with --baseline")
    if overwrite and save_baseline is None:
        raise InputError("--overwrite goes with --save-baseline FILE")
    usual = BASELINE_REPEATS if has_baseline else 1
    repeat = experiment.within("--repeat", usual if repeat is None else repeat, 1, _MOST_REPEATS)
    with located("--tolerance"):
        tolerance_pct = TOLERANCE_PCT if tolerance is None else parse_tolerance(tolerance)
    with located("--timeout"):
        limit_s = None if timeout is None else parse_run_length(timeout)
    overrides = Overrides(
        [options.setting(each) for each in settings or ()],
        seed and experiment.within("--seed", seed, 0, MAX_SEED),
        source,
        allow_changes,
        [Compared(each, place="--fail-on") for each in fail_on or ()],
        tolerance_pct,
    )
    members = find_members(scenarios, overrides)
    with located("--baseline"):
        before = None if baseline is None else read_baseline(baseline, members)
    _check_outputs(junit, save_baseline, keep, overwrite)

    def announce(member: "Member", number: int) -> None:
        if not quiet:
            count = f", {number} of {repeat}" * (repeat > 1)
            print(f"Running {clean(member.name)}{count}", file=sys.stderr, flush=True)

    results = Suite(members, repeat, before, keep, limit_s).run(announce, Signals().any)
    try:
        if junit:
            write_output(junit, junit_xml(results))
        if save_baseline:
            _save(results, save_baseline)
    finally:
        print(
            json.dumps(suite_json(results), indent=2)
            if as_json
            else "\n".join(suite_lines(results))
        )
    raise typer.Exit(_EXIT_STATUSES[gravest(result.status for result in results)])


def _check_outputs(junit: Path | None, baseline: Path | None, keep: Path, overwrite: bool) -> None:
    if junit:
        experiment.check_output("--junit", junit, True, baseline, keep)
        # In `--junit a.toml b.toml`, the user forgot the file's name.
        if junit.is_file() and junit.stat().st_size and junit.suffix.lower() != ".xml":
            raise InputError(f"--junit: {junit} exists, and only a file named *.xml is replaced")
    if baseline:
        experiment.check_output("--save-baseline", baseline, overwrite, keep)
    if not next(each for each in (keep, *keep.absolute().parents) if each.exists()).is_dir():
        raise InputError(f"--keep: {keep} cannot be a folder, as a file is in the way")


def _save(results: Sequence["Result"], path: Path) -> None:
    from nucmon.experiments.suite.baseline import VERSION, Baseline

    if bad := [r.member.name for r in results if r.status in ("failed", "error")]:
        print(clean(f"No baseline was saved, as {', '.join(bad)} did not pass"), file=sys.stderr)
        return
    scenarios = {result.member.name: runs for result in results if (runs := result.runs)}
    write_output(path, Baseline(VERSION, scenarios).encode())
    print(f"Saved the baseline {clean(str(path))}", file=sys.stderr)
