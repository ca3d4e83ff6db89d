"""A database of accounts in the real engine, behind the stand-in for the REST server."""

import threading
import warnings
from contextlib import ExitStack, closing, suppress

import pytest
from rest_server import PASSWORD, USER, RestServer

from nucmon import Database, ResponseError
from nucmon.errors import InputError
from nucmon.live.scenario.model import Scenario
from nucmon.live.scenario.opening import open_scenario


class Bank:
    def __init__(self, db, cleanup, until):
        self.db = db
        self.source = db._source
        self._cleanup = cleanup
        self._until = until
        db.define_file("accounts", {"id": int, "balance": int})
        with db.user() as user:
            self.isns = [user.insert("accounts", {"id": number}) for number in range(3)]
            user.commit()

    def work(self, transactions):
        """Each is three commands: L4, A1 and ET. OP and CL come on top."""
        with self.db.user(name="teller") as user:
            for _ in range(transactions):
                user.read("accounts", self.isns[2], hold=True)
                user.update("accounts", self.isns[2], {"balance": 1})
                user.commit()

    def keep_working(self):
        stop = threading.Event()

        def work():
            while not stop.wait(0.01):
                with suppress(ResponseError):
                    self.work(2)

        self._cleanup.callback(self._thread(work).join)
        self._cleanup.callback(stop.set)

    def stall(self, clerks=4):
        """Clerks wait for a record that relay holds, and relay for one that batch07 holds."""
        culprit, relay = (self.db.user(name=name) for name in ("batch07", "relay"))
        culprit.read("accounts", self.isns[0], hold=True)
        relay.read("accounts", self.isns[1], hold=True)
        users = [(relay, 0), *((self.db.user(name=f"clerk{n}"), 1) for n in range(clerks))]
        for user, record in users:
            self._cleanup.callback(self._thread(self._wait, user, self.isns[record]).join)
        self._cleanup.callback(self._leave, culprit)
        self._until(lambda: self.waiting() == clerks + 1)
        return culprit.number

    def waiting(self):
        return self.db.sample().tables["nuclei"][0]["waiting_for_hold"]

    def _wait(self, user, isn):
        with suppress(ResponseError, InputError), user:
            user.read("accounts", isn, hold=True)
            user.commit()

    def _leave(self, user):
        with suppress(ResponseError):
            user.close()

    def _thread(self, target, *arguments):
        thread = threading.Thread(target=target, args=arguments, daemon=True)
        thread.start()
        return thread


@pytest.fixture
def bank(tmp_path_factory, until):
    settings = {"nuclei": 1, "NT": 8, "NU": 20, "LBP": "8M", "TT": 300}
    with ExitStack() as cleanup:
        with warnings.catch_warnings(action="ignore"):
            db = Database.open(tmp_path_factory.mktemp("db"), create=True, settings=settings)
        yield Bank(cleanup.enter_context(db), cleanup, until)


@pytest.fixture
def version():
    """Tests that matter in both schemas take this as a parameter."""
    return "7.1"


@pytest.fixture
def server(bank, version, monkeypatch):
    monkeypatch.setenv("NUCMON_ADABAS_USER", USER)
    monkeypatch.setenv("NUCMON_ADABAS_PASSWORD", PASSWORD)
    with closing(RestServer(bank.source, version)) as server:
        yield server


@pytest.fixture
def watch(server):
    """Opens the source as a run does, under the guard for plugins."""
    with ExitStack() as sources:
        yield lambda **options: sources.enter_context(
            closing(open_scenario(Scenario(source=server.source), **options))
        )
