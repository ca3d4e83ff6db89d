"""What a plan must keep to: the user's objectives, and the usual guidelines."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from nucmon.analysis.expression import Expression, Kind, parse_expression
from nucmon.analysis.vocabulary import percentile_name, unknown_figure
from nucmon.errors import InputError
from nucmon.experiments.trials.overload import LEAST_SERVED_SHARE
from nucmon.experiments.whatif.evidence import THREADS
from nucmon.experiments.whatif.projection import PROJECTED, SERVED
from nucmon.formats.mistakes import located
from nucmon.formats.text import listed

KEEPING_UP = f"{SERVED} >= {100 * LEAST_SERVED_SHARE:.0f}"

GUIDELINES = (
    "wait_page_pct < 10",
    "structure_full_per_s == 0",
    "knee_used_pct < 70",
    "cpu_busy_pct < 80",
    "nucleus_busy_pct < 80",
    "arm_busy_pct < 40",
    f"{THREADS} < 70",
    "queue_fill_pct < 85",
)
"""A cause comes before what may be only its symptom. The manual gives the source of each."""


@dataclass(frozen=True, slots=True)
class Objective:
    expression: Expression
    is_own: bool  # the user's, not a guideline

    @property
    def text(self) -> str:
        return self.expression.text

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.expression.references))

    def is_met(self, figures: Mapping[str, float]) -> bool:
        return self.expression.evaluate(lambda reference: figures.get(reference.name)) is True

    def gain(self, before: Mapping[str, float], after: Mapping[str, float]) -> float:
        """The factor by which its figures have improved."""
        factors = []
        for name in self.names:
            old, new = (figures.get(name, 0.0) + 1e-9 for figures in (before, after))
            factors.append(new / old if PROJECTED[name].better == "higher" else old / new)
        return math.prod(factors)


def parse_objectives(texts: Sequence[str]) -> list[Objective]:
    found = []
    for text in texts:
        with located("--objective"):
            in_full = re.sub(r"(?i)(?<![\w.])p(50|99)(?![\w.])", r"response_p\1_us", text)
            found.append(Objective(parse_expression(in_full, _resolve), is_own=True))
            if any(each.over for each in found[-1].expression.references):
                raise InputError("a period has no intervals, so it takes no max() or min()")
            if not found[-1].names:
                raise InputError(f"'{found[-1].text}' names no figure")
            if any(each.has_range for each in found[-1].expression.references):
                raise InputError("an objective holds in every period, so it takes no time range")
    return found


def objectives_for(
    own: Sequence[Objective], told: Collection[str], run_name: str, guidelines: bool
) -> list[Objective]:
    """Add the guidelines whose figures can be told. An objective replaces that for its figure."""
    named = [name for objective in own for name in objective.names]
    if untold := [name for name in dict.fromkeys(named) if name not in told]:
        raise InputError(
            f"--objective: {listed(untold)} cannot be predicted from {run_name}. "
            f"These can: {', '.join(name for name in PROJECTED if name in told)}"
        )
    usual = [
        Objective(parse_expression(text, _resolve), is_own=False)
        for text in (*(GUIDELINES if guidelines else ()), KEEPING_UP)
    ]
    if "batch_pct" in told:  # batch work is meant to take all the processor time that is left
        named.append("cpu_busy_pct")
    return [*(o for o in usual if o.names[0] in told and o.names[0] not in named), *own]


def _resolve(typed: str) -> tuple[str, Kind]:
    if typed.lower() in PROJECTED:
        return typed.lower(), "number"
    hint = "A plan predicts rates, shares and times, such as etr, cpu_busy_pct and response_p99_us."
    if percentile_name(typed):
        raise InputError("a plan predicts two percentiles: response_p50_us and response_p99_us")
    if typed.lower().partition(".")[0] in ("command", "file", "alerts", "verdict"):
        raise InputError(f"{typed} cannot be predicted. {hint}")
    raise unknown_figure(typed, PROJECTED, hint=hint)
