"""Serves a session on its Unix socket, to consoles, to `send` and to readers of its recording."""

import json
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from nucmon.errors import InputError, NucmonError
from nucmon.formats.text import clean
from nucmon.live.attach import wire
from nucmon.live.attach.registry import Claim
from nucmon.live.session import Session
from nucmon.recording.header import run_to_json

_MAX_CONNECTIONS = 64
_FAREWELL_S = 0.5


class SessionServer:
    """Gives each client its own thread, so a client that stops reading holds up no other."""

    def __init__(self, session: Session, claim: Claim | None = None) -> None:
        """Serve under `claim`, or else claim the run's name. `close` releases the claim."""
        self._session = session
        self._timeline = session.timeline
        self._claim = claim or Claim(session.timeline.run.name)
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._requests: Mapping[str, Callable[..., Any]] = {
            "hello": self._hello,
            "news": self._news,
            "sample": lambda index: wire.sample_to_json(self._timeline.sample(index)),
            "index_at": self._timeline.index_at,
            "samples": lambda indexes: [*map(wire.sample_to_json, self._timeline.samples(indexes))],
            "totals": self._totals,
            "peaks": self._timeline.peaks,
            "execute": self._execute,
            "query": self._timeline.query,
        }
        self._claim.publish(self._timeline.path)
        threading.Thread(target=self._accept, name="nucmon server", daemon=True).start()

    def close(self) -> None:
        """Take no more requests, and give replies that are under way a moment to arrive."""
        self._claim.close()
        clients = dict(self._clients)
        for connection in clients:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
        deadline = time.monotonic() + _FAREWELL_S
        for connection, thread in clients.items():
            with suppress(RuntimeError):  # accepted a moment ago, and not yet started
                thread.join(max(deadline - time.monotonic(), 0))
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):  # which is how closing the listener ends this thread
            while True:
                connection, _ = self._claim.listener.accept()
                if len(self._clients) >= _MAX_CONNECTIONS:
                    connection.close()
                    continue
                thread = threading.Thread(target=self._serve, args=(connection,), daemon=True)
                self._clients[connection] = thread
                thread.start()

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as lines:
            while (line := lines.readline(wire.MAX_REQUEST_BYTES)).endswith(b"\n"):
                connection.sendall(self._reply(line))
        del self._clients[connection]

    def _reply(self, line: bytes) -> bytes:
        try:
            request = json.loads(line)
            return wire.encode({"result": self._requests[request["ask"]](*request["with"])})
        except NucmonError as error:
            return wire.encode({"error": str(error), "refused": isinstance(error, InputError)})
        except Exception as error:  # a client's mistake must never take the run down
            return wire.encode({"error": f"the run cannot answer: {error!r}", "refused": False})

    def _hello(self) -> dict[str, Any]:
        return {"version": wire.VERSION, "run": run_to_json(self._timeline.run)}

    def _news(self, events_known: int, changes_known: int) -> dict[str, Any]:
        # Read in this order, so that no sample of an ended run or event of a sample is missed.
        ended, failed, samples = self._session.ended, self._session.failed, len(self._timeline)
        return {
            "ended": ended,
            "failed": failed,
            "pace": (pace := self._session.pace) and asdict(pace),
            "samples": samples,
            "t": self._timeline.sample(samples - 1).t,
            "events": [asdict(e) for e in self._timeline.events(events_known)],
            "changes": [asdict(change) for change in self._timeline.changes()[changes_known:]],
        }

    def _totals(self, first: int, last: int, most: int) -> list[dict[str, Any]]:
        return [wire.sample_to_json(sample) for sample in self._timeline.totals(first, last, most)]

    def _execute(self, line: str, author: str, read_only: bool) -> dict[str, Any]:
        return asdict(self._session.execute(line, clean(author), read_only=read_only))


Server = SessionServer  # the released name
