"""`--source adabas:URL`: Adabas on Linux, Unix and Windows, through its REST administration server.

- `address`, `client` and `reply_file` talk to the server, and `polling` decides what to ask when.
- `fields` and `replies` read its answers.
- `sampling` and `counters` make a sample of the statistics, and `activity`, `queues` and
  `queue_rows` of the queues. `description` declares its tables and screens.
- `parameters` reads and changes settings, and `source` joins the parts.
"""

from nucmon.source import Request, Source
from nucmon.source.protocol import Remote


@Remote
def open_source(request: Request) -> Source:
    """Opens the source. The HTTP client is imported only here, so that listing plugins is quick."""
    from nucmon_plugins.adabas_rest.source import open_database

    return open_database(request)
