"""Stalls and hold contention, with the user at the head of the chain."""

from collections.abc import Iterator

from nucmon.adabas.linux.description import STOP_USER
from nucmon.diagnosis.rule import Advice, Culprit
from nucmon.formats.text import format_duration
from nucmon.metrics.schema import Row
from nucmon_plugins.linux_advice.nucleus import Nucleus

_CROWD = 3  # waiters at both ends of a stretch, who are more than chance
_THROWBACKS_SHARE = 0.01  # of the commands
_FEWEST_THROWBACKS = 10
_TITLE = "Users wait for records that others hold"
_HELD = "A record stays held until its transaction ends"
_CAUSE = (
    f"{_HELD}, so users who want the same one take turns. Threads do not help: the application "
    "must spread its updates, or end its transactions sooner."
)


def judge(nucleus: Nucleus) -> Iterator[Advice]:
    if nucleus.stalled:
        yield _stall(nucleus)
    elif evidence := _contention(nucleus):
        yield Advice(
            "hold-contention",
            "warning",
            "workload",
            _TITLE,
            evidence,
            _CAUSE,
            cost_s=nucleus.wait_s("hold"),
            command=_stop(nucleus) if nucleus.head_lasts else "",
            culprit=_culprit(nucleus.head),
        )


def _stall(nucleus: Nucleus) -> Advice:
    seconds, waiting = nucleus.interval.seconds, nucleus.now.waiting
    what = "command" if nucleus.count("commands") == 0 else "transaction"
    evidence = f"No {what} ended in {format_duration(round(seconds, 1))}, while {waiting:,} waited."
    if nucleus.now.held_up:
        cause = (
            f"{_HELD}, and this one has not ended. Stopping its user backs it out, as TT would in "
            "the end. The program should commit before it waits for anything else."
        )
    else:
        cause = (
            "They wait in the command queue. The thread table shows what the threads wait for, "
            "such as a disk that has stopped answering."
        )
    cost_s = nucleus.case.command_time_s or waiting * seconds
    culprit = _culprit(nucleus.head)
    title = "Work has stalled"
    return Advice(
        "stall", "error", "TT", title, evidence, cause, {}, cost_s, _stop(nucleus), culprit
    )


def _contention(nucleus: Nucleus) -> str:
    """The evidence for it, if there is any."""
    held_up, sentences = nucleus.now.held_up, []
    if nucleus.head_lasts or min(nucleus.before.held_up, held_up) >= _CROWD:
        sentences.append(f"{_waiting(held_up, 'command')} for a held record.")
    throwbacks, commands = nucleus.count("isn_throwbacks") or 0, nucleus.count("commands") or 0
    if throwbacks >= _FEWEST_THROWBACKS and throwbacks > _THROWBACKS_SHARE * commands > 0:
        sentences.append(
            f"Commands were thrown back {throwbacks:,} times to wait for an ISN, while "
            f"{commands:,} ended."
        )
    return " ".join(sentences)


def _user(head: Row) -> int | None:
    user: int | None = head.get("head_user") or head.get("user")
    return user


def _culprit(head: Row) -> Culprit | None:
    user = _user(head)
    login = head.get("name") if user == head.get("user") else None
    if user is None and not login:
        return None
    name = login or f"user {user}"
    facts = [f"user {user}"] * bool(login and user is not None)
    facts += [f"on {head['node']}"] if login and head.get("node") else []
    who = f"{login} ({' '.join(facts)})" if facts else login or f"User {user}"
    verb = "holds" if user == head.get("user") else "keeps waiting the holder of"
    record = f"ISN {head['isn']}" if head.get("isn") is not None else "a record"
    record += f" of file {head['file']}" if head.get("file") else ""
    story = f"{who} {verb} {record}, and {_waiting(head['waiting'], 'user')} behind it."
    if transaction_ms := head.get("transaction_ms"):
        story += f" Its transaction has been open for {format_duration(transaction_ms / 1000)}."
    elif wait_ms := head.get("longest_wait_ms"):
        story += f" The longest wait so far is {format_duration(wait_ms / 1000)}."
    return Culprit(name, user, story)


def _stop(nucleus: Nucleus) -> str:
    user = _user(nucleus.head)
    offered = any(each.name == STOP_USER for each in nucleus.case.description.operations)
    return f"{STOP_USER}={user}" if offered and user is not None else ""


def _waiting(count: int, noun: str) -> str:
    return f"1 {noun} waits" if count == 1 else f"{count:,} {noun}s wait"
