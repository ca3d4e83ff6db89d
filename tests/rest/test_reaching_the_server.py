"""Addresses, TLS, the login, the list of databases, and what must never be asked or shown."""

import json
import re
import shutil
import sys
from contextlib import closing

import httpx
import pexpect
import pytest
from engine_replies import SSL_PASSWORD
from rest_server import BASIC, PASSWORD, USER, Answer, RestServer, refusal, throwaway_ca

from nucmon.cli.options import Plan
from nucmon.cli.start import started
from nucmon.errors import InputError
from nucmon.live.access import Access
from nucmon.live.scenario.model import Scenario
from nucmon.source import Request
from nucmon.source.questions import Login
from nucmon.ui.launch import live_console
from nucmon_plugins.adabas_rest import open_source
from nucmon_plugins.adabas_rest.address import parse_address
from nucmon_plugins.adabas_rest.client import Client

SHORT = ("--duration=200ms", "--interval=100ms")
HARMLESS = re.compile(r"/login|/adabas/database(/12/[a-z]+(/\d+)?)?")


@pytest.mark.parametrize("end", ["/12", "/12/", "/012", "/adabas/database/12", "//12 "])
def test_an_address_is_taken_as_people_write_it(end):
    address = parse_address(f"HTTPS://Db1:8191{end}")
    assert (address.url, address.dbid) == ("https://db1:8191", 12)


@pytest.mark.parametrize(
    "end",
    ["/12:shutdown", "/12%3Ashutdown", "/12/../40", "/12?x=1", "/12#", "/٣", "/0", "/1 2", "x"],
)
def test_only_digits_are_an_id(server, nucmon, end):
    assert nucmon("run", "--source", f"adabas:{server.url}{end}", *SHORT).status == 2
    assert server.asked == []


def test_a_login_in_the_address_is_refused_and_not_repeated(server, nucmon):
    run = nucmon("run", "--source", server.source.replace("//", "//carol:hunter2@"), *SHORT)
    assert (run.status, server.asked) == (2, [])
    assert "carol" not in run.err and "hunter2" not in run.err


@pytest.mark.parametrize("allow_changes", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "GET /adabas/database/12:shutdown",
        "GET /adabas/database/12/hwm/../../12:cancel",
        "DELETE /adabas/database/12",
        "DELETE /adabas/database/12/hwm",
        "POST /adabas/database/12/parameter",
    ],
)
def test_the_client_itself_refuses_a_request_that_is_not_listed(server, line, allow_changes):
    client = Client(parse_address(server.url), None, allow_changes=allow_changes)
    with closing(client), pytest.raises(InputError, match="not among the requests"):
        client.ask(*line.split())
    assert server.asked == []


def test_the_client_itself_refuses_changes_without_the_flag(server):
    with closing(Client(parse_address(server.url), None)) as client, pytest.raises(InputError):
        client.ask("DELETE", "/adabas/database/12/userqueue/1")
    assert server.asked == []


@pytest.mark.parametrize(
    ("url", "exposed"),
    [
        ("http://db1.example:8190", True),
        ("http://192.0.2.7", True),
        ("http://127.0.0.1.example", True),
        ("https://db1.example", False),
        ("http://LOCALHOST:8190", False),
        ("http://127.0.0.1", False),
        ("http://[::1]:8190", False),
    ],
)
def test_a_login_in_clear_is_known_from_the_address(url, exposed):
    assert parse_address(url).exposes_login is exposed


def test_the_warning_comes_before_the_first_request(server, monkeypatch):
    monkeypatch.setattr("nucmon_plugins.adabas_rest.address.Address.exposes_login", True)
    warned = []
    request = Request(
        f"{server.url}/12", warn=lambda text: warned.append((text, len(server.asked)))
    )
    with closing(open_source(request)) as source:
        [(text, requests_before)] = warned
        assert "unencrypted" in text and requests_before == 0
        assert text in [event.text for event in source.events()]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it takes openssl to make a CA")
def test_tls_is_verified(bank, server, nucmon, tmp_path):
    ca, certificate = throwaway_ca(tmp_path)
    with closing(RestServer(bank.source, certificate=certificate)) as secure:
        run = nucmon("run", "--source", secure.source, *SHORT)
        assert (run.status, secure.asked) == (3, [])
        assert "is not trusted" in run.err and "--ca-file" in run.err
        assert nucmon("run", "--source", secure.source, "--ca-file", ca, *SHORT).status == 0
        run = nucmon("run", "--source", secure.source, "--ca-file", certificate[1], *SHORT)
        assert run.status == 2 and "holds no certificate" in run.err


