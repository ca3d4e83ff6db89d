"""What nucmon watches. The protocol is offered here, beside a base class, screens and a loader."""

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
    "Request",
    "RowAction",
    "Shared",
    "Source",
]
