"""The ADARUN parameters, with the defaults and limits of Adabas 7.4.4 for mainframes."""

from dataclasses import replace
from enum import Enum
from typing import Any

from nucmon.adabas.devices import BLOCK_BYTES as BLOCK_BYTES  # released here
from nucmon.adabas.devices import DEFAULT_DEVICE
from nucmon.settings.parameter import Parameter, Unit

K, M, G = 1 << 10, 1 << 20, 1 << 30

# The engine refuses a count above _MAX_31_BIT. A value above Adabas's limit only gives a warning.
_MAX_31_BIT = 2 * G - 1
_MAX_24_BIT = 16 * M - 1

CARD_COLUMNS = 72
"""ADARUN reads a card up to this column."""

REPEATABLE = (
    *("CASSODSP", "CASSOEXT", "CASSOG64", "CASSOHSP", "CASSOL64", "CASSOV64"),
    *("CDATADSP", "CDATAEXT", "CDATAG64", "CDATAHSP", "CDATAL64", "CDATAV64"),
    *("CFILE", "CXFILE", "PREFICMD", "PREFIFIL", "PREFXCMD", "PREFXFIL"),
)
"""These name what to cache or prefetch, and their values add up. For others, the last one wins."""


class _Change(Enum):
    """Whether real Adabas needs a restart to change a parameter, and how certain that is."""

    RESTART = "Real Adabas needs a restart to change it."
    PROBABLY_RESTART = "Real Adabas probably needs a restart to change it."
    ONLINE = "Real Adabas can change it while it runs."
    PROBABLY_ONLINE = "Real Adabas can probably change it while it runs."


_RESTART, _PROBABLY_RESTART, _ONLINE, _PROBABLY_ONLINE = _Change


def _declare(name: str, unit: Unit, text: str, change: _Change, **facts: Any) -> Parameter:
    facts["restart"] = change in (_RESTART, _PROBABLY_RESTART)
    facts["restart_unverified"] = change in (_PROBABLY_RESTART, _PROBABLY_ONLINE)
    return Parameter(name, unit, f"{text}. {change.value}", **facts)


def _number(
    name: str,
    unit: Unit,
    text: str,
    change: _Change,
    default: int | None,
    minimum: int,
    adabas_maximum: int | None = None,
    **facts: Any,
) -> Parameter:
    facts.setdefault("maximum", None if unit is Unit.BYTES else _MAX_31_BIT)
    facts.update(default=default, minimum=minimum, adabas_maximum=adabas_maximum)
    return _declare(name, unit, text, change, **facts)


def _choice(
    name: str, text: str, change: _Change, default: str, choices: str = "YES NO", **facts: Any
) -> Parameter:
    facts.update(default=default, choices=tuple(choices.split()))
    return _declare(name, Unit.CHOICE, text, change, **facts)


def _group(group: str, *parameters: Parameter, **facts: Any) -> tuple[Parameter, ...]:
    return tuple(replace(parameter, group=group, **facts) for parameter in parameters)


_BYTES, _COUNT, _BLOCKS, _TICKS = Unit.BYTES, Unit.COUNT, Unit.BLOCKS, Unit.TICKS

