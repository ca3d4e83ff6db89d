"""`nucmon check` reports what a deck or a Linux parameter file sets, and what is wrong with it."""

import json
from pathlib import Path
from typing import Annotated

import typer


def check(
    deck: Annotated[
        Path,
        typer.Argument(
            metavar="DECK", help="ADARUN cards, bare or in JCL; or an adanuc.log or DBnnn.INI."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print settings and findings.")] = False,
) -> None:
    """Find the mistakes in an ADARUN deck, adanuc.log or DBnnn.INI.

    It exits 1 if the deck has errors, which include whatever real Adabas would refuse. It also
    takes the adanuc.log or DBnnn.INI of Adabas for Linux.

    \b
    Example:
      nucmon check nucleus.jcl
    """
    from nucmon.adabas.parameter_files import review_file
    from nucmon.formats.text import clean

    review = review_file(deck)
    levels = [finding.adabas_level for finding in review.findings]
    if as_json:
        findings = [
            {"level": f.adabas_level, "name": f.name, "message": f.message, "line": f.line}
            for f in review.findings
        ]
        print(json.dumps({"settings": review.settings, "findings": findings}, indent=2))
    else:
        for finding in review.findings:
            place = f"{deck}:{finding.line}" if finding.line else deck
            print(clean(f"{place}: {finding.adabas_level}: {finding.message}"))
        counts = {
            "parameter": len(review.settings),
            "error": levels.count("error"),
            "warning": levels.count("warning"),
        }
        print(", ".join(f"{n} {word}{'' if n == 1 else 's'}" for word, n in counts.items()))
    if "error" in levels:
        raise typer.Exit(1)
