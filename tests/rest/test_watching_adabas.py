"""Figures, incidents and accidents, from the engine through HTTP to nucmon."""

from contextlib import suppress

import pytest
from rest_server import Answer, refusal

from nucmon import ResponseError
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon_plugins.adabas_rest import client, polling

both_schemas = pytest.mark.parametrize("version", ["7.0", "7.1"])


class Watch:
    """Takes samples, and gives the interval since the previous one."""

    def __init__(self, source):
        self.source = source
        self.latest = source.sample()
        source.events()

    def next(self):
        before, self.latest = self.latest, self.source.sample()
        return Interval(self.source.description.tables, before, self.latest)

    def commands(self):
        return self.next().system.get("commands")

    def messages(self):
        return " | ".join(event.text for event in self.source.events())


@both_schemas
def test_the_figures_are_the_engines(bank, watch):
    watching = Watch(watch())
    [before] = bank.db.sample().tables["system"]
    bank.work(10)
    [after], interval = bank.db.sample().tables["system"], watching.next()
    for name in "commands", "transactions", "logical_reads", "physical_reads":
        assert interval.system[name] == after[name] - before[name]
    assert (figures(interval)["commands"], figures(interval)["itr"]) == (32, None)
    assert {r["command"]: r["commands"] for r in interval.rows("commands")}["A1"] == 10
    assert sum(row["commands"] for row in interval.rows("threads")) == 32
    assert {row["container"]: row for row in interval.rows("disks")}["WORK"]["ios"] >= 10
    pools = {row["name"]: (row["size"], row["unit"]) for row in interval.rows("pools")}
    assert pools["NU"] == (20, "count")
    assert pools["LBP"] == (8 << 20, "bytes")
    assert pools["LABX"] == (20 << 20, "bytes")  # the server gives it in megabytes
    assert pools["HQ"] == (None, "count")
    assert interval.rows("containers")[1]["free_bytes"] == 300 << 20
    assert watching.source.settings()["BFIO_PARALLEL_LIMIT"] == 50
    assert watching.messages() == ""


@both_schemas
def test_the_head_of_a_chain_of_waits_is_found(bank, watch):
    culprit = bank.stall(clerks=4)
    watching = Watch(watch())
    interval = watching.next()
    [head] = interval.rows("blockers")
    assert (head["user"], head["name"], head["waiting"]) == (culprit, "batch07", 5)
    assert (head["file"], head["isn"], head["state"]) == ("11", bank.isns[0], "idle")
    assert head["transaction_ms"] >= head["longest_wait_ms"] > 0
    holds = [(row["name"], row["waiting"], row["head_user"]) for row in interval.rows("holds")]
    assert holds == [("relay", 4, culprit), ("batch07", 1, culprit)]
    assert figures(interval)["active_commands"] == pytest.approx(5, rel=0.01)
    assert figures(interval)["wait_hold_pct"] == 100
    assert {row["name"] for row in interval.rows("top_users")} >= {"relay", "clerk0"}
    assert [(row["command"], row["file"]) for row in interval.rows("command_times")] == [
        ("L4", "11")
    ]


@both_schemas
def test_a_stall_is_diagnosed(bank, server, nucmon):
    bank.stall()
    run = nucmon("run", "--source", server.source, "--duration=3.5s", "--interval=500ms", "--json")
    assert (run.json["verdict"]["problem"], run.json["verdict"]["culprit"]) == ("stall", "batch07")
    assert run.json["etr"] == 0
    assert server.count("holdqueue") < server.count("bpstats") / 3


def test_a_full_user_queue_is_diagnosed(bank, server, nucmon):
    users = []
    with suppress(ResponseError):
        while True:
            users.append(bank.db.user())
    run = nucmon("run", "--source", server.source, "--duration=1s", "--interval=200ms", "--json")
    assert run.json["verdict"]["title"] == "The user queue is full"
    assert nucmon("advise", "last", "--json").json["findings"][0]["set"]["NU"] > len(users)


def test_a_healthy_database_has_no_problem(bank, server, nucmon):
    bank.keep_working()
    run = nucmon("run", "--source", server.source, "--duration=1s", "--interval=200ms", "--json")
    assert run.json["verdict"]["problem"] == "none"
    assert run.json["etr"] > 0


@both_schemas
@pytest.mark.parametrize("work_since", [1, 40])
def test_a_restart_leaves_a_gap_even_if_the_counters_are_higher(bank, server, watch, work_since):
    watching = Watch(watch())
    server.replies.restart()
    bank.work(work_since)
    assert watching.commands() is None
    assert "The nucleus was started at" in watching.messages()
    watching.next()  # an unknown sample ends one interval and begins another
    bank.work(1)
    assert watching.commands() == 5


