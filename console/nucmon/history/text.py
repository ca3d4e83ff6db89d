"""A history as plain text."""

import textwrap
from collections.abc import Iterable, Iterator

from nucmon.formats.text import clean
from nucmon.history import wording
from nucmon.history.reading import RECENT_DAYS, Overview
from nucmon.history.schema import UnusualDay

_WIDTH = 100


def history_lines(overview: Overview, name: str, *, in_full: bool) -> Iterator[str]:
    """`in_full` tells all about each database, and is meant for one."""
    yield clean(f"History {name}: {wording.extent(overview.databases)}")
    if overview.caution:
        yield overview.caution
    if not overview.databases:
        return
    sections = [
        wording.databases_section(overview),
        wording.limits_section(overview.databases, dated_only=not in_full),
        *(wording.changes_section(each) for each in overview.databases if in_full),
    ]
    for section in sections:
        yield from ("", *section.lines())
    if in_full:
        days = [day for each in overview.databases for day in each.unusual_days]
        yield from _unusual_lines("Unusual days", days)
    else:
        title = f"Unusual days in the last {RECENT_DAYS // 7} weeks"
        yield from _unusual_lines(title, wording.recent_unusual_days(overview))


def _unusual_lines(title: str, days: Iterable[UnusualDay]) -> list[str]:
    texts = (clean(f"{d.day}, database {d.dbid}. {wording.unusual_text(d)}") for d in days)
    paragraphs = (
        textwrap.fill(text, _WIDTH, initial_indent="  ", subsequent_indent="    ") for text in texts
    )
    return ["", title, *(list(paragraphs) or ["  None."])]
