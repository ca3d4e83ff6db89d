"""What a source adds to `Source` if its clock moves only when it is told to."""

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
    """Having `advance` is what marks such a source, so one that runs by itself must not have it."""

    def advance(self, until_s: float) -> None:
        """Compute until `now()` is `until_s`, without the GIL. An earlier time does nothing.

        It returns early, at the very moment, once the source has finished or failed. What the
        source does must depend neither on how its time is cut into calls nor on when it is sampled.
        """
