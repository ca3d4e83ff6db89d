"""`nucmon whatif` predicts what a change of settings would have done to a run."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import evidence, experiment
from nucmon.cli.pages import Html, check_page, write_page
from nucmon.cli.reading import AsJson, From, RunRef, To
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.recording.outputs import write_output

if TYPE_CHECKING:
    from nucmon.experiments.whatif.predict import Answer


def whatif(
    run: RunRef,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A change to predict. Can be repeated."),
    ] = None,
    load: Annotated[
        str | None,
        typer.Option(
            metavar="FACTOR", help="Another load, such as 1.3, 130% or +30% of the run's."
        ),
    ] = None,
    deck: evidence.Deck = None,
    was: evidence.Was = None,
    second: evidence.Second = None,
    second_was: evidence.SecondWas = None,
    database_size: evidence.DatabaseSize = None,
    start: From = None,
    end: To = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the changed deck here."),
    ] = None,
    profile: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the fitted profiles here, for run, sweep and tune."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace output files that exist.")
    ] = False,
    as_json: AsJson = False,
    quiet: experiment.Quiet = False,
    html: Html = None,
) -> None:
    """Predict what a change would do to a recorded or imported run.

    It fits a model to the run and shows how well the model reproduces it. Then it gives the
    predicted figures as ranges, and lists what it assumed.

    \b
    Examples:
      nucmon whatif small-buffer-pool --from 2s --to 10s --set LBP=8M
      nucmon whatif last --deck nucleus.jcl --set LBP=256M --database-size 40G
      nucmon whatif last --deck nucleus.jcl --set NT=20 --html change.html
      nucmon whatif last --deck nucleus.jcl --load +30% --set machine.speed=1.2
      nucmon whatif last --deck nucleus.jcl --set LBP=256M \\
          --second monday.duckdb --second-was LBP=32M
    """
    from nucmon.experiments.whatif.predict import Question, predict
    from nucmon.experiments.whatif.profiles import DATABASE_FILE, MACHINE_FILE
    from nucmon.experiments.whatif.report import answer_json, answer_lines

    if not (settings or load or profile):
        raise InputError("say what to change, as in: nucmon whatif last --set LBP=256M")
    kept = [profile / name for name in (MACHINE_FILE, DATABASE_FILE)] if profile else []
    read = (run, deck, second)
    if html:
        check_page(html, *read, output, profile, *kept, as_json=as_json)
    if output:
        experiment.check_output("--output", output, overwrite, *read, profile, *kept)
    for path in kept if profile and profile.exists() else ():
        experiment.check_output("--profile", path, overwrite, *read)
    given = evidence.Evidence.read(deck, was, second, second_was, database_size)
    question = Question(
        evidence.observed(run, given.deck, given.was, start, end),
        evidence.values("--set", settings),
        given.second,
        given.database_bytes,
        by_model=bool(profile),
        load=_load(load),
    )
    experiment.interrupt_on_sigterm()
    answer = predict(question, quiet)
    print(json.dumps(answer_json(answer), indent=2) if as_json else "\n".join(answer_lines(answer)))
    if html:
        from nucmon.experiments.documents.whatif import whatif_page

        write_page(html, whatif_page(answer, run, deck))
    if output:
        _write_deck(answer, deck, output)
    _keep(answer, profile)


def _load(text: str | None) -> float:
    from nucmon.experiments.whatif.stand_in import parse_load

    with located("--load"):
        return 1.0 if text is None else parse_load(text)


def _write_deck(answer: "Answer", deck: Path | None, output: Path) -> None:
    """Write the user's own deck with the changes, or a new deck if none was given."""
    from nucmon.adabas.decks.writer import write_deck
    from nucmon.adabas.parameter_files import edit_file
    from nucmon.formats.text import clean

    question = answer.question
    if deck:
        edit = edit_file(deck, question.changes, str(output))
        content = edit.content
        print(edit.diff, end="", file=sys.stderr)
        for finding in edit.findings:
            print(clean(f"{finding.adabas_level.capitalize()}: {finding}"), file=sys.stderr)
    else:
        content = write_deck({**question.run.given, **question.changes}).encode()
    write_output(output, content)
    print(f"The changed deck is {output}", file=sys.stderr)


def _keep(answer: "Answer", profile: Path | None) -> None:
    if profile:
        if answer.fit is None:
            raise InputError(
                "--profile: none was fitted, as the run is modelled or has no commands, "
                "or the question is about its load or its processors"
            )
        profile.mkdir(parents=True, exist_ok=True)
        print(
            f"To run the fitted model, use: --set machine={answer.fit.save(profile)}",
            file=sys.stderr,
        )
        if (split := answer.fit.split) > 1:
            print(f"In it, {split} commands stand for one of the run's", file=sys.stderr)
