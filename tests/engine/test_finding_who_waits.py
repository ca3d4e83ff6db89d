"""A sample counts waits while they last, and names the user that the others are waiting for."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from engine_driver import (
    FLAT_OUT,
    bank,
    change,
    nucmon_command,
    open_accounts,
    rows,
    running,
    total,
    until,
)

from nucmon.errors import InputError, ResponseError
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.tables import STANDARD
from nucmon.recording.reader import Recording

TIMES = ("commands", "active_us", "wait_queued_us", "wait_read_us", "wait_hold_us", "wait_log_us")
STALL_ALERTS = "select text from events where id = 'stall'"


def waiting(db):
    return sum(row["waiting_for_hold"] for row in db.sample().tables["nuclei"])


def by(column, table):
    return {row[column]: row for row in table}


@contextmanager
def stall(db):
    """A batch job holds one account. A teller waits for it, and 11 clerks wait for the teller."""
    first, second = open_accounts(db, 2)

    def read(user, isn):
        user.read("accounts", isn, hold=True)
        user.backout()

    with ExitStack() as users, ThreadPoolExecutor(12) as pool:
        teller, *clerks = (
            users.enter_context(db.user(name=f"teller-{n}", program="counter")) for n in range(12)
        )
        with db.user(name="night-job", program="interest") as holder:
            holder.update("accounts", first, {"balance": 0}, hold=True)
            teller.read("accounts", second, hold=True)
            pool.submit(read, teller, first)
            for clerk in clerks:
                pool.submit(read, clerk, second)
            until(lambda: waiting(db) == 12)
            yield holder, teller, first


def test_waits_count_in_the_interval_in_which_they_last(tmp_path):
    with bank(tmp_path) as db:
        with stall(db):
            start = db.sample()
            before = until(lambda: (now := db.sample()).t > start.t + 0.05 and now)
            after = until(lambda: (now := db.sample()).t > before.t + 0.2 and now)
        ended = Interval(STANDARD, after, db.sample())
    interval = Interval(STANDARD, before, after)
    twelve = pytest.approx(12e6 * interval.seconds, rel=1e-3)
    assert interval.system["wait_hold_us"] == twelve
    assert by("program", interval.rows("programs"))["counter"]["wait_hold_us"] == twelve
    assert by("command", interval.rows("command_times"))["L4"]["wait_hold_us"] == twelve
    result = figures(interval)
    assert (result["etr"], result["active_commands"]) == (0, pytest.approx(12, rel=1e-3))
    assert figures(ended)["active_commands"] <= 13, "the waits were counted again when they ended"


def test_the_head_of_a_chain_is_named_live_and_in_the_recording(tmp_path):
    path = tmp_path / "run.duckdb"
    with bank(tmp_path / "db", record=path) as db, stall(db) as (holder, teller, isn):
        until(lambda: db.sample().tables["blockers"][0]["longest_wait_ms"] > 1500)
        tables = db.sample().tables
    [head] = tables["blockers"]
    facts = {"user": holder.number, "name": "night-job", "program": "interest", "state": "idle"}
    facts |= {"file": "accounts", "isn": isn, "held": 1, "waiting": 12}
    assert head.items() >= facts.items()
    assert head["transaction_ms"] >= head["idle_ms"] >= 1500
    longest = tables["holds"][0]
    assert (longest["name"], longest["waiting"]) == ("teller-0", 11)
    assert longest["head_user"] == holder.number
    middle = by("user", tables["users"])[teller.number]
    assert (middle["blocked_by"], middle["isn"], middle["waiting"]) == (holder.number, isn, 11)
    with Recording(path) as recording:
        samples = [recording.sample(n).tables for n in range(len(recording))]
    assert any(row.items() >= facts.items() for each in samples for row in each["blockers"])
    slow = [row for each in samples for row in each["slow_commands"]]
    slowest = max(slow, key=lambda row: row["response_us"])
    assert slowest["name"].startswith("teller-")
    assert (slowest["program"], slowest["waited_for"]) == ("counter", "hold")
    assert slowest["isn"] in (isn, isn + 1)


def test_sessions_that_have_closed_still_count_under_their_name(tmp_path):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        for _ in range(3):
            with db.user(name="Zoë O'Neil", program="report") as user:
                user.read("accounts", isn)
        tables = until(lambda: (t := db.sample().tables)["system"][0]["users"] == 0 and t)
    row = by("name", tables["top_users"])["Zoë O'Neil"]
    assert (row["commands"], row["program"], row["files"]) == (9, "report", "accounts")
    assert tables["files"] == [{"file": "accounts", "users": 2}]


def test_the_numbers_of_names_and_programs_are_bounded(tmp_path):
    with bank(tmp_path) as db:
        for number in range(120):
            db.user(name=f"user-{number}", program=f"program-{number}").close()
        tables = db.sample().tables
    assert len(tables["top_users"]) <= 55
    assert len(tables["programs"]) <= 100
    assert by("program", tables["programs"])["(other)"]["commands"] > 0
    assert sum(row["commands"] for row in tables["programs"]) == 240


@pytest.mark.parametrize("name", ["", "x" * 65, "two\nlines", 7])
def test_a_name_that_cannot_be_shown_is_refused(tmp_path, name):
    with bank(tmp_path) as db:
        with pytest.raises(InputError, match="cannot name a user"):
            db.user(name=name)
        with pytest.raises(InputError, match="cannot name a program"):
            db.user(program=name)


def test_programs_and_commands_add_up_to_the_totals():
    with running(f"{FLAT_OUT} workload.hot_pct=50", commands=20_000) as source:
        until(source.finished)
        source.close()
        tables = source.view().sample.tables
    assert {"payment", "new_order", "order_status"} <= by("program", tables["programs"]).keys()
    for table in ("programs", "command_times"):
        for column in TIMES:
            parts = sum(row[column] for row in tables[table])
            assert parts == pytest.approx(tables["system"][0][column], abs=len(tables[table]) + 2)


def test_a_stopped_user_is_not_a_timeout(tmp_path):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        with db.user() as holder, db.user() as waiter, ThreadPoolExecutor(1) as pool:
            holder.read("accounts", isn, hold=True)
            wait = pool.submit(waiter.read, "accounts", isn, hold=True)
            until(lambda: waiting(db))
            db.operate(f"STOPU={waiter.number}")
            with pytest.raises(ResponseError, match=r"subcode 21: .* stopped while waiting"):
                wait.result()
            db.operate(f"STOPU={holder.number}")
            with pytest.raises(ResponseError, match=r"subcode 3: .* stopped by the operator"):
                holder.commit()
        tables = db.sample().tables
    assert tables["responses"] == []
    assert tables["system"][0]["stopped_commands"] == 2


def test_a_refusal_names_its_queue_and_the_peak_outlasts_it(tmp_path):
    with bank(tmp_path, nuclei=1, NU=20) as db:
        with ExitStack() as users:
            for _ in range(20):
                users.enter_context(db.user())
            with pytest.raises(ResponseError, match="response 72"):
                db.user()
        sample = db.sample()
    refused = {row["queue"]: row["commands"] for row in sample.tables["refusals"]}
    assert refused == {"NC": 0, "NU": 1, "NH": 0, "NISNHQ": 0, "CLULOCKSIZE": 0}
    assert by("name", sample.tables["pools"])["NU"]["used"] == 0
    assert figures(Interval(STANDARD, sample, sample))["queue_fill_pct"] == 100


def test_a_peak_covers_one_interval():
    with running(FLAT_OUT) as source:
        until(lambda: total(source, "changed_bytes"))
        change(source, "workload.users=0")
        until(lambda: total(source, "users") == 0)
        source.operate("FLUSH", "")
        until(lambda: rows(source, "system")[0]["changed_bytes"] == 0)
        _, busy, quiet = (source.sample() for _ in range(3))
    assert figures(Interval(STANDARD, busy, busy))["cache_fill_pct"] > 0
    assert figures(Interval(STANDARD, busy, quiet))["cache_fill_pct"] == 0


def test_a_programs_recording_has_the_alerts_of_a_run(tmp_path):
    path = tmp_path / "run.duckdb"
    with bank(tmp_path / "db", record=path) as db, stall(db):
        until(lambda: "night-job" in nucmon_command("sql", path, STALL_ALERTS).stdout)
