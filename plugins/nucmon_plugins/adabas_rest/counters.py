"""Turns the counters of one reply into totals since the run began, with a gap where they break."""

from collections.abc import Iterable
from typing import Literal

from nucmon.source.watching import Totals
from nucmon_plugins.adabas_rest.fields import total
from nucmon_plugins.adabas_rest.replies import Numbers

Break = Literal["reset", "leap"]

_MOST_PER_S = 1e9  # far beyond any nucleus, even for logical reads


class Counters:
    """Counters that are reset together. `totals` is empty whenever their growth is unknown."""

    def __init__(self) -> None:
        self.totals: Numbers = {}
        self._totals = Totals()
        self._ever_known: set[str] = set()
        self._last: dict[str, int] = {}
        self._last_t = 0.0
        self._before_reset: int | None = None

    def add(self, readings: Numbers, t: float, *, restarted: bool = False) -> Break | None:
        """Takes the readings at time `t`, and returns what broke their sequence, if anything."""
        known = {name: reading for name, reading in readings.items() if reading is not None}
        self.totals = {}
        if restarted:
            self._before_reset = None
            # A counter that this reply lacks has started from zero too.
            self._rebase(dict.fromkeys(self._last, 0) | known, t)
        elif known and (found := self._break(known, t)):
            self._rebase(known, t)
            return found
        elif known:
            self.totals = self._totals.add(None, known)
            self._ever_known |= known.keys()
            self._last, self._last_t = self._last | known, t
        return None

    def sum(self, names: Iterable[str]) -> int | None:
        """Unknown if a counter that was part of it is missing, because the sum would leap."""
        parts = [self.totals.get(name) for name in names if name in self._ever_known]
        return None if None in parts else total(*parts)

    def _break(self, known: dict[str, int], t: float) -> Break | None:
        growth = [reading - self._last.get(name, reading) for name, reading in known.items()]
        before_reset, self._before_reset = self._before_reset, None
        if min(growth) < 0:
            self._before_reset = sum(self._last.get(name, 0) for name in known)
            return "reset"
        # Counters that are back at their old height were not reset. One reply was wrong.
        recovered = before_reset is not None and sum(known.values()) >= before_reset
        too_fast = max(growth) > _MOST_PER_S * max(t - self._last_t, 1.0)
        return "leap" if recovered or too_fast else None

    def _rebase(self, known: dict[str, int], t: float) -> None:
        self._totals.rebase(None, known)
        self._last, self._last_t = self._last | known, t
