"""Writes the tables in docs/reference/metrics.md from the declarations: `make reference`."""

from collections.abc import Iterator
from pathlib import Path

from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.tables import STANDARD

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "metrics.md"
MARKER = "<!-- The rest is written by `make reference`. -->\n"


def page() -> str:
    """The page as it should be."""
    introduction = PAGE.read_text().partition(MARKER)[0]
    return introduction + MARKER + "".join(f"{line}\n" for line in (*_figures(), *_tables()))


def _figures() -> Iterator[str]:
    yield from ("", "## Figures", "", "| Name | Label | Unit | Better | Meaning |")
    yield "|---|---|---|---|---|"
    for each in FIGURES.values():
        yield f"| `{each.name}` | {each.label} | {each.unit} | {each.better or ''} | {each.help} |"


def _tables() -> Iterator[str]:
    yield from ("", "## Raw tables")
    for table in STANDARD:
        yield from ("", f"### `{table.name}`", "", f"{table.help}.", "")
        yield from ("| Column | Kind | Unit | Meaning |", "|---|---|---|---|")
        for each in table.columns:
            yield f"| `{each.name}` | {each.kind} | {each.unit} | {each.help} |"


if __name__ == "__main__":
    PAGE.write_text(page())
