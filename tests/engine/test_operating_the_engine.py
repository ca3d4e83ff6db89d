"""An operator looks into the engine, stops a user, and ends and starts nuclei."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from engine_driver import (
    FLAT_OUT,
    IDLE,
    bank,
    open_accounts,
    rows,
    running,
    states,
    total,
    until,
    verified,
    work,
)

from nucmon import InputError, ResponseError


def table(db, name):
    return db.sample().tables[name]


def words(lines):
    return [line.split() for line in lines]


def test_the_displays_show_who_holds_and_who_waits(tmp_path):
    with ThreadPoolExecutor(1) as pool, bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        ada, bob = db.user(), db.user()
        holder, waiter = str(ada.number), str(bob.number)
        ada.update("accounts", isn, {"balance": 0}, hold=True)
        waiting = pool.submit(bob.read, "accounts", isn, hold=True)
        until(lambda: table(db, "system")[0]["hold_waits"])

        _, hold, _ = words(db.operate("DHQ"))
        assert hold[:3] + hold[4:] == ["accounts", str(isn), holder, "1", waiter]
        _, command, _ = words(db.operate("DCQ"))
        assert [command[0], *command[2:]] == [waiter, "L4", "accounts", "hold"]
        _, first, *_ = words(db.operate("DUQ"))
        assert [first[0], *first[2:7]] == [holder, "update", "idle", "A1", "1", "TT"]
        assert db.operate("DNU") == ["Users: 2 (by nucleus: 1, 1)"]
        assert db.operate("DNH") == ["Holds granted or awaited: 2 (by nucleus: 1, 1)"]
        assert db.operate("DNC")[0].startswith("Commands queued or running: 1 ")
        assert db.operate("DFILUSE=1") == db.operate("dfiluse ACCOUNTS")
        assert words(db.operate("DFILUSE=1"))[1:3] == [["A1", "1"], ["N1", "1"]]

        db.operate(f"STOPU={holder}")
        assert waiting.result()["balance"] == 100
        with pytest.raises(ResponseError, match="response 9, subcode 3"):
            ada.commit()


def test_the_statistics_displays_agree_with_the_counters():
    with running(FLAT_OUT, commands=5000) as source:
        until(source.finished)
        assert words(source.operate("DSTAT", ""))[1][:2] == ["Commands", "5,000"]
        _, *threads, _ = words(source.operate("DTH", ""))
        assert sum(int(row[-1].replace(",", "")) for row in threads) == 5000
        assert ["2", "NT", "32"] in [row[:3] for row in words(source.operate("DRES", "2"))]
        assert "LBP=16M" in source.operate("DPARM", "")[0]
        assert len(source.operate("DFILUSE", "")) == 1 + 9
        for operation in source.description.operations:
            if not operation.changes and operation.name != "DJOBS":  # which needs workload=mixed
                assert max(map(len, source.operate(operation.name, ""))) <= 72, operation.name


def test_flush_syncc_and_feofpl_do_their_work():
    def flushes(reason):
        return [r for r in rows(source, "flush_reasons") if r["reason"] == reason and r["flushes"]]

    with running(f"{FLAT_OUT} workload.think=20ms") as source:
        for name, reason in (("FLUSH", "operator"), ("SYNCC", "SYNCC")):
            until(lambda: total(source, "changed_bytes"))
            source.operate(name, "")
            until(lambda reason=reason: flushes(reason))
        switches = total(source, "plog_switches")
        source.operate("FEOFPL", "")
        until(lambda: total(source, "plog_switches") >= switches + 2)
        assert work(source, 1000).system["transactions"] > 0


def test_a_wrong_command_is_refused_with_what_to_do():
    refusals = {
        ("CANCEL", "3"): "no nucleus 3; they are 1 to 2",
        ("CANCEL", "two"): "is no nucleus",
        ("START", ""): "START needs more: START NUCLEUS",
        ("START", "1"): "nucleus 1 is active",
        ("START", "3"): "add it: nuclei=3",
        ("STOPU", "Ada"): "DUQ lists them",
        ("STOPU", "999"): "999",
        ("DFILUSE", "99"): "no file '99'; there are",
        ("FEOFPL", ""): "no protection log",
        ("DSTAT", "now"): "takes nothing",
        ("DSATT", ""): "perhaps DSTAT",
    }
    with running(f"{IDLE} NPLOG=0") as source:
        for command, refusal in refusals.items():
            with pytest.raises(InputError, match=refusal):
                source.operate(*command)
        assert states(source) == ["active", "active"]


@pytest.mark.parametrize(
    ("command", "argument", "state"),
    [("CANCEL", "2", "cancelled"), ("HALT", "=2", "ended"), ("ADAEND", "nucleus=2", "ended")],
)
def test_a_peer_takes_over_from_a_nucleus_until_it_starts_again(tmp_path, command, argument, state):
    with running(f"{FLAT_OUT} workload=update-heavy", database=tmp_path) as source:
        work(source, 5000)
        source.operate(command, argument)
        until(lambda: states(source) == ["active", state])
        work(source, 1000)
        assert [row["commands"] > 0 for row in work(source, 5000).rows("nuclei")] == [True, False]
        until(lambda: total(source, "users") == 40)
        source.operate("START", "2")
        until(lambda: work(source, 1000).rows("nuclei")[1]["commands"])
    verified(tmp_path)


def test_the_users_of_a_cancelled_nucleus_get_response_9_and_go_on(tmp_path):
    with bank(tmp_path) as db:
        isns = open_accounts(db, 2)
        users = dict(zip(isns, (db.user(), db.user()), strict=True))
        for isn, user in users.items():
            user.update("accounts", isn, {"balance": 0}, hold=True)
        db.operate("CANCEL=2")
        until(lambda: table(db, "system")[0]["backouts"])
        outcomes = []
        for isn, user in users.items():
            try:
                user.commit()
                code = 0
            except ResponseError as error:
                code = error.code
            outcomes.append((code, user.read("accounts", isn)["balance"]))
        assert sorted(outcomes) == [(0, 0), (9, 100)]


@pytest.mark.parametrize(
    ("command", "balance", "autorestart"),
    [("ADAEND", 0, False), ("HALT", 100, False), ("CANCEL", 100, True)],
)
def test_only_adaend_lets_a_transaction_finish_and_only_cancel_leaves_an_autorestart(
    tmp_path, command, balance, autorestart
):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        user = db.user()
        user.update("accounts", isn, {"balance": 0}, hold=True)
        db.operate(command)
        if command == "ADAEND":
            user.commit()
        until(lambda: table(db, "system")[0]["nuclei"] == 0)
    assert verified(tmp_path)["recovery_pending"] == autorestart
    with bank(tmp_path) as db, db.user() as user:
        assert user.read("accounts", isn)["balance"] == balance
