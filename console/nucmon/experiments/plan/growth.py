"""Yearly growth of the load and of the data, and the conditions that it leads to in each month."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from nucmon.errors import InputError
from nucmon.experiments.whatif.forecast import Range
from nucmon.experiments.whatif.stand_in import MOST_FACTOR, Conditions, Outlook
from nucmon.formats.text import quoted
from nucmon.settings.parameter import Value

_PERCENT = re.compile(r"([-+]?[0-9]{1,6}(?:[.,][0-9]{1,2})?)\s*(%?)")
_LEAST_PCT = -90


@dataclass(frozen=True, slots=True)
class Growth:
    """Compound growth in percent a year. Its ranges are single values unless it was estimated."""

    load_pct: Range
    data_pct: Range

    @classmethod
    def of(cls, load_pct: float, data_pct: float) -> Self:
        return cls(*(Range(pct, pct, pct) for pct in (load_pct, data_pct)))

    def conditions(self, months: int, outlook: Outlook, changes: Mapping[str, Value]) -> Conditions:
        load, data = (
            (1 + rates[1 + outlook.lean] / 100) ** (months / 12)
            for rates in (self.load_pct, self.data_pct)
        )
        return Conditions(load, data, changes)

    def check_reach(self, months: int) -> None:
        for outlook in Outlook:
            end = self.conditions(months, outlook, {})
            for what, factor in (("load", end.load), ("data", end.data)):
                if not 1 / MOST_FACTOR <= factor <= MOST_FACTOR:
                    raise InputError(
                        f"the {what} could reach {factor:.4g} times today's, and a run cannot "
                        f"support a plan beyond a factor of {MOST_FACTOR}. Give fewer --years, or "
                        "another --growth"
                    )


def parse_growth(text: str) -> float:
    """Read `25%` or `25`. A bare fraction such as 0.25 or 1.25 could mean two things."""
    if not (match := _PERCENT.fullmatch(text.strip())):
        raise InputError(f"{quoted(text)} is not a yearly growth; write it like 25%")
    pct = float(match[1].replace(",", "."))
    if not match[2] and not pct.is_integer():
        raise InputError(f"{quoted(text)} could be a factor or a percentage; write it like 25%")
    if pct < _LEAST_PCT:
        raise InputError(f"{quoted(text)} is out of range; the least is {_LEAST_PCT}%")
    return pct
