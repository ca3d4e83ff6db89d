"""`nucmon check` reports what a deck sets, and what is wrong with it."""

import json
from pathlib import Path
from typing import Annotated

import typer


def check(
    deck: Annotated[
        Path, typer.Argument(metavar="DECK", help="ADARUN cards, bare or in the nucleus's JCL.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print settings and findings.")] = False,
) -> None:
    """Check an ADARUN deck, and report each mistake with its line.

    It exits 1 if the deck has errors.

    \b
    Example:
      nucmon check nucleus.jcl
    """
    from nucmon.adabas.decks.reader import read_deck
    from nucmon.adabas.decks.review import review_deck
    from nucmon.formats.text import clean

    review = review_deck(read_deck(deck))
    levels = [finding.level for finding in review.findings]
    if as_json:
        findings = [
            {"level": f.level, "name": f.name, "message": f.message, "line": f.line}
            for f in review.findings
        ]
        print(json.dumps({"settings": review.settings, "findings": findings}, indent=2))
    else:
        for finding in review.findings:
            place = f"{deck}:{finding.line}" if finding.line else deck
            print(clean(f"{place}: {finding.level}: {finding.message}"))
        counts = {
            "parameter": len(review.settings),
            "error": levels.count("error"),
            "warning": levels.count("warning"),
        }
        print(", ".join(f"{n} {word}{'' if n == 1 else 's'}" for word, n in counts.items()))
    if "error" in levels:
        raise typer.Exit(1)
