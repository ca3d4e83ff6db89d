"""The displays of adaopr."""

from collections.abc import Iterable

from nucmon.importing.importer import Imported, Listing


def read(listing: Listing) -> Iterable[Imported]:
    return ()
