"""The engine as a database for a Python program's own records."""

import atexit
import json
import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from nucmon.adabas.adarun import IGNORED
from nucmon.engine.api.files import FieldType, File, unknown
from nucmon.engine.api.user import User, shown_name
from nucmon.engine.source import EnginePreview, EngineSource
from nucmon.engine.startup import parse_settings, plan_startup
from nucmon.errors import InputError
from nucmon.metrics.schema import Sample
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value
from nucmon.source import Request

if TYPE_CHECKING:
    from nucmon.diagnosis.alerts import Rule
    from nucmon.live.session import Session

_Path = str | os.PathLike[str]
_Given = Mapping[str, Value]

_LEAST_INTERVAL_S = 0.05


class Database:
    """A database in a folder, with its nuclei running in this process. Any thread may call it."""

    def __init__(self, source: EngineSource, session: "Session | None", cleanup: ExitStack) -> None:
        """Use `Database.open`."""
        self._source = source
        self._session = session
        self._cleanup = cleanup
        self._lock = threading.Lock()
        self._closed = False
        self._read_files()
        atexit.register(self.close)

    @classmethod
    def open(
        cls,
        path: _Path,
        *,
        create: bool = False,
        settings: _Given | None = None,
        deck: _Path | None = None,
        record: _Path | None = None,
        overwrite: bool = False,
        interval_s: float = 1.0,
    ) -> Self:
        """Open the database in a folder, recovering it if need be, or `create` one if it has none.

        `settings` go over the built-in deck, or over `deck`. With `record`, the run is recorded
        there every `interval_s` with its alerts, and a console can attach to it; an existing
        recording is refused unless `overwrite` is set. A doubtful setting gives a UserWarning.
        """
        if not interval_s >= _LEAST_INTERVAL_S:
            raise InputError(f"interval_s is {interval_s}; it takes {_LEAST_INTERVAL_S} or more")
        if record is not None:
            _check_recording(Path(record), overwrite)
        request = Request(
            deck=None if deck is None else Path(deck),
            settings=_as_typed(settings or {}),
            database=Path(path),
        )
        startup = plan_startup(request, built_in_users=False)
        _warn(startup.findings)
        rules = [] if record is None else _alert_rules(EnginePreview(startup))
        with ExitStack() as cleanup:
            source = EngineSource(startup, request, create=create)
            cleanup.callback(source.close)
            session = None
            if record is not None:
                session = _record(source, Path(record), overwrite, interval_s, rules, cleanup)
            return cls(source, session, cleanup.pop_all())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        """True until the database is closed or, in a scenario's program, until the run is over."""
        return not self._closed

    @property
    def files(self) -> Mapping[str, File]:
        """The definitions, by name."""
        return {name: file for name, (_, file) in self._files.items()}

    def define_file(
        self,
        name: str,
        fields: Mapping[str, FieldType],
        *,
        descriptors: Iterable[str] = (),
        unique: Iterable[str] = (),
    ) -> None:
        """Add a file, durably. Defining one again in just the same way does nothing.

        `descriptors` can be searched and browsed. So can `unique` fields, whose values no two
        records share.
        """
        file = File.define(name, fields, descriptors, unique)
        with self._lock:
            self._refuse_if_closed()
            if name not in self._files:
                self._source.engine.define_file(file.for_engine())
                self._read_files()
            elif self._files[name][1] != file:
                raise InputError(
                    f"file {name} is already defined, with other fields or descriptors"
                )

    def user(
        self,
        kind: Literal["update", "access"] = "update",
        *,
        exclusive: Iterable[str] = (),
        name: str | None = None,
        program: str | None = None,
    ) -> User:
        """OP: begin a session, on the next nucleus in turn.

        An `access` user only reads. No other user may change the files named in `exclusive`.
        The console and recordings show the user under its `name`, and add up the commands of all
        users with the same `program`.
        """
        identity = shown_name("a user", name), shown_name("a program", program)
        names = [exclusive] if isinstance(exclusive, str) else exclusive
        files = [self._look_up(file)[0] for file in names]
        if kind not in ("update", "access"):
            raise InputError(f"a user's kind is 'update' or 'access', not {kind!r}")
        if files and kind == "access":
            raise InputError("an access user only reads, so it has no exclusive files")
        session = self._source.engine.user("exclusive" if files else kind, files, *identity)
        return User(session, self._look_up)

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        """The settings in force, for the cluster or one nucleus. Sizes are in bytes."""
        return self._source.settings(nucleus)

    def change(self, settings: _Given, *, nucleus: int | None = None) -> None:
        """Change settings while users work: all of them, or none."""
        values = parse_settings(_as_typed(settings))
        with self._lock:
            self._refuse_if_closed()
            findings = self._source.findings_on(values, nucleus)
            (self._session or self._source).change(values, nucleus)
        _warn(findings)

    def operate(self, command: str) -> Sequence[str]:
        """Give an operator command, such as `DSTAT` or `CANCEL 2`, and return its answer."""
        name, _, argument = command.strip().replace("=", " ", 1).partition(" ")
        with self._lock:
            self._refuse_if_closed()
            self._source.check_operation(name, argument)
            if self._session is None:
                return self._source.operate(name, argument)
            answer = self._session.execute(command, "api")
        if not answer.ok:
            raise InputError("\n".join(answer.lines))
        return answer.lines

    def sample(self) -> Sample:
        """The raw counters as they stand, such as `tables["system"][0]["commands"]`."""
        self._refuse_if_closed()
        return self._source.view().sample

    def close(self) -> None:
        """Back out what is open, flush, and free the folder. Safe to call twice."""
        with self._lock:
            self._closed = True
            atexit.unregister(self.close)
            self._cleanup.close()

    def _look_up(self, name: str) -> tuple[int, File]:
        if isinstance(name, str) and name in self._files:
            return self._files[name]
        raise unknown("the database has no file", name, self._files)

    def _read_files(self) -> None:
        """Replaces the mapping whole, so that users on other threads read it without a lock."""
        files = map(File.from_engine, json.loads(self._source.engine.files()))
        self._files = {file.name: (number, file) for number, file in enumerate(files)}

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise InputError("the database is closed")


