"""Writes the tables in docs/reference/settings.md from the declarations: `make reference`."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.settings.parameter import Parameter
from nucmon.settings.values import describe_range, format_value

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "settings.md"
MARKER = "<!-- The rest is written by `make reference`. -->\n"


def page() -> str:
    """The page as it should be."""
    lines = []
    for group, members in groupby(PARAMETERS.values(), key=lambda parameter: parameter.group):
        parameters = list(members)
        lines += ["", f"### {group}", ""]
        lines += _names(parameters) if parameters[0].ignored else _table(parameters)
    introduction, _ = PAGE.read_text().split(MARKER)
    return introduction + MARKER + "".join(f"{line}\n" for line in lines)


def _table(parameters: list[Parameter]) -> Iterator[str]:
    yield "| Name | Default | Takes | Live change | Meaning |"
    yield "|---|---|---|---|---|"
    for each in parameters:
        takes = describe_range(each)
        live = "per nucleus" if each.per_nucleus else "yes" if each.live else "no"
        default = format_value(each, each.default) or "none"
        yield f"| `{each.name}` | {default} | {takes} | {live} | {each.help} |"


def _names(parameters: list[Parameter]) -> list[str]:
    return textwrap.wrap(", ".join(sorted(each.name for each in parameters)) + ".", 100)


if __name__ == "__main__":
    PAGE.write_text(page())
