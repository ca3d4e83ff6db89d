"""The runs on which what-ifs are checked. A family is one system, run with several settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    name: str
    settings: str
    seconds: float  # of a run, whose first third is its warm-up and must fill the pools
    variants: str  # each word changes one setting


ONE = "nuclei=1 NT=16 LFIOP=1M workload.users=100"
ON_DISK = f"{ONE} LBP=8M workload.warehouses=48"
IN_MEMORY = "LBP=32M NT=4 workload.warehouses=32"
FLAT_OUT = "workload.think=0"
ON_THE_HOST = (
    Family("reads", f"{ON_DISK} {FLAT_OUT}", 3, "LBP=4M LBP=16M LBP=24M NT=4 NT=64"),
    Family("read-only", f"{ON_DISK} {FLAT_OUT} workload=read-only", 3, "LBP=4M LBP=16M NT=4 NT=32"),
    Family("two nuclei", f"{ON_DISK} {FLAT_OUT} nuclei=2", 3, "LBP=16M NT=8 NT=64"),
    Family(
        "shared cache",
        f"{ON_DISK} {FLAT_OUT} LBP=2M CLUCACHEUNCHANGED=YES CLUCACHESIZE=16M",
        3,
        "CLUCACHESIZE=32M CLUCACHESIZE=8M NT=32",
    ),
    Family("in memory", f"{IN_MEMORY} {FLAT_OUT}", 3, "NT=8 NT=32 NT=128"),
    Family(
        "pauses",
        f"{ONE} LBP=16M workload.warehouses=32 workload.users=200 workload.think=20ms",
        3,
        "workload.users=100 workload.users=400 NT=4 LBP=8M",
    ),
    Family(
        "in memory, at a rate",
        f"{ONE} LBP=64M workload.rate=2000",
        3,
        "workload.rate=3500 workload.rate=6000 NT=8 NT=48",
    ),
    Family(
        "reads, at a rate",
        f"{ON_DISK} workload.rate=1500",
        6,
        "workload.rate=2400 workload.rate=3900 LBP=4M LBP=20M",
    ),
    Family(
        "read-only, at a rate",
        f"{ON_DISK} workload=read-only workload.rate=2000",
        6,
        "workload.rate=3000 workload.rate=5000 LBP=16M NT=32",
    ),
    Family(
        "two nuclei, at a rate",
        f"{ON_DISK} nuclei=2 LBP=16M workload.rate=2500",
        6,
        "workload.rate=4000 workload.rate=6500 LBP=8M LBP=32M",
    ),
)

SMALL = "machine=zec12 database=orders-small CLUSTER=NO LFIOP=2M machine.scale=1/4"
READING = f"{SMALL} LBP=64M NT=12 workload.users=200"
SLOW = f"{SMALL} LBP=128M NT=16 workload.users=200 machine.speed=0.15"
LARGE = "machine=zec12 CLUSTER=NO LBP=1G LFIOP=50M NT=60 workload.users=400 machine.scale=1/100"
OLD = "machine=z9 database=orders-small CLUSTER=NO LFIOP=2M LBP=96M NT=24 machine.scale=1/4"
OLD += " workload.users=150"
ON_THE_MODELS = (
    Family("reads", READING, 45, "LBP=32M LBP=192M NT=6 NT=32"),
    Family("pauses", f"{READING} workload.think=200ms", 90, "LBP=32M LBP=256M NT=6 NT=24"),
    Family("processor", SLOW, 120, "LBP=64M LBP=512M NT=6 NT=40"),
    Family("large", LARGE, 1800, "LBP=500M LBP=4G NT=20 NT=120"),
    Family("read-only", f"{READING} workload=read-only", 45, "LBP=24M LBP=128M NT=4 NT=48"),
    Family("z9", OLD, 90, "LBP=48M LBP=256M NT=8 NT=64"),
    Family(
        "reads, at a rate",
        f"{READING} NT=20 workload.rate=1500",
        45,
        "workload.rate=2400 workload.rate=3600 LBP=160M NT=32",
    ),
    Family(
        "processor, at a rate",
        f"{SLOW} workload.rate=300",
        180,
        "workload.rate=500 workload.rate=750 LBP=64M NT=32",
    ),
    Family(
        "nearly saturated, at a rate",
        f"{SLOW} LBP=512M NT=32 workload.rate=700",
        180,
        "workload.rate=850 workload.rate=980 workload.rate=1040",
    ),
    Family(
        "large, at a rate",
        f"{LARGE} workload.rate=500",
        3600,
        "workload.rate=800 workload.rate=1200 LBP=3G NT=100",
    ),
    Family(
        "z9, at a rate",
        f"{OLD} workload.rate=200",
        270,
        "workload.rate=260 workload.rate=330 LBP=48M LBP=256M",
    ),
)