# fmt: off
ACTED_ON = (
    *_group(
        "Pools and queues",
        _number("LBP", _BYTES, "Buffer pool: the ASSO and DATA blocks that a nucleus keeps in "
                "memory", _RESTART, 350_000, 80_000, _MAX_31_BIT),
        _number("NT", _COUNT, "Threads, each running one command at a time",
                _RESTART, 5, 3, maximum=250),
        _number("NC", _COUNT, "Command queue: commands waiting or running. When it is full, "
                "a command gets response 151", _RESTART, 200, 20, 32_767),
        _number("NU", _COUNT, "User queue: open sessions. When it is full, a new user gets "
                "response 72", _RESTART, 200, 20, _MAX_24_BIT),
        _number("NH", _COUNT, "Hold queue: records in hold. When it is full, a new hold gets "
                "response 145", _RESTART, 500, 20, _MAX_24_BIT),
        _number("NISNHQ", _COUNT, "Records that one user may hold; one more gets response 47. "
                "The default is 2 x NH / NU, and at least 20",
                _PROBABLY_ONLINE, 20, 1, 65_535),
        per_nucleus=True,
    ),
    *_group(
        "Caching Facility",
        _choice("CACHE", "Turn on the Caching Facility, where a nucleus keeps the blocks that "
                "leave its buffer pool", _PROBABLY_RESTART, "NO", abbreviation="CACH"),
        _number("CASSOMAXS", _BYTES, "The size of one Caching Facility area for ASSO blocks",
                _PROBABLY_ONLINE, M, 80_000, 2047 * M, abbreviation="CASSOM"),
        _number("CDATAMAXS", _BYTES, "The size of one Caching Facility area for DATA blocks",
                _PROBABLY_ONLINE, M, 80_000, 2047 * M),
        _number("CMAXCSPS", _COUNT, "The number of Caching Facility areas for ASSO, and for DATA",
                _PROBABLY_RESTART, 8, 1, 16, maximum=999),
        per_nucleus=True,
    ),
    *_group(
        "Buffer flush",
        _number("LFIOP", _BYTES, "The bytes of changed blocks that start a buffer flush, and the "
                "size of its phases. 0 makes flushes synchronous; 1 is a quarter of LBP",
                _PROBABLY_RESTART, 0, 0, _MAX_31_BIT),
        _number("FMXIO", _COUNT, "Parallel flush writes. With ASYTVS=YES it counts for each "
                "volume, up to 16. With ASYTVS=NO it is the total, and the default is 60",
                _ONLINE, 1, 1, 100),
        _choice("ASYTVS", "Flush volume by volume, instead of in block order",
                _ONLINE, "YES", abbreviation="ASY"),
    ),
    *_group(
        "Cluster",
        _choice("CLUSTER", "The kind of cluster: LOCAL shares memory, SYSPLEX a coupling facility",
                _PROBABLY_RESTART, "NO", "NO LOCAL SYSPLEX"),
        _number("CLUCACHESIZE", _BYTES, "The shared cache, where changed blocks wait for a flush. "
                "The default is 64M or more", _RESTART, None, 128 * K, 2 * G, step=4 * K),
        _number("CLULOCKSIZE", _BYTES, "The lock structure, at 128 bytes a held record. The "
                "default is 16M or more", _RESTART, None, 128 * K, 2 * G, step=4 * K),
        _choice("CLUCACHEUNCHANGED", "Keep unchanged blocks in the shared cache too, with "
                "CLUSTER=LOCAL", _PROBABLY_RESTART, "NO"),
        _number("DIRRATIO", _COUNT, "Directory entries of 400 bytes in the shared cache, for "
                "every ELEMENTRATIO data elements", _PROBABLY_RESTART, 4, 1, 32_767),
        _number("ELEMENTRATIO", _COUNT, "Data elements of 1,024 bytes in the shared cache, for "
                "every DIRRATIO directory entries", _PROBABLY_RESTART, 1, 1, 32_767),
        _choice("LARGEPAGE", "Back the shared cache of CLUSTER=LOCAL with 1 MB pages, on a "
                "modelled machine", _PROBABLY_RESTART, "NO"),
    ),
    *_group(
        "Logs",
        _number("LP", _BLOCKS, "WORK part 1: protection data for backout and autorestart",
                _PROBABLY_RESTART, 1000, 200),
        _number("NWORK1BUFFERS", _COUNT, "WORK blocks that one write can take",
                _PROBABLY_RESTART, 1, 1),
        _number("NPLOGBUFFERS", _COUNT, "PLOG blocks that one write can take",
                _PROBABLY_RESTART, 1, 1),
        _number("NPLOG", _COUNT, "The number of protection logs, used in turn: 0, or at least 2",
                _PROBABLY_RESTART, 0, 0, 8, maximum=99),
        _number("PLOGSIZE", _BLOCKS, "The size of each of the NPLOG protection logs",
                _PROBABLY_RESTART, None, 16, _MAX_24_BIT),
        _number("DUALPLS", _BLOCKS, "The size of each of two protection logs, in place of NPLOG "
                "and PLOGSIZE", _PROBABLY_RESTART, None, 16, _MAX_24_BIT),
        per_nucleus=True,
    ),
    *_group(
        "Time limits",
        _number("TT", _TICKS, "How long a transaction may take. A longer one is backed out with "
                "response 9", _ONLINE, 900, 1, _MAX_24_BIT),
        _number("TNAA", _TICKS, "How long a user who only reads may be idle",
                _ONLINE, 900, 1, _MAX_24_BIT),
        _number("TNAE", _TICKS, "How long a user with transactions may be idle",
                _ONLINE, 900, 1, _MAX_24_BIT),
        _number("TNAX", _TICKS, "How long a user with exclusive files may be idle",
                _ONLINE, 900, 1, _MAX_24_BIT),
        per_nucleus=True,
    ),
    *_group(
        "Database",
        _choice("READONLY", "Refuse updates with response 22", _ONLINE, "NO"),
        _choice("DEVICE", "The device type, which sets the block sizes of a new database",
                _PROBABLY_RESTART, DEFAULT_DEVICE, " ".join(BLOCK_BYTES),
                abbreviation="DE", live=False),
    ),
)

