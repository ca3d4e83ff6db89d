"""`nucmon profile` prints the built-in machine and database profiles, to be copied and edited."""

import sys
from typing import Annotated

import typer

from nucmon.formats.mistakes import unknown


def profile(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A machine or a database.")
    ] = None,
) -> None:
    """List the modelled machines and databases, or print one.

    \b
    Example:
      nucmon profile zec12 > ours.toml     # then edit it
      nucmon --set machine=ours.toml
    """
    from nucmon.analysis.section import align
    from nucmon.engine.model.profile import KINDS, built_in_profiles, load_profile

    found = {each: (kind, path) for kind in KINDS for each, path in built_in_profiles(kind).items()}
    if name is None:
        rows = [(f"{kind}={n}", load_profile(kind, n).title) for n, (kind, _) in found.items()]
        print("\n".join(align(rows, (False, False))))
    elif name.lower() in found:
        sys.stdout.buffer.write(found[name.lower()][1].read_bytes())
    else:
        raise unknown("profile", name, found)
