"""A stand-in for the REST administration server, which answers from a running engine.

It listens on the loopback address, records every request, and can be made to misbehave. Run this
file to try the console by hand: it prints an address, and serves until its input ends.
"""

import argparse
import json
import os
import re
import secrets
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from engine_replies import DYNAMIC, ENGINE_PARAMETERS, EngineReplies

from nucmon.engine.source import open_source
from nucmon.errors import InputError
from nucmon.source import Request

DBID, STOPPED_DBID = 12, 40
USER, PASSWORD = "dba-carol", "s3cret/Pässw0rd"
BASIC = b64encode(f"{USER}:{PASSWORD}".encode()).decode()

_OF_7_0 = (
    *("actstats", "bpstats", "hwm", "commandstats", "threadtable", "commandqueue", "holdqueue"),
    *("userqueue", "parameter", "parameterinfo", "container"),
)
_TOPICS = {"7.0": _OF_7_0, "7.1": (*_OF_7_0, "monitor", "bfstats", "plog")}


class Asked(NamedTuple):
    method: str
    path: str
    query: dict
    authorization: str | None


class Answer(NamedTuple):
    body: object  # bytes are sent as they are, and anything else as JSON
    status: int = 200
    headers: tuple = ()
    delay_s: float = 0.0


def refusal(status, message):
    return Answer({"Error": {"code": f"ADG{status:07}", "message": message}}, status)


class RestServer(ThreadingHTTPServer):
    """`faults` maps the last part of a path, or `*`, to a function that alters its `Answer`."""

    daemon_threads = True

    def __init__(self, source, version="7.1", *, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = EngineReplies(source, version)
        self.asked = []
        self.faults = {}
        self.active = True
        self.gives_tokens = True
        self.accepted = {f"Basic {BASIC}"}
        self.tokens = []
        self.closing = threading.Event()
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def source(self):
        """The argument of --source."""
        return f"adabas:{self.url}/{DBID}"

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def expire_tokens(self):
        self.accepted = {each for each in self.accepted if each.startswith("Basic")}

    def count(self, topic):
        return sum(each.path.endswith(f"/{topic}") for each in self.asked)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may leave at any time
            super().handle_error(request, client_address)

    def answer(self, asked):
        self.asked.append(asked)
        answer = self._correct_answer(asked)
        fault = self.faults.get(asked.path.rpartition("/")[2]) or self.faults.get("*")
        return fault(answer) if fault else answer

    def _correct_answer(self, asked):
        if asked.authorization not in self.accepted:
            return refusal(401, "Not authorized")
        if asked.path == "/login" and self.gives_tokens:
            self.tokens.append(token := secrets.token_urlsafe(24))
            self.accepted.add(f"Bearer {token}")
            return Answer({"token": token, "AdminRole": True})
        if asked.path == "/adabas/database":
            states = {DBID: ("ORDERS", self.active), STOPPED_DBID: ("ARCHIVE", False)}
            entries = [
                {"Dbid": dbid, "Name": name, "Active": active, "Version": "Adabas v7.1 (22)"}
                for dbid, (name, active) in states.items()
            ]
            return Answer({"Database": entries})
        match = re.fullmatch(r"/adabas/database/(\d+)/(\w+)(?:/(\d+))?", asked.path)
        if not match or match[2] not in _TOPICS[self.replies.version]:
            return Answer(b"404 page not found", 404)
        stored = match[2] in ("parameterinfo", "container") or asked.query.get("type") == "static"
        if not (stored or (self.active and int(match[1]) == DBID)):
            return refusal(400, "ADAGE94000: Adabas is not active or accessible (rsp=148)")
        if asked.method == "PUT":
            return self._change(asked.query)
        if match[3]:
            return self._user(asked.method, int(match[3]))
        return Answer(getattr(self.replies, match[2])())

    def _change(self, query):
        """It stops at the first parameter that it refuses, and keeps those before it."""
        for name, text in query.items():
            if name == "type":
                continue
            if name not in DYNAMIC or (name == "WRITE_LIMIT" and int(text) > 50):
                return refusal(400, f"{name}={text} is not allowed")
            value = int(text) if text.isdigit() else text
            if name in ENGINE_PARAMETERS:
                try:
                    self.replies.source.change({name: value})
                except InputError as error:
                    return refusal(400, str(error))
            else:
                self.replies.own[name] = value
        return self._done("Parameter set")

    def _user(self, method, number):
        if (details := self.replies.user(number)) is None:
            return refusal(400, "No such user")
        if method == "GET":
            return Answer(details)
        self.replies.source.engine.stop_user(number)
        return self._done("User stopped")

    def _done(self, message):
        target = {"Dbid": DBID} if self.replies.version == "7.0" else {"Target": str(DBID)}
        return Answer({"Status": {"Code": "ADG0000000", "Message": message, **target}})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def serve(self):
        if self.server.closing.is_set():
            self.close_connection = True
            return
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        answer = self.server.answer(
            Asked(self.command, url.path, query, self.headers["Authorization"])
        )
        self.server.closing.wait(answer.delay_s)
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | dict(answer.headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


def throwaway_ca(folder):
    """Returns a new CA's certificate, and a certificate and key for 127.0.0.1 that it signed."""
    ca, ca_key, certificate, key = (folder / n for n in ("ca.pem", "ca.key", "tls.pem", "tls.key"))
    new = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    for options in (
        ["-subj", "/CN=Test CA", "-out", ca, "-keyout", ca_key, "-addext", "keyUsage=keyCertSign"],
        [
            *("-subj", "/CN=Test server", "-out", certificate, "-keyout", key),
            *("-CA", ca, "-CAkey", ca_key, "-addext", "subjectAltName=IP:127.0.0.1"),
            *("-addext", "basicConstraints=CA:FALSE"),
        ],
    ):
        subprocess.run([*new.split(), *options], check=True, capture_output=True)
    return ca, (certificate, key)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", choices=_TOPICS, default="7.1")
    parser.add_argument("--users", default="200")
    options = parser.parse_args()
    settings = [("nuclei", "1"), ("NT", "16"), ("workload.users", options.users)]
    with (
        closing(open_source(Request(settings=settings))) as source,
        closing(RestServer(source, options.version)) as server,
        suppress(KeyboardInterrupt),
    ):
        user, password = (os.environ.get(f"NUCMON_ADABAS_{n}") for n in ("USER", "PASSWORD"))
        if user and password:
            server.accepted.add("Basic " + b64encode(f"{user}:{password}".encode()).decode())
        print(server.source, flush=True)
        for _ in sys.stdin:  # each line asks for the number of requests so far
            print(len(server.asked), flush=True)


if __name__ == "__main__":
    main()
