"""Each limit answers with Adabas's response code, and the engine goes on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from engine_driver import FLAT_OUT, bank, change, open_accounts, rows, running, until, work

from nucmon import InputError, ResponseError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@contextmanager
def response(code, subcode=None):
    with pytest.raises(ResponseError) as refusal:
        yield
    assert refusal.value.code == code
    assert subcode in (None, refusal.value.subcode)


def counter(db, name):
    return db.sample().tables["system"][0][name]


def insert(user, count, first_id=0):
    for number in range(first_id, first_id + count):
        user.insert("accounts", {"id": number})


def test_a_full_user_queue_gives_72_until_a_user_leaves_or_nu_grows(tmp_path):
    with bank(tmp_path, nuclei=1, NU=20) as db:
        users = [db.user() for _ in range(20)]
        with response(72):
            db.user()
        users.pop().close()
        users.append(db.user())
        db.change({"NU": 21})
        users.append(db.user())
        assert counter(db, "users") == 21


def test_a_full_command_queue_gives_151_until_nc_grows():
    with running(f"{FLAT_OUT} workload.users=300 NC=20") as source:
        [row] = until(lambda: [row for row in rows(source, "responses") if row["code"] == 151])
        assert row["parameter"] == "NC"
        change(source, "NC=1000")
        work(source, 5000)
        responses = work(source, 10_000).rows("responses")
        assert [row["commands"] for row in responses if row["code"] == 151] == [0]


@pytest.mark.parametrize(
    ("limit", "value", "holds", "code", "subcode"),
    [("NISNHQ", 5, 5, 47, None), ("NH", 20, 20, 145, 1), ("CLULOCKSIZE", 131072, 1024, 145, 1)],
)
def test_one_hold_too_many_is_refused_until_the_limit_grows(
    tmp_path, limit, value, holds, code, subcode
):
    with bank(tmp_path) as db, db.user() as user:
        insert(user, holds + 1)
        user.commit()
        db.change({limit: value})
        records = user.browse("accounts", "id", hold=True)
        assert [next(records)[1]["id"] for _ in range(holds)] == list(range(holds))
        with response(code, subcode):
            next(records)
        db.change({limit: value * 2})
        assert len(list(user.browse("accounts", "id", hold=True))) == holds + 1


def test_the_hold_that_would_deadlock_gives_145_subcode_9(tmp_path):
    with ThreadPoolExecutor(1) as pool, bank(tmp_path) as db:
        first, second = open_accounts(db, 2)
        ada, bob = db.user(), db.user()
        ada.read("accounts", first, hold=True)
        bob.read("accounts", second, hold=True)
        waiting = pool.submit(ada.read, "accounts", second, hold=True)
        until(lambda: counter(db, "hold_waits"))
        with response(145, 9):
            bob.read("accounts", first, hold=True)
        bob.backout()
        assert waiting.result()["id"] == 1
        assert counter(db, "deadlocks") == 1


def test_a_transaction_beyond_tt_is_backed_out_with_9_subcode_2(tmp_path):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        slow, other = db.user(), db.user()
        slow.update("accounts", isn, {"balance": 0}, hold=True)
        db.change({"TT": 1})
        assert other.read("accounts", isn, hold=True)["balance"] == 100
        with response(9, 2):
            slow.commit()


@pytest.mark.parametrize("limit", ["TNAA", "TNAE", "TNAX"])
def test_a_user_idle_beyond_the_limit_of_its_kind_gets_9_subcode_3(tmp_path, limit):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
        db.define_file("own", {"id": int})
        users = {"TNAA": db.user("access"), "TNAE": db.user(), "TNAX": db.user(exclusive=["own"])}
        db.change({limit: 1})
        until(lambda: counter(db, "users") == 2)
        with response(9, 3):
            users.pop(limit).read("accounts", isn)
        assert [user.read("accounts", isn)["id"] for user in users.values()] == [0, 0]


def test_a_transaction_too_large_for_work_is_backed_out_with_9_subcode_15(tmp_path):
    with bank(tmp_path, LP=200) as db, db.user() as user:
        db.define_file("pages", {"text": bytes})
        isn = user.insert("pages", {})
        user.commit()
        with response(9, 15):
            for number in range(2000):
                user.update("pages", isn, {"text": bytes([number % 256]) * 4000}, hold=True)
        assert user.read("pages", isn) == {"text": b""}


def test_a_long_descriptor_gives_56_and_a_long_record_49_and_both_are_input_errors(tmp_path):
    with bank(tmp_path) as db, db.user() as user:
        db.define_file("notes", {"text": bytes})
        isn = user.insert("accounts", {"owner": "x" * 253})
        for code, mistake in [
            (56, lambda: user.insert("accounts", {"id": 1, "owner": "é" * 127})),
            (56, lambda: user.update("accounts", isn, {"owner": "x" * 254})),
            (49, lambda: user.insert("notes", {"text": bytes(6000)})),
        ]:
            with response(code, 0):
                mistake()
            with pytest.raises(InputError, match=f"^response {code}, .* bytes"):
                mistake()
        assert user.find("accounts", "owner", "x" * 254) == []
        assert user.find("accounts", "owner", "x" * 253) == [isn]


def test_an_update_gives_22_while_readonly_and_for_an_access_user(tmp_path):
    with bank(tmp_path, CLUSTER="NO") as db, db.user() as user:
        db.change({"READONLY": "YES"})
        with response(22, 3):
            insert(user, 1)
        db.change({"READONLY": False})
        insert(user, 1)
        with response(22, 2):
            insert(db.user("access"), 1, first_id=1)


def test_a_file_that_one_user_has_exclusively_gives_another_48(tmp_path):
    with bank(tmp_path) as db:
        with db.user(exclusive=["accounts"]) as owner:
            with response(48):
                db.user(exclusive=["accounts"])
            insert(owner, 1)
        insert(db.user(exclusive=["accounts"]), 1)


def test_commands_that_break_the_rules_get_113_144_and_198(tmp_path):
    with bank(tmp_path) as db, db.user() as user:
        first, second = open_accounts(db, 2)
        for isn in (second + 1, 0, -1, (1 << 32) + first, (1 << 48) - 1, 1 << 70):
            with response(113):
                user.read("accounts", isn)
        with response(144):
            user.update("accounts", first, {"balance": 0})
        with response(198):
            insert(user, 1)
        with response(198):
            user.update("accounts", second, {"id": 0}, hold=True)
        assert [record["id"] for _, record in user.browse("accounts", "id")] == [0, 1]


def test_a_user_of_a_closed_database_gets_148(tmp_path):
    with bank(tmp_path) as db:
        user = db.user()
    with response(148):
        insert(user, 1)
    user.close()
