"""The settings that choose a machine, and those that describe a modelled one."""

from typing import Any

from nucmon.adabas.adarun import G, M
from nucmon.settings.parameter import Parameter, Unit

HOST = "host"


def _setting(name: str, unit: Unit, text: str, **facts: Any) -> Parameter:
    return Parameter(name, unit, text, "Machine", **facts)


def _choice(name: str, text: str, default: str | None, choices: str) -> Parameter:
    return _setting(name, Unit.CHOICE, text, default=default, choices=tuple(choices.split()))


def _count(name: str, text: str, default: int, maximum: int) -> Parameter:
    return _setting(name, Unit.COUNT, text, default=default, minimum=1, maximum=maximum)


# fmt: off
MACHINE = _setting(
    "machine", Unit.TEXT,
    "What the nuclei run on. `host` is this computer, where every figure is measured. The others "
    "are modelled, and bring their own defaults.",
    default=HOST, choices=(HOST, "zec12", "z9", "z900", "z900-f20", "z900-800", "z900-queue",
                           "as400", "as400-dedicated"),
    live=False,
)

DATABASE = _setting(
    "database", Unit.TEXT, "The files and transactions of a modelled machine's database.",
    default="orders-2012", live=False,
    choices=("orders-2012", "orders-small", "orders-2006", "orders-2006-padded", "cards",
             "cards-logged"),
)

MODELLED = (
    DATABASE,
    _setting("machine.scale", Unit.FRACTION, "Shrinks the database, memory and run length alike, "
             "to finish sooner. Results are at full size. The default is the smallest scale that "
             "leaves every pool large enough.", minimum=1 / 10_000, maximum=1, live=False),
    _count("machine.systems", "Systems (LPARs) in the sysplex.", 1, 32),
    _count("machine.cps", "Processors of each system.", 4, 256),
    _setting("machine.speed", Unit.DECIMAL, "The speed of each processor, as a ratio to the "
             "profile's. With 2, all processor work takes half the time.",
             default=1.0, minimum=0.01, maximum=100),
    _setting("machine.storage", Unit.BYTES, "Real storage of each system. What does not fit in it "
             "is paged.", default=64 * G, minimum=64 * M, maximum=64 * 1024 * G),
    _choice("machine.zhpf", "High Performance FICON: less channel and processor time for each "
            "I/O.", "off", "on off"),
    _setting("machine.log_channels", Unit.COUNT, "Channels that only WORK and PLOG use. With 0, "
             "the logs share the database's channels.", default=0, minimum=0, maximum=256,
             live=False),
    _choice("machine.pages", "The page size of the shared cache with CLUSTER=LOCAL. The default is "
            "1m with LARGEPAGE=YES, and otherwise 4k.", None, "4k 1m 1m-fixed 2g-fixed"),
    _choice("machine.paging", "Where pages are written when real storage is full.",
            "disk", "disk flash"),
    _choice("machine.line", "How users reach the nuclei: from the same system, or over a line of "
            "Entire Net-Work.", "local", "local ctca fctc-622 fctc-631 tcpip xcf"),
    _choice("machine.duplex", "The structures of CLUSTER=SYSPLEX that a second coupling facility "
            "keeps too.", "none", "none cache lock both"),
    _choice("machine.cf", "Where the coupling facility is: in the same machine, or across a link.",
            "internal", "internal remote"),
    _choice("machine.raid", "How the disks are protected. `raid5-exposed` has one failed disk.",
            "raid5", "none mirror raid5 raid5-exposed"),
)
"""Only a modelled machine has these."""

GOVERNED = (
    _count("machine.cpw", "A governed machine's processor rating, for all its processors together. "
           "It sets their speed.", 240, 1_000_000),
    _count("machine.interactive_cpw", "A governed machine's interactive rating.", 70, 1_000_000),
    _choice("machine.knee", "How the knee and the maximum follow from the interactive rating. "
            "Past the knee, `v4r5` makes interactive work wait instead of adding overhead.",
            "7xx", "7xx custom server v4r5"),
    _setting("machine.other_cpw", Unit.COUNT, "Makes a governed machine a dedicated server, with "
             "this rating for all work but the favoured kind.", minimum=1, maximum=1_000_000),
)
"""Only a modelled machine with an interactive rating has these."""

PRIORITIES = (
    Parameter("QDYNPTYSCD", Unit.COUNT, "Dynamic scheduling: with 1, a job gains priority as it "
              "waits and loses it when it overuses the processor.", "Priorities",
              default=1, minimum=0, maximum=1),
    Parameter("QDYNPTYADJ", Unit.COUNT, "Dynamic adjustment: with 1, interactive jobs drop a band "
              "of priority every 15 s past the knee, and recover below it.", "Priorities",
              default=0, minimum=0, maximum=1),
)
# fmt: on
