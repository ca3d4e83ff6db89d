"""A Python program keeps its own records in the engine."""

import random
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from engine_driver import bank, open_accounts, running, until, verified

import nucmon
from nucmon import InputError
from nucmon.analysis.summary import summary
from nucmon.live.runs import open_run


def test_the_manuals_example_runs(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "guides" / "api.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"1 {'id': 1, 'owner': 'Ada', 'balance': 15}\n", b"")


def test_importing_the_package_does_not_load_the_engine():
    program = "import sys, nucmon; sys.exit('nucmon._engine' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    "ordered",
    [
        [-(1 << 63), -1, 0, 255, 256, (1 << 63) - 1],
        [float("-inf"), -1.5, 0.0, 1e-300, 2.0, float("inf")],
        ["", "\0", "A", "a", "a\0", "ab", "é", "\U0001f600"],
        [b"", b"\0", b"\0\0", b"\1", b"\xff", b"\xff" * 253],
    ],
    ids=["int", "float", "str", "bytes"],
)
def test_values_of_each_type_come_back_exactly_and_in_order_after_reopening(tmp_path, ordered):
    kind = type(ordered[0])
    with nucmon.Database.open(tmp_path, create=True) as db, db.user() as user:
        db.define_file("things", {"value": kind, "spare": kind}, descriptors=["value"])
        for value in reversed(ordered * 2):
            user.insert("things", {"value": value})
        user.commit()
    with nucmon.Database.open(tmp_path) as db, db.user() as user:
        assert db.files["things"].fields == {"value": kind, "spare": kind}
        records = [record for _, record in user.browse("things", "value")]
        assert records == [{"value": v, "spare": kind()} for v in ordered for _ in range(2)]
        assert {type(record["value"]) for record in records} == {kind}
        start, *_, end = middle = ordered[1:-1]
        assert list(user.values("things", "value", start, end)) == [(v, 2) for v in middle]
        assert len(list(user.browse("things", "value", start, end))) == 2 * len(middle)
        assert all(len(user.find("things", "value", value)) == 2 for value in ordered)


def test_multifetch_gives_the_same_records_in_fewer_commands(tmp_path):
    def commands():
        return db.sample().tables["system"][0]["commands"]

    with bank(tmp_path) as db, db.user() as user:
        for number in range(60):
            user.insert("accounts", {"id": number, "owner": "ABCD"[number % 4]})
        user.commit()
        singly = list(user.browse("accounts", "owner", "B", "C"))
        assert [record["id"] for _, record in singly] == [*range(1, 60, 4), *range(2, 60, 4)]
        for multifetch, expected in {1: 31, 7: 5, 30: 2, 1000: 1}.items():
            before = commands()
            assert list(user.browse("accounts", "owner", "B", "C", multifetch=multifetch)) == singly
            assert commands() - before == expected


def test_a_backout_or_leaving_the_block_undoes_every_kind_of_change(tmp_path):
    def contents(user):
        return list(user.browse("accounts", "id")), list(user.values("accounts", "owner"))

    def make_changes(user):
        user.insert("accounts", {"id": 9, "owner": "Cy"})
        user.update("accounts", first, {"owner": "Ada"}, hold=True)
        user.delete("accounts", second)

    with bank(tmp_path) as db, db.user() as reader:
        first, second = open_accounts(db, 2)
        before = contents(reader)
        with db.user() as user:
            make_changes(user)
            assert list(user.values("accounts", "owner")) == [("Ada", 1), ("Cy", 1)]
            user.backout()
            assert contents(reader) == before
            make_changes(user)
        assert contents(reader) == before


def test_a_released_record_is_free_for_another_user(tmp_path):
    with bank(tmp_path) as db, db.user() as ada, db.user() as bob:
        [isn] = open_accounts(db, 1)
        ada.read("accounts", isn, hold=True)
        ada.release("accounts", isn)
        assert bob.read("accounts", isn, hold=True)["id"] == 0


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored, and Python leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_ends_a_wait_for_a_held_record_and_backs_the_waiter_out(tmp_path, interruptible):
    def press_ctrl_c_once_it_waits():
        until(lambda: any(str(bob.number) in line.split()[3:] for line in db.operate("DHQ")))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with bank(tmp_path) as db, db.user() as ada, db.user() as bob, ThreadPoolExecutor(1) as pool:
        wanted, own = open_accounts(db, 2)
        ada.update("accounts", wanted, {"balance": 1}, hold=True)
        bob.update("accounts", own, {"balance": 2}, hold=True)
        pressed = pool.submit(press_ctrl_c_once_it_waits)
        with pytest.raises(KeyboardInterrupt):
            bob.read("accounts", wanted, hold=True)
        pressed.result()
        assert ada.read("accounts", own, hold=True)["balance"] == 100
        ada.commit()
        assert ada.read("accounts", wanted)["balance"] == 1


