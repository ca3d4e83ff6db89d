"""Defines the goals that tuning and tests judge runs by, and scores a run against a goal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nucmon.analysis.expression import Expression, parse_expression
from nucmon.analysis.vocabulary import Vocabulary
from nucmon.errors import InputError
from nucmon.metrics.catalog import FIGURES, Figure

GOALS: Mapping[str, Figure] = {
    "etr": FIGURES["etr"],
    "itr": FIGURES["itr"],
    "p99": FIGURES["response_p99_us"],
}
"""Those that AUTOTUNE can aim at."""

LEAST_ETR_SHARE = 0.9
"""The share of the original deck's ETR that a tuned run must keep.

Without this floor, a search could improve ITR or p99 simply by doing less work.
"""

_DIRECTED = re.compile(r"(?:(higher|lower)\s+)?(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class Goal:
    """A number to judge runs by. Unless it is a plain figure, it is named by its expression."""

    figure: Figure
    expression: Expression


def parse_goal(text: str, names: Vocabulary, *, directed: bool = True) -> Goal:
    """Reads a figure such as `p95`, or an expression such as `higher etr / cpu_busy_pct`.

    With `directed`, it is refused unless it is known whether higher or lower is better.
    """
    match = _DIRECTED.fullmatch(text.strip())
    assert match
    expression = parse_expression(match[2], names, "number")
    if not expression.references:
        raise InputError(f"'{expression.text}' names no figure")
    figure = _figure(expression, names)
    better: Any = (match[1] or "").lower() or figure.better
    if directed and not better:
        raise InputError(
            f"say which way is better, as in 'higher {expression.text}' or "
            f"'lower {expression.text}'"
        )
    return Goal(replace(figure, better=better), expression)


def _figure(expression: Expression, names: Vocabulary) -> Figure:
    """A figure keeps its unit and its direction over a time range, and within max() and min()."""
    text, first = expression.text, expression.references[0]
    unnamed = Figure(text, text, "number", "")
    if first.text != text:
        return unnamed
    inner = _figure(first.over, names) if first.over else names.figure(first.name) or unnamed
    return replace(inner, name=text, label=text) if first.over or first.has_range else inner


def merit(goal: Figure, figures: Mapping[str, float | None], least_etr: float) -> float:
    """Scores a run so that twice as good is twice as high. A run that does not count gets 0."""
    value = figures[goal.name]
    if value is None or value < 0 or (goal.name != "etr" and (figures["etr"] or 0) < least_etr):
        return 0.0
    return value if goal.better == "higher" else 1 / max(value, 1e-9)
