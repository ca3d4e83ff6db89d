"""Something that the reader of a document is told to do."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

_COLUMNS = 84  # what fits across a printed page


class Instruction(NamedTuple):
    text: str
    lines: Sequence[str] = ()  # to be typed as they are: commands, cards or settings


def command(*words: object) -> list[str]:
    """The lines of a nucmon command, quoted for a shell. A long one is continued at an option."""
    groups = ["nucmon"]
    for word in map(str, words):
        if word.startswith("--"):
            groups.append(word)
        else:
            groups[-1] += f" {shlex.quote(word)}"
    lines = groups[:1]
    for group in groups[1:]:
        if len(lines[-1]) + len(group) > _COLUMNS:
            lines[-1:] = [f"{lines[-1]} \\", f"    {group}"]
        else:
            lines[-1] += f" {group}"
    return lines
