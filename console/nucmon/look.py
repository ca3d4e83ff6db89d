"""The released name of nucmon.source.look."""

from nucmon.source.look import Alert, Cell, Group, Look, Page, RowList, View

__all__ = ["Alert", "Cell", "Group", "Listing", "Look", "Page", "RowList", "View"]

Listing = RowList
