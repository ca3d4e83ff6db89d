"""`nucmon whatif` predicts what a change of settings would have done to a run."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nucmon.cli import experiment, options
from nucmon.cli.reading import AsJson, From, RunRef, To, chosen_range, replacing
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.formats.quantities import parse_size
from nucmon.settings.parameter import Value

if TYPE_CHECKING:
    from nucmon.experiments.whatif.evidence import Observed
    from nucmon.experiments.whatif.predict import Answer


def whatif(
    run: RunRef,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A change to predict. Can be repeated."),
    ] = None,
    deck: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The deck that an imported run had.")
    ] = None,
    was: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A setting that the run had, which overrides the deck."
        ),
    ] = None,
    second: Annotated[
        str | None,
        typer.Option(
            metavar="RUN", help="A run of the same work with another LBP or NT, to improve the fit."
        ),
    ] = None,
    second_was: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A setting in which an imported second run differed."
        ),
    ] = None,
    database_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="The used part of ASSO and DATA, such as 40G."),
    ] = None,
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
) -> None:
    """Predict what a change would do to a recorded or imported run.

    It fits a model to the run and shows how well the model reproduces it. Then it gives the
    predicted figures as ranges, and lists what it assumed.

    \b
    Examples:
      nucmon whatif small-buffer-pool --from 2s --to 10s --set LBP=8M
      nucmon whatif last --deck nucleus.jcl --set LBP=256M --database-size 40G
      nucmon whatif last --deck nucleus.jcl --set LBP=256M \\
          --second monday.duckdb --second-was LBP=32M
    """
    from nucmon.diagnosis.deck import GivenDeck
    from nucmon.experiments.whatif.predict import Question, predict
    from nucmon.experiments.whatif.profiles import DATABASE_FILE, MACHINE_FILE
    from nucmon.experiments.whatif.report import answer_json, answer_lines

    if not (settings or profile):
        raise InputError("say what to change, as in: nucmon whatif last --set LBP=256M")
    if second_was and not second:
        raise InputError("--second-was goes with --second RUN")
    for path in [output] if output else ():
        experiment.check_output("--output", path, overwrite)
    for name in (MACHINE_FILE, DATABASE_FILE) if profile and profile.exists() else ():
        experiment.check_output("--profile", Path(str(profile), name), overwrite)
    with located("--database-size"):
        database_bytes = None if database_size is None else parse_size(database_size)
        if database_bytes == 0:
            raise InputError("give a size above 0")
    cards, told = GivenDeck.read(deck).review.settings if deck else {}, _values("--was", was)
    observed = _observed(run, cards, told, start, end)
    changes, differences = _values("--set", settings), _values("--second-was", second_was)
    other = None if second is None else _observed(second, {**cards, **told}, differences)
    experiment.interrupt_on_sigterm()
    answer = predict(Question(observed, changes, other, database_bytes, bool(profile)), quiet)
    print(json.dumps(answer_json(answer), indent=2) if as_json else "\n".join(answer_lines(answer)))
    if output:
        _write_deck(answer, deck, output)
    _keep(answer, profile)


def _values(option: str, texts: list[str] | None) -> dict[str, Value]:
    from nucmon.engine.startup import parse_settings

    settings = [options.setting(text, option) for text in texts or ()]
    return parse_settings([(s.name, s.value) for s in settings], [option] * len(settings))


def _observed(
    ref: str,
    deck: Mapping[str, Value],
    was: Mapping[str, Value],
    start: str | None = None,
    end: str | None = None,
) -> "Observed":
    from nucmon.experiments.whatif.evidence import observe
    from nucmon.live.runs import open_run

    with open_run(ref) as timeline:
        start_s, end_s = chosen_range(ref, timeline, start, end)
        return observe(ref, timeline, deck, was, start_s, end_s)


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
    with replacing(output) as partial:
        partial.write_bytes(content)
    print(f"The changed deck is {output}", file=sys.stderr)


def _keep(answer: "Answer", profile: Path | None) -> None:
    if profile:
        if answer.fit is None:
            raise InputError(
                "--profile: none was fitted, as the run is modelled or has no commands"
            )
        profile.mkdir(parents=True, exist_ok=True)
        print(
            f"To run the fitted model, use: --set machine={answer.fit.save(profile)}",
            file=sys.stderr,
        )
        if (split := answer.fit.split) > 1:
            print(f"In it, {split} commands stand for one of the run's", file=sys.stderr)
