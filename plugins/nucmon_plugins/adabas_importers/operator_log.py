"""Replies to operator commands in a system log."""

from collections.abc import Iterable

from nucmon.importing.importer import Imported, Listing


def read(listing: Listing) -> Iterable[Imported]:
    return ()