def _check_recording(path: Path, overwrite: bool) -> None:
    from nucmon.recording.files import check_target

    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path} exists; record elsewhere, or pass overwrite=True")
    check_target(path, overwrite)


def _alert_rules(preview: EnginePreview) -> "list[Rule]":
    """The alerts that a run of the console has too, with those of the user's configuration."""
    from nucmon.diagnosis.alerts import load_rules
    from nucmon.live.configuration import load_config

    return load_rules(preview.description, load_config().alerts)


def _record(
    source: EngineSource,
    path: Path,
    overwrite: bool,
    interval_s: float,
    rules: "list[Rule]",
    cleanup: ExitStack,
) -> "Session":
    # Imported here, because DuckDB takes longer to load than the engine takes to start.
    from nucmon.diagnosis.alerts import Alerts
    from nucmon.live.attach.server import SessionServer
    from nucmon.live.session import Session

    session = Session(
        source,
        path,
        name=path.stem,
        interval_s=interval_s,
        overwrite=overwrite,
        own_alerts=[rule.name for rule in rules],
    )
    cleanup.callback(_warn_if_recording_stopped, session)
    cleanup.callback(session.close)
    session.watch(Alerts(rules, session.timeline, session.log))
    session.start()
    cleanup.callback(SessionServer(session).close)
    return session


def _warn_if_recording_stopped(session: "Session") -> None:
    if session.timeline.stopped:
        warnings.warn(session.timeline.stopped, stacklevel=1)


def _as_typed(settings: _Given) -> list[tuple[str, str]]:
    return [(str(name), "" if value is None else str(value)) for name, value in settings.items()]


def _warn(findings: Iterable[SettingFinding]) -> None:
    for finding in findings:
        if finding.level == "warning" or any(p.name == finding.name for p in IGNORED):
            warnings.warn(finding.message, stacklevel=3)
