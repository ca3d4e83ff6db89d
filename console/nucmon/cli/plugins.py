"""`nucmon plugins` lists the installed plugins, and can check that they load."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from nucmon.cli.reading import AsJson
from nucmon.errors import NucmonError


def plugins(
    check: Annotated[
        bool, typer.Option("--check", help="Import each one, and exit 1 if any fails to load.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the installed plugins.

    They are sources, importers, advice rules and exporters. Without --check, none is imported.

    \b
    Examples:
      nucmon plugins
      nucmon plugins --check --json
    """
    from nucmon.analysis.section import Field, Section

    found = list(_installed(check))
    problems = [each["problem"] for each in found if each["problem"]]
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        keys = ["kind", "name", "package", "version", *["state"] * check]
        fields = [Field(key, key.capitalize(), "text") for key in keys]
        print(*Section("plugins", "Plugins", fields, found).lines(), *problems, sep="\n")
    if any(each["state"] == "failed" for each in found):
        raise typer.Exit(1)


def _installed(check: bool) -> Iterator[dict[str, str | None]]:
    from importlib.metadata import entry_points

    from nucmon.source.plugins import GROUPS, kind_of

    for group in GROUPS:
        for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
            state, problem = _loaded(group, entry.name) if check else (None, None)
            yield {
                "kind": kind_of(group),
                "name": entry.name,
                "package": entry.dist.name if entry.dist else None,
                "version": entry.dist.version if entry.dist else None,
                "entry_point": entry.value,
                "state": state,
                "problem": problem,
            }


def _loaded(group: str, name: str) -> tuple[str, str | None]:
    from nucmon.formats.extras import MissingExtraError
    from nucmon.source.plugins import Plugin

    try:
        Plugin(group, name)
    except NucmonError as error:
        return "needs an extra" if isinstance(error, MissingExtraError) else "failed", str(error)
    return "loads", None