_CHECKED = (
    _number("NAB", _COUNT, "Attached buffers of 4,096 bytes", _RESTART, 16, 1, abbreviation="NA"),
    _number("LU", _BYTES, "Room for one command's buffers", _PROBABLY_ONLINE, 65_535, 0),
    _number("LWP", _BYTES, "Work pool", _RESTART, 150_000, 80_000, _MAX_31_BIT),
    _number("LS", _BYTES, "Sort space for one command", _PROBABLY_ONLINE, 49_920, 19_968),
    _number("LFP", _BYTES, "Pool of translated formats", _RESTART, 12_000, 6000, _MAX_31_BIT),
    _number("LI", _BYTES, "Table of ISN lists", _RESTART, 10_000, 2000, _MAX_24_BIT),
    _number("LQ", _BYTES, "Table of sequential reads", _RESTART, 10_000, 2000, _MAX_24_BIT),
    _number("LCP", _BYTES, "Security pool", _RESTART, 10_000, 2000, _MAX_24_BIT),
    _number("LDEUQP", _BYTES, "Unique-descriptor pool", _PROBABLY_RESTART, 5000, 0, _MAX_24_BIT),
    _number("LWKP2", _BLOCKS, "WORK part 2", _PROBABLY_RESTART, 0, 0, _MAX_24_BIT),
    _number("NQCID", _COUNT, "Command IDs for one user", _PROBABLY_ONLINE, 20, 1, 65_535),
    _number("NSISN", _COUNT, "ISNs in an entry of LI", _PROBABLY_ONLINE, 51, 7),
    _number("TFLUSH", _COUNT, "Seconds for a synchronous flush",
            _PROBABLY_ONLINE, 1, 1, _MAX_24_BIT),
    _number("MXTNA", _TICKS, "Cap on a user's own idle limit", _RESTART, 3600, 1, 65_535),
    _number("CT", _TICKS, "Time to collect a result", _ONLINE, 60, 1, _MAX_24_BIT),
    _number("TLSCMD", _TICKS, "Limit on a complex search", _PROBABLY_ONLINE, 300, 1),
    _number("MXTSX", _COUNT, "Cap on TLSCMD, in seconds", _RESTART, 3600, 1, 65_535),
    _number("INTNAS", _TICKS, "Gap between statistics checkpoints",
            _PROBABLY_ONLINE, 3600, 1, _MAX_24_BIT),
    _number("DBID", _COUNT, "Database id", _PROBABLY_RESTART, None, 0, abbreviation="DB"),
    _number("NUCID", _COUNT, "A cluster member's id", _PROBABLY_RESTART, 0, 0, 65_000),
    _number("SVC", _COUNT, "The Adabas SVC's number", _PROBABLY_RESTART, None, 0),
    _choice("PLOGRQ", "Whether a protection log is required",
            _PROBABLY_RESTART, "YES", "YES NO SEL FORCE"),
    _number("CLUCACHEEXTRA", _COUNT, "Extra blocks for the shared cache to track",
            _PROBABLY_RESTART, None, 0),
    _choice("WORKCACHE", "Let the disk controller cache WORK", _PROBABLY_RESTART, "YES"),
)
# fmt: on

