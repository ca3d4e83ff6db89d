"""`nucmon advise`: what is wrong in a run, and what to change."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli.reading import AsJson, From, RunRef, To, chosen_range
from nucmon.formats.text import clean


def advise(
    run: RunRef,
    deck: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The run's ADARUN cards, for what a listing lacks."),
    ] = None,
    as_json: AsJson = False,
    start: From = None,
    end: To = None,
) -> None:
    """Say what is wrong in a run and what to set, costliest first.

    \b
    Examples:
      nucmon advise structure-full
      nucmon advise night.duckdb --deck nucleus.jcl
      nucmon advise last --from 5m --json
    """
    from nucmon.analysis.span import Span
    from nucmon.diagnosis.consultation import consult
    from nucmon.diagnosis.deck import GivenDeck
    from nucmon.live.runs import open_run

    given = GivenDeck.read(deck) if deck else None
    with open_run(run) as timeline:
        start_s, end_s = chosen_range(run, timeline, start, end)
        consultation = consult(Span.between(timeline, start_s, end_s), given)
    for failure in consultation.failures:
        print(clean(f"nucmon: warning: {failure}"), file=sys.stderr)
    if as_json:
        print(json.dumps(consultation.to_json(), indent=2))
    else:
        print(*consultation.lines(), sep="\n")
