"""`nucmon verify` checks that a database is sound."""

import json
from pathlib import Path
from typing import Annotated

import typer


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The database, as given to --db.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print counts and problems.")] = False,
) -> None:
    """Check a database's checksums, indexes and invariants.

    It changes nothing, and exits 1 if a check fails.

    \b
    Example:
      nucmon run --db ./db --duration 10s
      nucmon verify ./db
    """
    from nucmon import _engine
    from nucmon.formats.text import clean

    result = json.loads(_engine.verify(str(folder)))
    problems = result["problems"]
    if as_json:
        print(json.dumps({"ok": not problems, **result}, indent=2))
    else:
        for problem in problems:
            print(clean(problem))
        if result["recovery_pending"]:
            print("An autorestart is pending. This is the database as its next start will find it.")
        verdict = (
            f"{len(problems)} problem{'s' * (len(problems) > 1)}" if problems else "no problems"
        )
        print(
            f"{clean(str(folder))}: {verdict}. Blocks: {result['blocks']:,}; "
            f"records: {result['records']:,}; index entries: {result['index_entries']:,}"
        )
    if problems:
        raise typer.Exit(1)
