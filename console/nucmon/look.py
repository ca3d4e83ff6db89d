"""The released name of nucmon.source.look."""

from nucmon.source.look import Alert, Cell, Group, Listing, Look, Page, View

__all__ = ["Alert", "Cell", "Group", "Listing", "Look", "Page", "View"]
