"""Hold contention: users who want the same records."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_duration, format_number
from nucmon_plugins.adabas_advice.blockers import Blocker, head_of_chain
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
_FEWEST_WAITING, _WAITING_SHARE = 3, 0.05  # users on average, and their share of all
_THROWBACKS_SHARE = 0.01  # of the commands


def judge(load: Load) -> Iterator[Advice]:
    head = head_of_chain(load.interval)
    if head and head.lingers(modelled=load.case.description.modelled) and not load.standing:
        yield _blocked(load, head)
    elif load.strained and not load.stalled and load.held_up and _many_wait(load):
        yield _contended(load, head)
    throwbacks = load.count("isn_throwbacks")
    if throwbacks > _THROWBACKS_SHARE * load.count("commands") > 0:
        evidence = (
            f"{throwbacks:,} of {load.count('commands'):,} commands were thrown back for an ISN, "
            "which probably means that another user had it."
        )
        yield Advice("hold-contention", "warning", "workload", _TITLE, evidence, _CAUSE)


def _many_wait(load: Load) -> bool:
    """A few users who share a record wait for it more than for anything, and lose little by it."""
    waiting = load.wait_s("hold") / load.seconds
    return waiting >= max(_FEWEST_WAITING, _WAITING_SHARE * load.count("users"))


def _blocked(load: Load, head: Blocker) -> Advice:
    """Other work goes on, so it is no stall, but those behind this user are stuck."""
    waited, idle = format_duration(head.waited_s), format_duration(head.row["idle_ms"] / 1000)
    return Advice(
        "hold-contention",
        "warning",
        "TT",
        "An open transaction blocks others",
        f"The longest wait has lasted {waited}. The holder's last command ended {idle} ago.",
        "A record stays held until its transaction ends. STOPU backs that out, as TT would in the "
        "end. The program should commit before it waits for anything else.",
        cost_s=load.wait_s("hold"),
        command=head.stop,
        culprit=head.culprit,
        age_s=head.waited_s,
    )


def _contended(load: Load, head: Blocker | None) -> Advice:
    """Holders take turns here, so the record is named, and no one user is the culprit."""
    evidence = (
        f"{format_number(load.figure('hold_contention_pct'))}% of hold requests have to wait."
    )
    if head:
        row = head.row
        evidence += f" ISN {row.get('isn')} of {row.get('file')} has {head.waiting} waiting."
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
