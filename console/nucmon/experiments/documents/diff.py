"""Numbers the lines of a unified diff, for a reader who has the file on paper."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nucmon.experiments.documents.secrets import without_secrets

_HUNK = re.compile(r"@@ -(\d+)")
_KINDS = {" ": "kept", "-": "removed", "+": "added", "@": "hunk"}


class DiffLine(NamedTuple):
    kind: str  # kept, removed, added or hunk
    number: int | None  # in the present file
    text: str  # with its sign


def numbered(diff: str) -> Iterator[DiffLine]:
    number = 0
    for line in diff.splitlines()[2:]:  # the first two lines name the file
        kind, text = _KINDS[line[0]], without_secrets(line.expandtabs())
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        if kind in ("kept", "removed"):
            yield DiffLine(kind, number, text)
            number += 1
        else:
            yield DiffLine(kind, None, text)
