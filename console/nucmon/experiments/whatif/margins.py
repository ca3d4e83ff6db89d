"""How far predictions have been wrong, which sets how far a range reaches beyond its cases.

The cases of a prediction cover what the evidence leaves open, such as the shape of the miss curve.
The margins cover the method's own error. `make bench-whatif ARGS=--write` measures them, and
writes margins.json.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import msgspec

from nucmon.experiments.whatif.evidence import READS, Kind

MARGINS_FILE = Path(__file__).with_name("margins.json")

_TRUTH: Mapping[Kind, str] = {
    "host": "runs of nucmon's engine on one computer",
    "listing": "listings made from modelled runs, not from a running Adabas",
    "modelled": "modelled runs, so it leaves out the model's own error against a real machine",
}


@dataclass(frozen=True, slots=True)
class Margins:
    """The errors of one method on one kind of run. Each is the logarithm of a factor."""

    pairs: int = 0  # of a run and the truth, on which they were measured
    figures: Mapping[str, float] = field(default_factory=dict)
    # Where work arrives at a rate, an error in its cost grows with the queues. So the best and the
    # worst case are tried with less and more work.
    growth: float = 0.0  # for each unit of the logarithm of the load
    memory: float = 0.0  # for each unit of the logarithm of the memory for blocks

    def widened(self, name: str, value: float, base: float | None, direction: int) -> float:
        """Move a predicted value up (1) or down (-1) by its margin. `base` is the run's own."""
        moved = value * math.exp(direction * self.figures.get(name, 0) * stretch(value, base))
        return min(moved, max(value, 100.0)) if name.endswith("_pct") else moved

    def explained(self, kind: Kind) -> str:
        return (
            "The range is wide enough for about nine true values in ten, judging by the errors "
            f"on {self.pairs} pairs of {_TRUTH[kind]}."
        )


def stretch(value: float, base: float | None) -> float:
    """How many margins a value gets. The larger the predicted change, the larger its error."""
    return 1 + abs(math.log(value / base)) if value > 0 and base else 1.0


def margins_for(kind: Kind, method: str) -> Margins:
    if method == "curve":  # it has the errors that it has inside a fitted model, at a fixed load
        fitted = margins_for(kind, "model")
        return replace(fitted, figures={**fitted.figures, "reads_per_s": fitted.figures[READS]})
    return measured_margins()[kind][method]


@cache
def measured_margins() -> dict[Kind, dict[str, Margins]]:
    return msgspec.json.decode(MARGINS_FILE.read_bytes(), type=dict[Kind, dict[str, Margins]])
