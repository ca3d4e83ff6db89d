"""The only code that talks to the server. It asks for listed paths, within limits of time and size.

A method does not tell whether a request is harmless here: a GET can stop a database.
"""

import re
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple

import httpx
import msgspec

from nucmon.errors import InputError, RunError
from nucmon.formats.passwords import Secrets
from nucmon.formats.text import format_duration, format_size
from nucmon.source.questions import Login
from nucmon_plugins.adabas_rest.address import Address
from nucmon_plugins.adabas_rest.fields import Fields
from nucmon_plugins.adabas_rest.reply_file import ReplyFile

DATABASES = "/adabas/database"
MAX_REPLY_BYTES = 8 << 20

_LOGIN = "/login"
_LIMIT_S = 5.0  # for a login or a change, either of which may take the server a while
_TOPICS = (
    "actstats|bfstats|bpstats|commandqueue|commandstats|container|holdqueue|hwm|monitor|parameter|"
    "parameterinfo|plog|threadtable|userqueue|userqueue/[0-9]+"
)
_READS = re.compile(rf"GET (?:{_LOGIN}|{DATABASES}(?:/[0-9]+/(?:{_TOPICS}))?)")
_CHANGES = re.compile(
    rf"PUT {DATABASES}/[0-9]+/parameter|DELETE {DATABASES}/[0-9]+/userqueue/[0-9]+"
)
_FIRST_LOGIN_PAUSE_S, _LONGEST_LOGIN_PAUSE_S = 2.0, 900.0
_CLOCKS_AGREE_S = 3.0  # the Date header has whole seconds


class ServerError(RunError):
    """A request failed. The message is the same for as long as the cause is."""


class UnreachableError(ServerError):
    """No request can succeed at present."""


class LoginRefusedError(UnreachableError):
    """The server needs a login, or another one."""


class CostlyReplyError(ServerError):
    """The reply was too slow or too large."""


class RefusedError(ServerError):
    """The server answered with an error."""


class Reply(NamedTuple):
    status: int
    body: Fields | None  # None unless it is a JSON object
    size_bytes: int


