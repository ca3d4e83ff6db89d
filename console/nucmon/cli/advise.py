"""`nucmon advise`: what is wrong in a run, and what to change."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli.pages import Html, check_page, write_page
from nucmon.cli.reading import AsJson, From, RunRef, To, chosen_range
from nucmon.formats.text import clean


def advise(
    run: RunRef,
    deck: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="ADARUN cards, adanuc.log or DBnnn.INI, for what a listing lacks."
        ),
    ] = None,
    as_json: AsJson = False,
    start: From = None,
    end: To = None,
    html: Html = None,
) -> None:
    """Say what is wrong in a run and what to set, worst first.

    With --html it also predicts the effect of its advice, which can take some seconds.

    \b
    Examples:
      nucmon advise structure-full
      nucmon advise night.duckdb --deck nucleus.jcl
      nucmon advise night.duckdb --deck nucleus.jcl --html change.html
      nucmon advise last --from 5m --json
    """
    from nucmon.analysis.span import Span
    from nucmon.diagnosis.consultation import consult
    from nucmon.diagnosis.deck import GivenDeck
    from nucmon.live.runs import open_for_queries

    if html:
        check_page(html, run, deck, as_json=as_json)
    given = GivenDeck.read(deck) if deck else None
    with open_for_queries(run) as opened:
        start_s, end_s = chosen_range(run, opened.timeline, start, end)
        consultation = consult(Span.between(opened.timeline, start_s, end_s), given)
        for failure in consultation.failures:
            print(clean(f"nucmon: warning: {failure}"), file=sys.stderr)
        if as_json:
            print(json.dumps(consultation.to_json(), indent=2))
        else:
            print(*consultation.lines(), sep="\n", flush=True)
        if html:
            from nucmon.cli.experiment import interrupt_on_sigterm
            from nucmon.experiments.documents.advice import advice_document
            from nucmon.experiments.documents.subject import Subject

            interrupt_on_sigterm()
            subject = Subject.of(run, opened, deck, start_s, end_s)
            write_page(html, advice_document(subject, consultation, given).html())
