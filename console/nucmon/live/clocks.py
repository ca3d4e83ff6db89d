"""The clocks of a run. Real time passes by itself, and virtual time as a model is computed."""

import time
from collections.abc import Callable
from dataclasses import replace

from nucmon.errors import InputError
from nucmon.live.pace import Pace, parse_factor
from nucmon.source import Operation, Source
from nucmon.source.virtual import PAUSE, RESUME, VirtualTime

_TURN_S = 0.04  # the real time that one turn computes for, during which commands wait
_LEAST_STRIDE_S = 0.001
_REST_S = 0.1
_MOST_DEBT_S = 0.5  # a model that falls further behind the wall clock does not catch up
_WINDOW_S = 2.0
_KEEPING_UP = 0.9


class RealClock:
    """The clock of a source that runs by itself."""

    pace = None

    def __init__(self, source: Source) -> None:
        self.now = source.now

    def approach(self, t: float) -> float:
        """Return how long it is until `t`."""
        return t - self.now()

    def operate(self, operation: Operation, argument: str) -> str:
        raise InputError(f"{operation.name} needs virtual time; this source's clock runs by itself")


class VirtualClock:
    """Advances a model in short turns, at the speed that `pace` sets."""

    def __init__(
        self,
        model: VirtualTime,
        start_t: float,
        pace: Pace,
        warn: Callable[[str], None] = lambda text: None,
        wall: Callable[[], float] = time.monotonic,
    ) -> None:
        self._model = model
        self._t = start_t
        self._warn = warn
        self._wall = wall
        self._stride_s = _LEAST_STRIDE_S  # the virtual time that one turn gets through
        self._set(pace)

    def now(self) -> float:
        """Return the time last asked of the model. Its own clock may be rounded down."""
        return self._t

    def approach(self, t: float) -> float:
        """Advance one turn towards `t`, and return how long to wait before the next turn."""
        if self.pace.paused:
            return _REST_S
        factor = self.pace.factor
        self._measure()
        allowed_t = t if factor is None else min(t, self._owed_t(factor))
        self._take_turn(allowed_t)
        if factor is None or self._t < allowed_t:
            return 0.0
        return min((t - self._t) / factor, _REST_S)

    def operate(self, operation: Operation, argument: str) -> str:
        """Carry out PAUSE, RESUME or PACE, and return a line that describes the new pace."""
        if operation == PAUSE:
            self._set(Pace(self.pace.factor, paused=True))
        elif operation == RESUME:
            self._set(Pace(self.pace.factor))
        elif argument:
            self._set(Pace(parse_factor(argument)))
        if self.pace.paused:
            return "Virtual time is paused; RESUME lets it run again"
        return f"Virtual time runs {'flat out' if self.pace.factor is None else f'at {self.pace}'}"

    def _set(self, pace: Pace) -> None:
        self.pace = pace
        self._warned = False
        self._anchor: tuple[float, float] | None = None  # the wall clock, and virtual time then
        self._window: tuple[float, float] | None = None

    def _owed_t(self, factor: float) -> float:
        """Return the virtual time that should have been reached by now."""
        wall_s = self._wall()
        since_s, since_t = self._anchor or (wall_s, self._t)
        owed_t = min(since_t + (wall_s - since_s) * factor, self._t + _MOST_DEBT_S * factor)
        self._anchor = (wall_s, owed_t)
        return owed_t

    def _take_turn(self, until_t: float) -> None:
        until_t = min(until_t, round(self._t + self._stride_s, 6))
        if until_t <= self._t:
            return
        began_s = self._wall()
        self._model.advance(until_t)
        fitting_s = (until_t - self._t) * _TURN_S / max(self._wall() - began_s, 1e-9)
        self._stride_s = max(min(fitting_s, 2 * self._stride_s), _LEAST_STRIDE_S)
        self._t = until_t

    def _measure(self) -> None:
        wall_s, factor = self._wall(), self.pace.factor
        since_s, since_t = self._window = self._window or (wall_s, self._t)
        if wall_s - since_s < _WINDOW_S:
            return
        self._window = (wall_s, self._t)
        reached = (self._t - since_t) / (wall_s - since_s)
        keeping_up = factor is not None and reached >= factor * _KEEPING_UP
        self.pace = replace(self.pace, reached=None if keeping_up else reached)
        if self.pace.behind and not self._warned:
            self._warned = True
            self._warn(
                f"The model cannot keep up: virtual time runs at {self.pace}. Its figures are not "
                "affected. A smaller machine.scale or a longer --interval makes it faster."
            )
