"""`--source postgres:DSN`: a PostgreSQL server, of version 14 or later."""

from nucmon.formats.extras import needs_extra
from nucmon.source import Request, Source


def open_source(request: Request) -> Source:
    """Opens the source.

    The driver is imported only here, so that advice on a recording works without it.
    """
    with needs_extra("postgres", "--source postgres"):
        from nucmon_plugins.postgres.source import Postgres
    return Postgres(request)
