"""`nucmon plan` predicts when growth will miss an objective, and what to change by then."""

import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import evidence, experiment
from nucmon.cli.pages import Html, check_page, write_page
from nucmon.cli.reading import AsJson, From, RunRef, To
from nucmon.errors import InputError
from nucmon.formats.mistakes import located

if TYPE_CHECKING:
    from nucmon.experiments.plan.growth import Growth

_MOST_YEARS = 10
_MOST_ARMS = 10_000
_HISTORY_WAIT_S = 5.0


def plan(
    run: RunRef,
    growth: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT", help="Yearly growth of the load.  [default: a history's own]"
        ),
    ] = None,
    data_growth: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Yearly growth of the data.  [default: --growth]"),
    ] = None,
    years: Annotated[float, typer.Option(metavar="N", help="How far to look ahead.")] = 3,
    objectives: Annotated[
        list[str] | None,
        typer.Option(
            "--objective",
            metavar="CONDITION",
            help="What must hold, such as 'response_p99_us < 20ms'. Can be repeated.",
        ),
    ] = None,
    no_guidelines: Annotated[
        bool,
        typer.Option(
            "--no-guidelines",
            help="Leave out the usual limits for processors, disk arms and queues.",
        ),
    ] = False,
    dbid: Annotated[
        int | None, typer.Option(metavar="N", help="The database, if RUN is a history of several.")
    ] = None,
    deck: evidence.Deck = None,
    was: evidence.Was = None,
    arms: Annotated[
        int | None, typer.Option(metavar="N", help="The disk arms behind an imported run.")
    ] = None,
    second: evidence.Second = None,
    second_was: evidence.SecondWas = None,
    database_size: evidence.DatabaseSize = None,
    start: From = None,
    end: To = None,
    scheduler: experiment.Scheduler = None,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
    html: Html = None,
) -> None:
    """Predict when growth will miss an objective, and what to change.

    RUN is a recording, imported statistics, or a history, whose peak hour is then taken. The plan
    fits a model to it, raises the load period by period, and finds the least change for each miss.

    \b
    Examples:
      nucmon plan healthy --growth 200% --years 2
      nucmon plan last --deck nucleus.jcl --growth 25% --objective 'response_p99_us < 20ms'
      nucmon plan generated-history --dbid 12 --html plan.html
    """
    from nucmon.experiments.plan.history import own_growth, peak_hour
    from nucmon.experiments.plan.objectives import parse_objectives
    from nucmon.experiments.plan.planner import PlanRequest, make_plan
    from nucmon.experiments.plan.report import plan_json, plan_lines
    from nucmon.experiments.plan.trends import trends
    from nucmon.experiments.trials.batch import progress_bar, run_in_order
    from nucmon.experiments.trials.cluster import cluster_runner

    if not 1 / 12 <= years <= _MOST_YEARS:
        raise InputError(f"--years: {years:g} is out of range; it takes 0.1 to {_MOST_YEARS}")
    if arms is not None:
        experiment.within("--arms", arms, 1, _MOST_ARMS)
    if html:
        check_page(html, run, deck, second, as_json=as_json)
    rates, data_pct = _growth(growth, data_growth)
    wanted = parse_objectives(objectives or ())
    given = evidence.Evidence.read(deck, was, second, second_was, database_size)
    notes: list[str] = []
    if history := _history(run):
        if start or end:
            raise InputError("--from and --to are for a recording; a history gives its peak hour")
        observed, changes = peak_hour(history, dbid, given.deck, given.was)
        if rates is None:
            rates, notes = own_growth(history, dbid, data_pct)
    else:
        observed, changes = evidence.observed(run, given.deck, given.was, start, end), {}
        if dbid is not None:
            raise InputError(f"--dbid chooses a database of a history, but {run} is a recording")
        if rates is None:
            raise InputError("one run shows no growth, so give it, as in: --growth 25%")
    request = PlanRequest(
        observed,
        rates,
        round(12 * years),
        wanted,
        guidelines=not no_guidelines,
        changes=changes,
        second=given.second,
        database_bytes=given.database_bytes,
        arms=arms,
        notes=notes,
    )
    experiment.interrupt_on_sigterm()
    with ExitStack() as stack:
        runner = stack.enter_context(cluster_runner(scheduler)) if scheduler else None
        step = stack.enter_context(progress_bar("Trials", None, quiet))
        made = make_plan(request, lambda trials: run_in_order(trials, step, runner))
    foreseen = trends(made, history, dbid) if history else ()
    told = replace(made, assumptions=[*foreseen, *made.assumptions])
    print(json.dumps(plan_json(told), indent=2) if as_json else "\n".join(plan_lines(told)))
    if html:
        from nucmon.experiments.documents.plan import plan_page
        from nucmon.experiments.documents.plan_start import Origin

        origin = Origin(run, history, dbid, deck, given.was, growth, data_growth)
        write_page(html, plan_page(made, request, origin))


def _growth(load: str | None, data: str | None) -> "tuple[Growth | None, float | None]":
    """Returns the growth if the options settle it, and that of the data if it is given."""
    from nucmon.experiments.plan.growth import Growth, parse_growth

    with located("--data-growth"):
        data_pct = None if data is None else parse_growth(data)
    if load is None:
        return None, data_pct
    with located("--growth"):
        load_pct = parse_growth(load)
    return Growth.of(load_pct, load_pct if data_pct is None else data_pct), data_pct


def _history(ref: str) -> Path | None:
    from nucmon.history.file import BusyError, NotAHistoryError, open_for_reading
    from nucmon.history.places import find_history

    try:
        with open_for_reading(path := find_history(ref), _HISTORY_WAIT_S):
            return path
    except (NotAHistoryError, BusyError):  # a locked file may as well be a run in progress
        return None
