"""Incidents with a known cause, and healthy runs, for judging the diagnosis.

A symptom is a raw figure or counter, so that a cure is judged without asking the diagnosis.
"""

from collections.abc import Callable
from dataclasses import dataclass

Test = Callable[[float, float], bool]
"""Is given a symptom's value before and after the cure, and says whether it is cured."""


@dataclass(frozen=True)
class Cause:
    problem: str  # the word that the diagnosis should give
    symptom: str  # a figure, a counter of `system`, or `refused`
    cured: Test


@dataclass(frozen=True)
class Incident:
    """With no `accident`, the trouble is in the settings from the start."""

    settings: str
    causes: tuple[Cause, ...] = ()
    accident: str = ""  # a command that is given after `lead_s`
    lead_s: float = 3.0  # for pools to fill, and again for a cure to take hold
    watch_s: float = 5.0
    interval_s: float = 1.0
    repeats: bool = False  # the accident is repeated after the cure, which should make it harmless

    @property
    def modelled(self) -> bool:
        return "machine=" in self.settings


def gone(before: float, after: float) -> bool:
    return before > 0 == after


def falls(factor: float) -> Test:
    return lambda before, after: after * factor < before


def rises(factor: float) -> Test:
    return lambda before, after: after > before * factor


FULL = Cause("structure-full", "structure_full", gone)
READS = Cause("disk-reads", "buffer_efficiency", rises(2))
THREADS = Cause("few-threads", "etr", rises(1.3))
FLUSH = Cause("flush-wait", "wait_flush_us", falls(5))
REFUSED = Cause("refusals", "refused", gone)
ENTRIES = Cause("few-directory-entries", "directory_reclaims", falls(20))
HOT = Cause("hold-contention", "wait_hold_us", falls(2))
STALL = Cause("stall", "etr", lambda before, after: after > 20 * before + 100)
DOWN = Cause("nucleus-down", "nuclei", rises(1))
NUCLEUS = Cause("nucleus-saturated", "etr", rises(1.3))
PAGING = Cause("paging", "pages_per_s", gone)
KNEE = Cause("knee", "cfint_pct", falls(10))
LOG = Cause("log-buffers", "etr", rises(1.15))
FACILITY = Cause("facility-lost", "wait_rebuild_us", gone)

_LIGHT = "workload.warehouses=8 workload.users=40 workload.think=50ms"
_HEAVY = "workload=update-heavy workload.warehouses=8 workload.users=40 workload.think=20ms"
_READING = "workload=read-only workload.users=40 workload.think=10ms"
_FLAT_OUT = "LBP=64M workload.warehouses=32 workload.think=0"

ON_THE_HOST = {
    "small shared cache": Incident(f"{_HEAVY} CLUCACHESIZE=128K", (FULL,)),
    "shared cache cut": Incident(_HEAVY, (FULL,), "CLUCACHESIZE=256K"),
    "small pool": Incident(f"{_READING} workload.warehouses=32 LBP=1M LFIOP=256K NT=16", (READS,)),
    "pool cut": Incident(f"{_READING} LBP=32M LFIOP=128K NT=8", (READS,), "LBP=500K"),
    "few entries": Incident(f"{_READING} DIRRATIO=1 ELEMENTRATIO=100", (ENTRIES,)),
    "few threads": Incident(f"{_FLAT_OUT} NT=3", (THREADS,)),
    "threads cut": Incident(f"{_FLAT_OUT} NT=128", (THREADS,), "NT=3"),
    "synchronous flush": Incident(
        "workload=update-heavy workload.think=0 LBP=32M LFIOP=0 FMXIO=1 CLUCACHESIZE=8M", (FLUSH,)
    ),
    "one log buffer": Incident(
        f"{_FLAT_OUT} workload=update-heavy NT=128 NWORK1BUFFERS=1 NPLOGBUFFERS=1", (LOG,)
    ),
    "one nucleus": Incident("LBP=32M nuclei=1 workload=read-only workload.think=0", (NUCLEUS,)),
    "small command queue": Incident("workload.think=0 NC=20", (REFUSED,)),
    "users outgrow NU": Incident(f"{_LIGHT} NU=50", (REFUSED,), "workload.users=400"),
    "small hold queue": Incident(f"{_HEAVY} NH=20 NISNHQ=20", (REFUSED,)),
    "few holds a user": Incident(f"{_HEAVY} NISNHQ=5", (REFUSED,)),
    "hot record": Incident(
        "LBP=64M NT=100 workload.warehouses=32 workload.think=5ms", (HOT,), "workload.hot_pct=100"
    ),
    "hung user": Incident(
        "workload=debit-credit workload.warehouses=1 workload.users=13 workload.think=20ms",
        (STALL,),
        "HANG",
    ),
    "cancelled nucleus": Incident(_LIGHT, (DOWN,), "CANCEL 2"),
    "small shared cache and NU": Incident(
        f"{_HEAVY} workload.users=60 CLUCACHESIZE=128K NU=20", (FULL, REFUSED)
    ),
    "small pool and few holds": Incident(
        f"{_HEAVY} workload.warehouses=32 LBP=1M LFIOP=256K NT=16 NISNHQ=5", (READS, REFUSED)
    ),
    "cancelled nucleus and small NC": Incident(
        "workload.think=0 NC=20", (DOWN, REFUSED), "CANCEL 1"
    ),
}

