"""HANG makes a built-in user stop with a record in hold, so that the others end up behind it."""

import pytest
from engine_driver import IDLE, change, rows, running, total, until, work

from nucmon.errors import InputError

CARDS = "workload=debit-credit workload.users=13 workload.think=2ms"


def stalled(source):
    """Hang a user, and return its row once all the others wait behind it."""
    until(lambda: total(source, "users") == 13)
    source.operate("HANG", "")

    def heads():
        blockers = rows(source, "blockers")
        return [row for row in blockers if row["waiting"] == 12 and row["idle_ms"] > 100]

    return until(heads)[0]


@pytest.mark.parametrize(
    "line",
    [
        f"{CARDS} workload.warehouses=1",
        "workload.users=13 workload.think=0 workload.warehouses=2 workload.hot_pct=100",
    ],
)
def test_all_users_wait_for_the_one_that_hangs_until_it_is_stopped(line):
    with running(line) as source:
        head = stalled(source)
        assert (head["file"], head["held"]) == ("warehouse", 1)
        assert any(f"User {head['user']} hangs" in event.text for event in source.events())
        source.operate("STOPU", str(head["user"]))
        work(source, 2000)
        assert total(source, "stopped_commands") == 1
        until(lambda: total(source, "users") == 13)


@pytest.mark.parametrize("cure", ["TT=1", "workload.users=12", "workload=read-only"])
def test_a_time_limit_or_a_smaller_workload_ends_the_hang(cure):
    with running(f"{CARDS} workload.warehouses=1") as source:
        stalled(source)
        change(source, cure)
        until(lambda: any("no longer hangs" in event.text for event in source.events()))
        work(source, 500)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (IDLE, "raise workload.users"),
        ("workload=read-only workload.warehouses=1", "workload=read-only takes no holds"),
    ],
)
def test_hang_says_why_nobody_can_hang(line, reason):
    with running(line) as source, pytest.raises(InputError, match=reason):
        source.operate("HANG", "")
