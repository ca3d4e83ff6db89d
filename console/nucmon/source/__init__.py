"""What nucmon watches: the source protocol, a base class, screens as data and a loader."""

from nucmon.source.protocol import (
    Applied,
    Change,
    Description,
    Event,
    EventKind,
    Level,
    Opener,
    Operation,
    Preview,
    Remote,
    Request,
    RowAction,
    Shared,
    Source,
)

__all__ = [
    "Applied",
    "Change",
    "Description",
    "Event",
    "EventKind",
    "Level",
    "Opener",
    "Operation",
    "Preview",
    "Remote",
    "Request",
    "RowAction",
    "Shared",
    "Source",
]
