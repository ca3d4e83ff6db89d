"""Hold contention: users who want the same records."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_number
from nucmon_plugins.adabas_advice.load import Load

_HOT = "workload.hot_pct"
_HOLDERS_WAIT = {
    "read": " Holders wait mostly for disk reads.",
    "log": " Holders wait mostly for the log.",
}
_CAUSE = (
    "A record stays held until its transaction ends, so users who want the same one take turns. "
    "Neither threads nor nuclei help: the application must spread its updates, or end its "
    "transactions sooner."
)
_TITLE = "Users wait for records that others hold"
_THROWBACKS_SHARE = 0.01  # of the commands


def judge(load: Load) -> Iterator[Advice]:
    if load.strained and not load.stalled and load.held_up:
        yield _contended(load)
    throwbacks = load.count("isn_throwbacks")
    if throwbacks > _THROWBACKS_SHARE * load.count("commands") > 0:
        evidence = (
            f"{throwbacks:,} of {load.count('commands'):,} commands were thrown back for an ISN, "
            "which probably means that another user had it."
        )
        yield Advice("hold-contention", "warning", "workload", _TITLE, evidence, _CAUSE)


def _contended(load: Load) -> Advice:
    evidence = (
        f"Commands spend {load.pct('wait_hold_pct')} of their time waiting for a hold, and "
        f"{format_number(load.figure('hold_contention_pct'))}% of hold requests have to wait."
    )
    hottest = max(load.interval.rows("holds"), key=lambda row: row.get("waiting") or 0, default={})
    if hottest.get("waiting"):
        evidence += (
            f" ISN {hottest.get('isn')} of {hottest.get('file')} has {hottest['waiting']} waiting."
        )
    if deadlocks := load.count("deadlocks"):
        evidence += f" {deadlocks:,} requests would have deadlocked."
    skewed = bool(load.case.settings.get(_HOT))
    return Advice(
        "hold-contention",
        "warning" if skewed else load.limit_level,
        _HOT if skewed else "workload",
        _TITLE,
        evidence + _HOLDERS_WAIT.get(load.longest, ""),
        _CAUSE,
        {_HOT: 0.0} if skewed else {},
        load.wait_s("hold"),
    )
