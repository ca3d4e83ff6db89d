"""`nucmon import` turns an administrator's listing into a recording, or adds it to a history."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from nucmon.cli.history import import_into
from nucmon.cli.options import MAX_ID, Dbid, Overwrite, Record
from nucmon.cli.reading import AsJson
from nucmon.errors import InputError
from nucmon.formats.text import clean


def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="A listing, a whole log, or SMF records. With --history, give any number of "
            "files, folders and recordings.",
        ),
    ],
    record: Record = None,
    overwrite: Overwrite = False,
    report: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**9, help="Import only the file's Nth report."),
    ] = None,
    importer: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="Try only this importer.")
    ] = None,
    as_json: AsJson = False,
    history: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the reports to this history, which may be new."),
    ] = None,
    dbid: Dbid = None,
    nucid: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_ID,
            help="The nucleus, where a cluster's member does not name it.",
        ),
    ] = None,
) -> None:
    """Import what Adabas printed, or its SMF records.

    That is a nucleus's statistics or operator replies, adamon, adaopr, adanuc.log or DBnnn.INI.
    Each report in the file becomes a recording for advise, whatif, report, compare and sql. With
    --history, the reports go into one file instead, for `nucmon history`.

    \b
    Examples:
      nucmon import DDPRINT.txt --record night.duckdb
      nucmon import joblog.txt --report 2 --json
      nucmon import archive/db12 --history site.duckdb --dbid 12
    """
    if history is not None:
        from nucmon.history.gathering import Identity

        if record or overwrite or report:
            raise InputError("--history takes every report, and goes without --record or --report")
        import_into(history, paths, Identity(dbid, nucid), importer, as_json)
    elif dbid or nucid:
        raise InputError(f"{'--dbid' if dbid else '--nucid'} goes with --history FILE")
    elif len(paths) > 1:
        raise InputError("give one file, or add --history FILE to import many")
    else:
        _record(paths[0], record, overwrite, report, importer, as_json)


def _record(
    file: Path,
    record: Path | None,
    overwrite: bool,
    report: int | None,
    importer: str | None,
    as_json: bool,
) -> None:
    from nucmon.importing.reports import Importers
    from nucmon.live.configuration import load_config

    if overwrite and record is None:
        raise InputError("--overwrite goes with --record FILE")
    max_bytes = load_config().recordings_max_bytes
    accounts = []
    with Importers(importer).read(file, report) as found:
        from nucmon.importing.account import account, account_lines
        from nucmon.importing.recording import record_reports

        for each, recorder in record_reports(found.reports, file, record, max_bytes, overwrite):
            accounts.append(told := account(each, recorder))
            if not as_json:
                print(*account_lines(told, numbered=len(found.reports) > 1), "", sep="\n")
            else:
                for warning in told["warnings"]:
                    print(clean(f"nucmon: warning: {file}: {warning}"), file=sys.stderr)
    for problem in found.problems:
        print(clean(f"nucmon: warning: {problem}"), file=sys.stderr)
    if as_json:
        problems = [str(problem) for problem in found.problems]
        print(json.dumps({**told, "problems": problems, "reports": accounts}, indent=2))
    else:
        name = shlex.quote(str(record)) if record else "last"
        print(clean(f"Next: nucmon advise {name} --deck YOUR.DECK"))