@pytest.mark.parametrize(("version", "commands"), [("7.0", None), ("7.1", 0)])
def test_a_reset_leaves_a_gap_in_what_was_reset(bank, server, watch, commands):
    bank.work(10)
    watching = Watch(watch())
    server.replies.reset("commandstats")
    system = watching.next().system
    assert (system["commands"], system["transactions"], system["logical_reads"]) == (
        commands,
        None,
        0,
    )
    assert "The counters of commandstats were reset" in watching.messages()
    watching.next()
    bank.work(1)
    assert watching.next().system["transactions"] == 1


@pytest.mark.parametrize("wrong", [0, 10**15])
def test_one_wrong_counter_gives_no_wild_rate(bank, server, watch, wrong):
    watching = Watch(watch())
    server.faults["monitor"] = lambda _: Answer({"Statistics": {"AcmdCnt": wrong}})
    assert watching.commands() is None
    server.faults.clear()
    *gap, last = [watching.commands() for _ in range(4)]
    assert set(gap) <= {None, 0} and last == 0


def test_an_expired_token_is_renewed(bank, server, watch):
    watching = Watch(watch())
    server.expire_tokens()
    bank.work(1)
    assert watching.commands() == 5
    assert "token expired" in watching.messages()
    assert server.count("login") == 2


def test_a_login_that_stops_working_is_not_tried_at_every_sample(server, watch):
    watching = Watch(watch())
    server.accepted.clear()
    assert [watching.commands() for _ in range(5)] == [None] * 5
    assert watching.messages().count("refuses the login") == 1
    assert server.count("login") == 2


@both_schemas
def test_a_stopped_database_is_awaited(bank, server, watch):
    watching = Watch(watch())
    server.active = False
    assert watching.commands() is None
    asked = len(server.asked)
    assert watching.commands() is None
    assert [each.path for each in server.asked[asked:]] == ["/adabas/database"]
    assert watching.messages().count("Database 12 is not active") == 1
    server.replies.restart()
    server.active = True
    bank.work(50)
    assert [watching.commands() for _ in range(3)] == [None, None, 0]


def test_a_run_on_a_stopped_database_cannot_tell(server, nucmon):
    server.active = False
    run = nucmon("run", "--source", server.source, "--duration=300ms", "--interval=100ms", "--json")
    assert (run.json["verdict"]["problem"], run.json["etr"]) == ("unknown", None)
    assert run.json["settings"]["NU"] == 20
    assert (run.status, "no sample succeeded" in run.err) == (3, True)


def test_a_scenario_that_measured_nothing_does_not_pass_as_a_test(server, nucmon, tmp_path):
    server.active = False
    (tmp_path / "watch.toml").write_text("duration = '300ms'\ninterval = '100ms'")
    outcome = nucmon("test", "watch.toml", "--source", server.source)
    assert (outcome.status, "no sample succeeded" in outcome.out) == (3, True)


FAULTS = {
    "takes over 200ms": lambda answer: answer._replace(delay_s=5),
    "is larger than 8.00M": lambda _: Answer(b" " * (client.MAX_REPLY_BYTES + 1)),
    "is broken: it is no JSON": lambda _: Answer(b'{"Statistics": {"Acmd'),
    "it is no JSON object": lambda _: Answer(b"[" * 100_000),
    "it is cut off": lambda _: Answer(b"{", headers={"Content-Length": 9, "Connection": "close"}),
    "(HTTP 500): ADG0000500 out of memory": lambda _: refusal(500, "out of\x1bmemory"),
    "follows no redirect": lambda _: Answer(b"", 302, {"Location": "/adabas/database/12:shutdown"}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_server_gives_an_event_and_a_gap(bank, server, watch, monkeypatch, message):
    watching = Watch(watch())
    server.faults["*"] = FAULTS[message]
    with monkeypatch.context() as impatient:
        if "takes" in message:
            impatient.setattr(polling, "REPLY_LIMIT_S", 0.2)
        bank.work(10)
        assert watching.commands() is None
    assert message in watching.messages()
    server.faults.clear()
    assert watching.commands() is None
    bank.work(1)
    interval = watching.next()
    assert sum(row["commands"] for row in interval.rows("commands")) == 5
    assert "answers again" in watching.messages()
    assert not any(":" in each.path for each in server.asked)


def test_one_broken_list_leaves_the_other_figures(bank, server, watch):
    watching = Watch(watch())
    server.faults["commandqueue"] = lambda _: Answer({"CommandQueue": {"Commands": [7]}})
    bank.work(1)
    found = figures(watching.next())
    assert (found["commands"], found["active_commands"]) == (5, None)
    watching.next()
    assert watching.messages().count("commandqueue is broken") == 1
    server.faults.clear()
    watching.next()
    assert watching.messages() == "The server gives commandqueue again"


def test_counters_that_come_late_leave_a_gap(server, watch):
    watching = Watch(watch())
    server.faults["monitor"] = lambda answer: answer._replace(delay_s=0.6)
    assert watching.commands() is None
    assert "to arrive, which leaves a gap" in watching.messages()


def test_a_server_that_has_gone_gives_a_gap(server, watch):
    watching = Watch(watch())
    server.close()
    assert watching.commands() is None
    assert "cannot be reached: Connection refused" in watching.messages()