def test_transfers_on_many_threads_neither_make_nor_lose_money(tmp_path):
    def transfer(seed):
        chance, received = random.Random(seed), dict.fromkeys(isns, 0)
        with db.user() as user:
            for _ in range(60):
                moves = dict(zip(chance.sample(isns, 2), (-1, 1), strict=True))
                try:
                    for isn, amount in moves.items():
                        balance = user.read("accounts", isn, hold=True)["balance"]
                        user.update("accounts", isn, {"balance": balance + amount})
                    user.commit()
                except nucmon.ResponseError as error:
                    assert (error.code, error.subcode) == (145, 9)
                    user.backout()
                else:
                    received.update({isn: received[isn] + moves[isn] for isn in moves})
        return received

    with bank(tmp_path) as db, ThreadPoolExecutor(8) as pool, db.user() as auditor:
        isns = open_accounts(db, 6)
        books = list(pool.map(transfer, range(8)))
        for isn in isns:
            assert auditor.read("accounts", isn)["balance"] == 100 + sum(b[isn] for b in books)
    assert verified(tmp_path)["records"] == 6


def test_a_mistake_is_refused_by_name_and_changes_nothing(tmp_path):
    with bank(tmp_path) as db, db.user() as user:
        db.define_file("notes", {"text": str, "weight": float}, descriptors="weight")
        refusals = {
            "no file 'acounts'; perhaps 'accounts'": lambda: user.insert("acounts", {}),
            "no field 'onwer'; perhaps 'owner'": lambda: user.insert("accounts", {"onwer": ""}),
            "accounts.id holds int, not str": lambda: user.insert("accounts", {"id": "1"}),
            "accounts.id holds int, not bool": lambda: user.insert("accounts", {"id": True}),
            "accounts.id holds int, not float": lambda: user.find("accounts", "id", 1.5),
            "owner holds str, not NoneType": lambda: user.insert("accounts", {"owner": None}),
            "accounts.id holds a 64-bit": lambda: user.insert("accounts", {"id": 1 << 63}),
            "text holds Unicode": lambda: user.insert("notes", {"text": "\ud800"}),
            "weight is a descriptor": lambda: user.insert("notes", {"weight": float("nan")}),
            "is a dict, not list": lambda: user.insert("accounts", [1, "Ada"]),
            "balance is no descriptor": lambda: user.browse("accounts", "balance"),
            "1 to 1000 records, not 0": lambda: user.browse("accounts", "id", multifetch=0),
            "of records, not bool": lambda: user.browse("accounts", "id", multifetch=True),
            "one record at a time": lambda: user.browse("accounts", "id", hold=True, multifetch=2),
            "an ISN is an int": lambda: user.read("accounts", "1"),
            "notes": lambda: user.insert("notes", {"text": "x" * 6000}),
            "owner": lambda: user.insert("accounts", {"owner": "x" * 254}),
            "already defined": lambda: db.define_file("accounts", {"id": int}),
            "a field is int, float": lambda: db.define_file("other", {"tags": list}),
            "no field 'di'": lambda: db.define_file("other", {"id": int}, unique=["di"]),
            "it takes 3 to 250": lambda: db.change({"NT": 0}),
            "built-in users do not run": lambda: db.change({"workload.users": 5}),
        }
        for refusal, mistake in refusals.items():
            with pytest.raises(InputError, match=refusal):
                mistake()
        user.commit()
        assert list(db.files) == ["accounts", "notes"]
    assert verified(tmp_path)["records"] == 0


def test_a_database_is_made_only_when_asked(tmp_path):
    with pytest.raises(InputError, match="absent"):
        nucmon.Database.open(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_a_setting_that_is_doubtful_or_not_acted_on_warns(tmp_path):
    with pytest.warns(UserWarning, match="does not act on LWP"):
        db = nucmon.Database.open(tmp_path, create=True, settings={"lwp": "1M"})
    with db, pytest.warns(UserWarning, match="nucleus 2: LFIOP=8M is not below LBP=4M"):
        db.change({"LBP": "4M"}, nucleus=2)
        assert (db.settings()["LBP"], db.settings(2)["LBP"]) == (16 << 20, 4 << 20)


def test_a_programs_run_is_recorded_like_any_other(tmp_path):
    recording = tmp_path / "bank.duckdb"
    with bank(tmp_path / "db", record=recording) as db:
        open_accounts(db, 10)
        db.change({"NT": 8})
        assert db.operate("dnu")[0].startswith("Users: 0")
    with open_run(str(recording)) as timeline:
        assert summary(timeline)["transactions"] == 10
        assert [(c.author, c.name, c.old, c.new) for c in timeline.changes()] == [
            ("api", "NT", 32, 8)
        ]
    with pytest.raises(InputError, match="overwrite=True"):
        bank(tmp_path / "other", record=recording)
    with pytest.raises(InputError, match="cannot record"):
        bank(tmp_path / "other", record=tmp_path / "absent" / "bank.duckdb")
    assert not (tmp_path / "other").exists()


def test_the_console_adds_no_users_or_files_to_a_programs_database(tmp_path):
    with bank(tmp_path) as db:
        open_accounts(db, 3)
    with running(database=tmp_path) as source:
        assert source.view().file_names() == ["accounts"]
        assert "workload" not in source.settings()
    with pytest.raises(InputError, match="built-in users do not run"):
        running("workload=update", database=tmp_path)
    assert verified(tmp_path)["records"] == 3
