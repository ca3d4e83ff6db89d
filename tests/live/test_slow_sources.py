"""Giving commands while a source is slow to take its sample."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nucmon.live.attach.client import RemoteLink
from nucmon.live.attach.registry import find_run
from nucmon.live.attach.server import SessionServer
from nucmon.live.session import Session
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import SYSTEM
from nucmon.settings.parameter import Parameter, Unit
from nucmon.source import Applied, Description, Event, Operation, Request
from nucmon.source.watching import Watcher


class SlowSource(Watcher):
    """Once `hang` is set, a sample lasts until `answer` is set. Calls meanwhile are noted."""

    description = Description(
        "slow",
        "Slow",
        False,
        (SYSTEM,),
        (Parameter("LIMIT", Unit.COUNT, "A limit", default=1),),
        (Operation("PING", "Answer"),),
    )

    def __init__(self):
        self.hang, self.hanging, self.answer = (threading.Event() for _ in range(3))
        self.calls, self.overlaps, self.limit = [], [], 1
        super().__init__(Request())

    def called(self, name):
        overlaps = self.hanging.is_set() and not self.answer.is_set()
        (self.overlaps if overlaps else self.calls).append(name)

    def sample(self):
        if self.hang.is_set():
            self.hanging.set()
            self.answer.wait()
        return Sample(self.now(), {"system": [{}]})

    def now(self):
        self.called("now")
        return super().now()

    def events(self):
        self.called("events")
        return []

    def settings(self, nucleus=None):
        self.called("settings")
        return {"LIMIT": self.limit}

    def change(self, values, nucleus=None):
        self.called("change")
        old, self.limit = self.limit, values["LIMIT"]
        return Applied({"LIMIT": (old, self.limit)})

    def operate(self, name, argument):
        self.called(name)
        return ["pong"]


@pytest.fixture
def hanging(tmp_path):
    """Makes a session that has set LIMIT=5, and is now in the middle of a sample."""
    source, sessions = SlowSource(), []

    def make(wait_s):
        path = tmp_path / "run.duckdb"
        session = Session(source, path, name="slow", interval_s=0.05, source_wait_s=wait_s)
        sessions.append(session)
        assert session.execute("LIMIT=5").ok
        source.hang.set()
        session.start()
        source.hanging.wait()
        return session, source

    yield make
    source.answer.set()
    sessions[0].close()
    assert source.overlaps == [], "a source has one caller at a time"


def test_the_session_answers_what_it_can_without_the_source(hanging):
    session, _ = hanging(wait_s=3600)
    assert session.execute("MARK slow here").lines == ["slow here"]
    assert session.execute("LIMIT").lines == ["LIMIT is 5. A limit"]
    assert "perhaps PING" in session.execute("PINK").lines[0]
    session.log(Event(0.0, "TST001", "info", "logged"))
    assert session.timeline.events()[-1].text == "logged"
    session.at(9, session.stop)
    session.stop()


def test_a_command_that_gives_up_waiting_is_never_carried_out(hanging):
    session, source = hanging(wait_s=0)
    for line in ("PING", "LIMIT=6", "UNDO"):
        answer = session.execute(line)
        assert not answer.ok
        assert "was not sent" in answer.lines[0]
    source.answer.set()
    session.close()
    assert (source.limit, "PING" in source.calls) == (5, False)


def test_a_waiting_command_holds_up_no_attached_console_and_follows_the_sample(hanging):
    session, source = hanging(wait_s=3600)
    arrived, execute = threading.Event(), session.execute
    session.execute = lambda *given, **options: arrived.set() or execute(*given, **options)
    server = SessionServer(session)
    with RemoteLink(find_run("slow")) as link, ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(link.execute, "PING")
        arrived.wait()
        try:
            assert link.execute("MARK meanwhile").ok
            assert link.timeline.events()[-1].text == "meanwhile"
            assert not waiting.done()
        finally:
            source.answer.set()
        assert waiting.result().lines == ["pong"]
    server.close()
