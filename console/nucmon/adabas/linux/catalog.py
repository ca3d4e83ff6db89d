"""The parameters of a nucleus on Linux, Unix and Windows, under the names in adanuc.log.

The names come from a nucleus's log and from Software AG's specification of the REST server. Neither
gives defaults or upper limits, so none is declared, and a value that a file lacks stays unknown. A
live source lays the server's own defaults and limits over these declarations.

They are not ADARUN parameters, so `restart` stays None. One that needs a restart is `deferred`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nucmon.settings.parameter import Parameter, Unit

_SECONDS = "in seconds"  # declared as counts, because Adabas takes TT=240 and not TT=4m


def _static(name: str, unit: Unit, text: str, **facts: Any) -> Parameter:
    return Parameter(name, unit, f"{text}.", live=False, deferred=True, **facts)


def _dynamic(name: str, unit: Unit, text: str, **facts: Any) -> Parameter:
    return Parameter(name, unit, f"{text}.", **facts)


def _switch(name: str, text: str) -> Parameter:
    return _static(name, Unit.CHOICE, text, choices=("YES", "NO"))


def _group(group: str, *parameters: Parameter) -> tuple[Parameter, ...]:
    return tuple(replace(parameter, group=group) for parameter in parameters)


_DECLARED = (
    *_group(
        "Pools and queues",
        _static("LBP", Unit.BYTES, "The size of the buffer pool", minimum=1),
        _static("LWP", Unit.BYTES, "The size of the work pool, for searches and sorts", minimum=1),
        _static("LAB", Unit.BYTES, "The size of the attached buffers, which carry commands"),
        _static("LABX", Unit.BYTES, "The size of the extended attached buffers"),
        _static("NT", Unit.COUNT, "Threads, each of which runs one command at a time", minimum=1),
        _static("NU", Unit.COUNT, "Places in the user queue, one for each session", minimum=1),
        _static("NCL", Unit.COUNT, "Places in the client queue, for clients' threads", minimum=1),
        _dynamic("NISNHQ", Unit.COUNT, "The records that one user may hold; 0 sets no limit"),
    ),
    *_group(
        "Time limits",
        _dynamic("TT", Unit.COUNT, f"The longest transaction, {_SECONDS}", minimum=1),
        _dynamic("TNAA", Unit.COUNT, f"The idle limit of users who read, {_SECONDS}", minimum=1),
        _dynamic("TNAE", Unit.COUNT, f"The idle limit of users who update, {_SECONDS}", minimum=1),
        _dynamic("TNAX", Unit.COUNT, f"The idle limit of exclusive users, {_SECONDS}", minimum=1),
    ),
    *_group(
        "Buffer flush",
        _dynamic(
            "WRITE_LIMIT",
            Unit.COUNT,
            "The percentage of the buffer pool that may be changed before a flush begins; "
            "0 leaves it to the nucleus",
            maximum=100,
        ),
        _dynamic("BFIO_PARALLEL_LIMIT", Unit.COUNT, "The writes that a flush may start at a time"),
        _dynamic("READ_PARALLEL_LIMITS", Unit.TEXT, "The limits on reads that run in parallel"),
    ),
    *_group(
        "Logs",
        _switch("PLOG", "Whether the nucleus writes a protection log"),
        _switch("BI", "Whether the protection log has before images"),
        _static("LPXA", Unit.COUNT, "The part of WORK's protection area for XA transactions"),
        _dynamic("LOGGING", Unit.TEXT, "What the command log records"),
        _static("CLOGBMAX", Unit.BYTES, "The most bytes of a buffer that the command log keeps"),
        _static("CLOGLAYOUT", Unit.COUNT, "The layout of the command log's records"),
    ),
    *_group(
        "Nucleus",
        _static("DBID", Unit.COUNT, "The database's id", minimum=1),
        _dynamic("OPTIONS", Unit.TEXT, "The nucleus's options, as a list"),
        _static("AR_CONFLICT", Unit.TEXT, "What an autorestart does when it meets a conflict"),
        _static("ADABAS_ACCESS", Unit.TEXT, "Which of the system's users may call the database"),
        _switch("AB32BIT", "Whether the attached buffers are within reach of 32-bit clients"),
        _static("USEREXITS", Unit.TEXT, "The user exits that the nucleus calls"),
        _static("APU_UNITS", Unit.COUNT, "Adabas processing units (APUs)"),
        _static("APU_WORKERS", Unit.COUNT, "The worker threads of each APU"),
        _static("APU_RECVS", Unit.COUNT, "The receiver threads of each APU"),
    ),
    *_group(
        "Replication",
        _static("RPL_BLOCKS", Unit.COUNT, "Replication's limit on blocks"),
        _static("RPL_RECORDS", Unit.COUNT, "Replication's limit on records"),
        _static("RPL_TOTAL", Unit.COUNT, "Replication's total limit"),
    ),
    *_group(
        "Network",
        _switch("ADATCP", "Whether clients can connect over TCP"),
        _static("PORTNUMBER", Unit.COUNT, "The port for TCP clients", maximum=65535),
        _static("TCPATB", Unit.COUNT, "The attached buffers for TCP clients"),
        _static("TCPRECEIVER", Unit.COUNT, "The receiver threads for TCP clients"),
        _static("TCPCONNECTIONS", Unit.COUNT, "The most TCP connections"),
        _static("SSLPORT", Unit.COUNT, "The port for TLS clients", maximum=65535),
        _static("SSLVERIFY", Unit.COUNT, "How a client's certificate is verified"),
        _static("SSLCERTFILE", Unit.TEXT, "The file of the nucleus's certificate"),
        _static("SSLKEYFILE", Unit.TEXT, "The file of that certificate's key"),
        _static("SSLCAFILE", Unit.TEXT, "The file of trusted certificate authorities"),
        _static("SSLCADIRECTORY", Unit.TEXT, "The folder of trusted certificate authorities"),
    ),
)

PARAMETERS: Mapping[str, Parameter] = {parameter.name: parameter for parameter in _DECLARED}
"""The password of the TLS key is left out on purpose, so that it never becomes a setting."""

_REST_NAMES = {
    "AR": "AR_CONFLICT",
    "BFIO": "BFIO_PARALLEL_LIMIT",
    "ADATCPPORT": "PORTNUMBER",
    "ADATCPATB": "TCPATB",
    "ADATCPRECEIVER": "TCPRECEIVER",
    "ADATCPCONNECTIONS": "TCPCONNECTIONS",
}


def own_name(name: str) -> str:
    """The catalogue's name for a parameter as a file or either version of the REST server has it.

    A name that the catalogue does not know comes back in upper case.
    """
    name = name.upper()
    return name.replace("_", "") if name.startswith("SSL_") else _REST_NAMES.get(name, name)


def is_secret(name: str) -> bool:
    """Whether the value must never be shown or stored."""
    return "PASSW" in name.upper()
