"""The parameters in adanuc.log and DBnnn.INI."""

from collections.abc import Iterable

from nucmon.importing.importer import Imported, Listing


def read(listing: Listing) -> Iterable[Imported]:
    return ()
