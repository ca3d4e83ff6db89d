"""The verdict and the findings with which a report or a piece of advice opens, as plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Item:
    """One finding."""

    level: str  # error, warning or info
    heading: str
    parts: Sequence[tuple[str, str]]  # a label and a paragraph each


@dataclass(frozen=True, slots=True)
class Opening:
    level: str  # of the verdict: error, warning, unknown or none
    title: str
    items: Sequence[Item]
    footnote: str
    json: Mapping[str, Any]  # the same under the keys `verdict` and `findings`
