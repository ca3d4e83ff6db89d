"""The method and the operations of a source in virtual time, whose clock nucmon advances."""

from typing import Protocol, runtime_checkable

from nucmon.source.protocol import Operation

PAUSE = Operation("PAUSE", "Stop virtual time", changes=True)
RESUME = Operation("RESUME", "Let virtual time run again", changes=True)
PACE = Operation(
    "PACE",
    "Run virtual time so many times as fast as the clock, or with MAX flat out",
    usage="=FACTOR",
    changes=True,
)
PACING = (PAUSE, RESUME, PACE)
"""A source in virtual time declares these among its operations. The session carries them out."""


@runtime_checkable
class VirtualTime(Protocol):
    """A source is recognised by its `advance` method, so one in real time must not have it."""

    def advance(self, until_s: float) -> None:
        """Compute until `now()` is `until_s`, without the GIL. An earlier time does nothing.

        It returns early if the source finishes or fails, with the clock at that moment. The results
        must not depend on how the time is divided among calls, or on when samples are taken.
        """