_ZEC12 = "machine=zec12 machine.scale=1/1000"
_Z900 = "machine=z900"
_AS400 = "machine=as400"


def _model(settings: str, *causes: Cause, lead_s: float, accident: str = "") -> Incident:
    return Incident(settings, causes, accident, lead_s, lead_s / 2, lead_s / 20)


ON_THE_MODELS = {
    "zec12, few threads": _model(f"{_ZEC12} NT=3", THREADS, lead_s=200),
    "zec12, two nuclei": _model(_ZEC12, NUCLEUS, lead_s=600),
    "zec12, small shared cache": _model(
        f"{_ZEC12} nuclei=24 workload=read-only CLUCACHESIZE=50G",
        Cause("disk-reads", "etr", rises(1.3)),
        lead_s=300,
    ),
    "zec12, paging": _model(
        "machine=zec12 machine.scale=1/2000 nuclei=8 workload=read-only machine.storage=32G "
        "CLUCACHESIZE=64G machine.paging=disk",
        PAGING,
        lead_s=200,
    ),
    "zec12, small NU": _model(f"{_ZEC12} NU=100", REFUSED, lead_s=100),
    "z900, small WORK": _model(f"{_Z900} LP=200 FMXIO=1", FLUSH, lead_s=40),
    "z900, few entries": _model(f"{_Z900} CLUCACHESIZE=64M", ENTRIES, lead_s=40),
    "z900, small shared cache": _model(
        f"{_Z900} CLUCACHESIZE=128M DIRRATIO=200 ELEMENTRATIO=1 FMXIO=1", FULL, lead_s=40
    ),
    "z900, small hold queue": _model(f"{_Z900} NH=20 workload.users=400", REFUSED, lead_s=20),
    "z900, cancelled nucleus": _model(_Z900, DOWN, lead_s=20, accident="CANCEL 3"),
    "z900, lost facility": Incident(_Z900, (FACILITY,), "FAILCF", 70, 4, repeats=True),
    "z900, small WORK and NU": _model(
        f"{_Z900} LP=200 FMXIO=1 workload.users=200 NU=20", FLUSH, REFUSED, lead_s=40
    ),
    "as400, past the knee": _model(f"{_AS400} workload.interactive_pct=32", KNEE, lead_s=40),
    "as400, demand grows": _model(_AS400, KNEE, lead_s=40, accident="workload.interactive_pct=33"),
    "as400, knee and small NU": _model(
        f"{_AS400} workload.interactive_pct=40 NU=110", KNEE, REFUSED, lead_s=40
    ),
}

HEALTHY = {
    "default load": Incident(""),
    "idle": Incident("workload.users=0"),
    "light updates": Incident(_LIGHT),
    "reading": Incident(f"{_READING} LBP=32M"),
    "debit-credit": Incident("workload=debit-credit workload.users=50 workload.think=100ms"),
    "2,000 users": Incident("workload.users=2000 workload.think=4s LBP=32M"),
    "one nucleus, light": Incident(f"{_LIGHT} CLUSTER=NO nuclei=1"),
    "harmless changes": Incident(_LIGHT, accident="NT=48 TT=200"),
    "a flush by hand": Incident(_LIGHT, accident="FLUSH"),
    "z900 as built": _model(_Z900, lead_s=40),
    "as400 as built": _model(_AS400, lead_s=40),
    "z900, duplexed, loses a facility": _model(
        f"{_Z900} machine.duplex=both", lead_s=20, accident="FAILCF"
    ),
}