class Client:
    def __init__(
        self,
        address: Address,
        login: Login | None,
        *,
        ca_file: Path | None = None,
        save_replies: Path | None = None,
        allow_changes: bool = False,
    ) -> None:
        self.address = address
        self.secrets = Secrets()
        self.say: Callable[[str], None] = lambda text: None
        self._allow_changes = allow_changes
        self._login = login
        self._authorization: str | None = None
        self._next_login_s, self._login_pause_s = 0.0, _FIRST_LOGIN_PAUSE_S
        self._clock_ahead_s = 0.0
        # The environment's proxies and .netrc are ignored, so the login goes only where it is sent.
        self._http = httpx.Client(
            verify=_tls(address, ca_file),
            trust_env=False,
            follow_redirects=False,
            headers={"Accept": "application/json", "Accept-Encoding": "identity"},
        )
        self._file = ReplyFile(save_replies, self.secrets) if save_replies else None

    def age_ms(self, server_time: float | None) -> int | None:
        """How long ago a time in a reply was, by the server's own clock."""
        if server_time is None:
            return None
        return max(round(1000 * (time.time() + self._clock_ahead_s - server_time)), 0)

    def ask(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        limit_s: float = _LIMIT_S,
    ) -> tuple[Fields, int]:
        """Returns the reply and its size in bytes, or raises ServerError."""
        had_logged_in = self._authorization is not None
        if not had_logged_in:
            self._log_in()
        reply = self._exchange(method, path, query, self._authorization, limit_s)
        if reply.status == httpx.codes.UNAUTHORIZED and had_logged_in:
            self._log_in()
            reply = self._exchange(method, path, query, self._authorization, limit_s)
            if reply.status != httpx.codes.UNAUTHORIZED:
                self.say("The server's token expired, so nucmon logged in again")
        if reply.status == httpx.codes.UNAUTHORIZED:
            raise self._refused_login()
        self._login_pause_s = _FIRST_LOGIN_PAUSE_S
        return self._accepted(path, reply), reply.size_bytes

    def quote(self, text: str | None) -> str:
        """The server's own words, without the login that they may repeat."""
        return self.secrets.hide(text or "")

    def close(self) -> None:
        self._http.close()

    def _log_in(self) -> None:
        """Gets a token. A server that gives none is sent the login with every request."""
        self._authorization = None
        if self._login is None:
            return
        if time.monotonic() < self._next_login_s:
            raise LoginRefusedError(f"The server {self.address.server} refuses the login")
        pair = f"{self._login.user}:{self._login.password}".encode(errors="surrogateescape")
        encoded = b64encode(pair).decode()
        self.secrets.add(self._login.password, encoded)
        self.secrets.add_word(self._login.user)
        reply = self._exchange("GET", _LOGIN, None, f"Basic {encoded}", _LIMIT_S)
        if reply.status == httpx.codes.UNAUTHORIZED:
            raise self._refused_login()
        token = reply.body.values.get("token") if reply.body else None
        if isinstance(token, str) and re.fullmatch("[!-~]+", token):
            self.secrets.add(token)
            self._authorization = f"Bearer {token}"
        else:
            self._authorization = f"Basic {encoded}"

    def _refused_login(self) -> LoginRefusedError:
        """Each refusal delays the next attempt for longer, because many would lock the account."""
        self._authorization = None
        self._next_login_s = time.monotonic() + self._login_pause_s
        self._login_pause_s = min(4 * self._login_pause_s, _LONGEST_LOGIN_PAUSE_S)
        problem = "refuses the login" if self._login else "needs a login"
        return LoginRefusedError(f"The server {self.address.server} {problem}")

    def _accepted(self, path: str, reply: Reply) -> Fields:
        topic = _topic(path)
        if httpx.codes.is_redirect(reply.status):
            raise RefusedError(
                f"The server redirects the request for {topic} (HTTP {reply.status}). nucmon "
                "follows no redirect, so give the server's final address"
            )
        error = (reply.body or Fields(None)).part("Error")
        if error.values or not httpx.codes.is_success(reply.status):
            words = " ".join(filter(None, (error.text("code"), error.text("message"))))
            cause = self.quote(words) or httpx.codes.get_reason_phrase(reply.status) or "no reason"
            raise RefusedError(f"The server refuses {topic} (HTTP {reply.status}): {cause}")
        if reply.body is None:
            raise ServerError(f"The server's reply for {topic} is broken: it is no JSON object")
        return reply.body

    def _exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        authorization: str | None,
        limit_s: float,
    ) -> Reply:
        line = f"{method} {path}"
        if not (_READS.fullmatch(line) or (self._allow_changes and _CHANGES.fullmatch(line))):
            raise InputError(f"{line} is not among the requests that nucmon may make")
        try:
            with self._http.stream(
                method,
                self.address.url + path,
                params=query,
                json={} if method == "PUT" else None,
                headers={"Authorization": authorization} if authorization else None,
                timeout=limit_s,
            ) as response:
                content = _content(response, _topic(path), limit_s)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._failure(_topic(path), limit_s, error) from None
        self._compare_clocks(response.headers.get("Date"))
        body = _decoded(content) if content or method == "GET" else {}
        if self._file:
            self._file.save(
                method, response.url.raw_path.decode(), response.status_code, content, body
            )
        fields = Fields(body) if isinstance(body, dict) else None
        return Reply(response.status_code, fields, len(content))

    def _failure(self, topic: str, limit_s: float, error: Exception) -> ServerError:
        server, cause = self.address.server, re.sub(r" \(_ssl\.c:\d+\)|\[.*?\] ", "", str(error))
        if isinstance(error, httpx.ReadTimeout):
            return _too_slow(topic, limit_s)
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return UnreachableError(
                f"The certificate of {server} is not trusted ({cause}). If your own certificate "
                "authority signed it, name that with --ca-file FILE"
            )
        if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
            return ServerError(
                f"The server's reply for {topic} is broken: it is cut off, or no HTTP"
            )
        hint = ". That port may take http://" if "SSL" in str(error) else ""
        return UnreachableError(f"The server {server} cannot be reached: {self.quote(cause)}{hint}")

    def _compare_clocks(self, date: str | None) -> None:
        try:
            ahead_s = parsedate_to_datetime(date or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return
        self._clock_ahead_s = ahead_s if abs(ahead_s) > _CLOCKS_AGREE_S else 0.0


def _tls(address: Address, ca_file: Path | None) -> ssl.SSLContext:
    if address.scheme == "http":
        if ca_file:
            raise InputError("--ca-file goes with an address that begins with https://")
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # unused, and quicker than loading the CAs
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise InputError(f"--ca-file: {ca_file} holds no certificate in PEM format") from None
    except OSError as error:
        raise InputError(f"--ca-file: {ca_file}: {error.strerror}") from None


def _content(response: httpx.Response, topic: str, limit_s: float) -> bytes:
    """Reads the body without decompressing it, so that its size is bounded."""
    deadline_s, content = time.monotonic() + limit_s, bytearray()
    for chunk in response.iter_raw():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise CostlyReplyError(
                f"The server's reply for {topic} is larger than {format_size(MAX_REPLY_BYTES)}"
            )
        if time.monotonic() > deadline_s:
            raise _too_slow(topic, limit_s)
    return bytes(content)


def _decoded(content: bytes) -> object:
    try:
        return msgspec.json.decode(content.decode(errors="replace"))
    except (msgspec.DecodeError, RecursionError):
        return None


def _too_slow(topic: str, limit_s: float) -> CostlyReplyError:
    return CostlyReplyError(f"The server's reply for {topic} takes over {format_duration(limit_s)}")


def _topic(path: str) -> str:
    return re.sub(rf"^{DATABASES}/[0-9]+/", "", path)