@pytest.mark.parametrize("option", ["--ca-file", "--save-replies"])
def test_other_sources_refuse_the_options_of_a_server(nucmon, option):
    run = nucmon("run", option, "file", *SHORT)
    assert run.status == 2 and f"{option} does not apply to the source engine" in run.err


def test_a_server_that_gives_no_token_gets_the_login_each_time(server, watch):
    server.gives_tokens = False
    assert watch().sample().tables["system"][0]["commands"] == 0
    assert {each.authorization for each in server.asked} == {f"Basic {BASIC}"}
    assert server.count("login") == 1


def test_a_wrong_or_missing_login_is_explained(server, nucmon, monkeypatch):
    monkeypatch.setenv("NUCMON_ADABAS_PASSWORD", "wrong")
    run = nucmon("run", "--source", server.source, *SHORT)
    assert (run.status, len(server.asked)) == (2, 1)
    assert "refuses the login" in run.err
    monkeypatch.delenv("NUCMON_ADABAS_PASSWORD")
    run = nucmon("run", "--source", server.source, *SHORT)
    assert run.status == 2 and "NUCMON_ADABAS_PASSWORD" in run.err


@pytest.mark.parametrize("end", ["", "/13"])
def test_a_run_without_a_known_id_lists_the_databases(server, nucmon, end):
    run = nucmon("run", "--source", f"adabas:{server.url}{end}", *SHORT)
    assert run.status == 2
    assert re.search(r"12 +ORDERS +active.*\n40 +ARCHIVE +stopped", run.err)


def test_a_terminal_asks_for_the_login_and_the_database(server, monkeypatch):
    monkeypatch.delenv("NUCMON_ADABAS_USER")
    monkeypatch.delenv("NUCMON_ADABAS_PASSWORD")
    command = ["-m", "nucmon", "--source", f"adabas:{server.url}"]
    with closing(pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=60)) as terminal:
        for awaited, typed in (
            ("User at 127.0.0.1", f"{USER}\n"),
            ("Password at 127.0.0.1", f"{PASSWORD}\n"),
            ("ARCHIVE +stopped", "\r"),
            ("Adabas 12 ORDERS", "\x11"),
        ):
            terminal.expect(awaited)
            assert PASSWORD not in terminal.before
            terminal.send(typed)
        terminal.expect("Replay this run")


@pytest.mark.parametrize("version", ["7.0", "7.1"])
async def test_no_secret_gets_out_and_only_harmless_paths_are_asked(
    bank, server, nucmon, until, tmp_path
):
    bank.stall()
    recording, replies = tmp_path / "run.duckdb", tmp_path / "replies.jsonl"
    access = Access(save_replies=replies, login=Login(USER, PASSWORD))
    scenario = Scenario(source=server.source, interval_s=0.3)
    shown = []
    with started(
        Plan(scenario, None, None, recording, False, prometheus="0", access=access)
    ) as run:
        timeline = run.session.timeline
        echo = f"{USER} {PASSWORD} {BASIC} {server.tokens[0]} {SSL_PASSWORD}"
        server.faults["actstats"] = lambda _: refusal(403, echo)
        server.faults["threadtable"] = lambda _: Answer(f'{{"SSLPASSWORD": "{echo}'.encode())
        until(lambda: any("HTTP 403" in event.text for event in timeline.events(0)))
        [url] = [event.text.split()[-1] for event in timeline.events(0) if event.id == "PRM001"]
        shown.append(httpx.get(url, trust_env=False).text)
        assert 'nucmon_pools_used{name="NU",nucleus="1"} 6.0' in shown[0]
        app = live_console(run.session)
        async with app.run_test(size=(160, 50)):
            for key in "123456789":
                app.do(app.press, key)
                shown += [canvas.text for canvas in app.canvases]
    assert "batch07" in "".join(shown) and "HTTP 403" in "".join(shown)
    shown += [
        nucmon("report", recording, "--json").out,
        nucmon("sql", recording, "FROM events").out,
    ]
    assert nucmon("export", recording, "exported.jsonl").status == 0
    everything = "".join(shown).encode()
    everything += b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for secret in USER, PASSWORD, json.dumps(PASSWORD)[1:-1], BASIC, SSL_PASSWORD, *server.tokens:
        assert secret.encode() not in everything
    assert all(each.method == "GET" and HARMLESS.fullmatch(each.path) for each in server.asked)
    saved = [json.loads(line) for line in replies.read_text().splitlines()]
    assert len(saved) == len(server.asked)
    assert "IOPhysicalsReads" in replies.read_text() and "batch07" not in replies.read_text()


def test_saved_replies_never_replace_a_file(server, nucmon, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert nucmon("run", "--source", server.source, "--save-replies=notes", *SHORT).status == 2
    assert (tmp_path / "notes").read_text() == "mine"