# Only the names of these are known, so any value passes. In a name of mixed case, the capitals are
# its documented abbreviation.
_UNCHECKED = """
    ALlow8f AOslog ARExclude ARMname ARNworkbuffers ASSocache ASSOSpacewarn AUTOCQEnv AUTOCQTime
    AUTOINCASSOSize CACTivate CASSODsp CASSOExt CASSOHsp CBufno PROGram
    ALOGDEV ALOGSIZE AUDITING AUDITLOG AUTOINCASSOTHRESHOLD AUTOINCASSOTOTAL AUTOINCDATASIZE
    AUTOINCDATATHRESHOLD AUTOINCDATATOTAL BATCH CASSOG64 CASSOL64 CASSOV64 CCTIMEOUT CDATADSP
    CDATAEXT CDATAG64 CDATAHSP CDATAL64 CDATAV64 CDEMAND CDISPSTAT CEXCLUDE CFILE CLOGBMAX CLOGDEV
    CLOGLAYOUT CLOGMAX CLOGMRG CLOGSIZE CLUCACHENAME CLUCACHETYPE CLUGROUPNAME CLULOCKNAME
    CLUMSGSIZE CLUPUBLPROT CLUWORK1CACHE CMADDR CMDQMODE CMFIX CMLADDR CMLFIX CMLSCOPE CMLSIZE
    CMSCOPE CMSIZE CRETRY CSTORAGE CWORK2FAC CWORK3FAC CWORKSTORAGE CXFILE DATACACHE DATASPACEWARN
    DSF DSFEX1 DTP DUALCLD DUALCLS DUALPLD EXCPVR FASTPATH FORCE GROUPS IDTNAME IGNDIB IGNDTP IGNTPC
    INDEXCROSSCHECK INDEXUPDATE INFOBUFFERSIZE INTAUTO LDTP LNKGNAME LOCAL LOGABDX LOGCB
    LOGCLEX LOGFB LOGGING LOGIB LOGIO LOGMB LOGRB LOGSB LOGSIZE LOGUB LOGUX LOGVB LOGVOLIO LOGWARN
    LRDP LRPL LTZPOOL MLWTO MODE MSGBUF MSGCONSL MSGDRUCK MSGPRINT MXCANCEL MXCANCELWARN MXMSG
    MXMSGWARN MXSTATUS MXTT MXWTOR NALOG NCLOG NONDES OPENRQ PGFIX PLOGDEV PLXID PREFETCH PREFICMD
    PREFIFIL PREFNREC PREFSBL PREFSTDD PREFTBL PREFXCMD PREFXFIL QBLKSIZE REFSTPRT REPLICATION
    REVFILTER REVIEW REVLOGBMAX REVLOGMAX RIAFTERUPDATE RPLCONNECTCOUNT RPLCONNECTINTERVAL RPLPARMS
    RPLSORT RPWARNINCREMENT RPWARNINTERVAL RPWARNMESSAGELIMIT RPWARNPERCENT SECUID SMF SMF89
    SMFDETAIL SMFINTERVAL SMFOUT SMFRECNO SMFSUBSYS SMGT SMPID SORTCACHE SPT SRLOG SUBMPSZ SWITCHNR
    TAPEREL TASKCTGY TCPIP TCPURL TEMPCACHE TMDRQ TMETDATA TMGTT TMLOG TMMSGSEV TMRESTART TMSYNCMGR
    TMTCIDPREF UEXSMF UPDATECONTROL UTIONLY V64BIT VISTA ZIIP
"""
_EXITS = (
    *(f"CDX{number:02}" for number in range(1, 9)),
    *(f"HEX{number:02}" for number in range(1, 32)),
    *(f"UEX{number}" for number in range(1, 13)),
)
_OPERATOR_COMMANDS = (
    *("AOSLOG", "CLOGMRG", "REVIEW", "TCPIP", "LOGGING"),
    *("LOGCB", "LOGFB", "LOGIB", "LOGIO", "LOGRB", "LOGSB", "LOGUX", "LOGVB"),
)


def _unchecked(spelling: str) -> Parameter:
    name = spelling.upper()
    change = _ONLINE if name in _OPERATOR_COMMANDS else _PROBABLY_RESTART
    capitals = "" if spelling == name else "".join(filter(str.isupper, spelling))
    room = CARD_COLUMNS - len(f"ADARUN {name}=")
    return _declare(
        name, Unit.TEXT, "An ADARUN parameter", change, abbreviation=capitals, maximum=room
    )


IGNORED = tuple(
    replace(parameter, help=f"{parameter.help} nucmon accepts it but does not act on it.")
    for parameter in _group(
        "Not acted on", *_CHECKED, *map(_unchecked, (*_UNCHECKED.split(), *_EXITS)), ignored=True
    )
)

ADARUN = {parameter.name: parameter for parameter in (*ACTED_ON, *IGNORED)}
