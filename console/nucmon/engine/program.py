"""Runs a user's own program on the engine, in place of the built-in users.

The program shares the engine's process, so it cannot be killed. It runs on a daemon thread, and
closing the database makes its next command fail.
"""

import importlib.util
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from nucmon.adabas.nucleus.hardware import MACHINE
from nucmon.engine.api.database import Database
from nucmon.engine.scratch import ScratchFolder
from nucmon.engine.source import EnginePreview, EngineSource
from nucmon.engine.startup import Startup, parse_settings, plan_startup
from nucmon.errors import InputError, NucmonError, RunError, StuckError
from nucmon.formats.text import format_duration
from nucmon.settings.parameter import Value
from nucmon.source import Request, Source

if TYPE_CHECKING:
    from nucmon.live.session import Session

RETURN_S = 30.0
"""How long a program that reads `db.running` has to return, once that is false."""

GIVE_UP_S = 5.0
"""How long any program has to end, once its database is closed."""

_MODULE = "nucmon_program"  # not the file's name, which could hide a module that nucmon needs


def open_program(path: Path, request: Request) -> Source:
    """Starts the engine and the program. No code of the user's runs before `request.vet`."""
    if parse_settings(request.settings, request.places).get(MACHINE.name, "host") != "host":
        raise InputError("a program needs machine=host, because a model has no records")
    if request.commands is not None:
        raise InputError("only the built-in users stop after a number of commands; give a duration")
    startup = plan_startup(request, built_in_users=False)
    request.vet(EnginePreview(startup))
    return ProgramSource(path, startup, request)


class ProgramSource(EngineSource):
    """The engine while the program's `main` runs. Its `setup` has run on an earlier start."""

    def __init__(self, path: Path, startup: Startup, request: Request) -> None:
        self._duration_s = request.duration_s
        with ExitStack() as stack:
            self._program = program = stack.enter_context(closing(_Program(path)))
            main, setup = program.load(request.seed)
            if request.database is None:
                scratch = ScratchFolder()
                stack.callback(scratch.remove)
                request = replace(request, database=scratch.path)
            if setup:
                with (
                    closing(EngineSource(startup, request)) as loading,
                    Database(loading, None, ExitStack()) as db,
                ):
                    program.call(lambda: setup(db))
            super().__init__(startup, request)
            stack.push(self._cleanup)
            self._db = stack.enter_context(_ProgramDatabase(self))
            stack.callback(self._stop_program)
            program.start(lambda: main(self._db))
            self._cleanup = stack.pop_all()

    def join(self, session: "Session") -> None:
        """Gives the program the session that records its changes and commands."""
        self._db.session.set_result(session)

    def finished(self) -> bool:
        if super().finished():
            return True
        returned = not self._program.is_running  # asked first, as it may fail at any moment
        self._program.raise_failure()
        if returned and self._duration_s and self.now() < self._duration_s:
            raise RunError(
                f"{self._program.name} returned after {format_duration(self.now())}, and the run "
                f"was to last {format_duration(self._duration_s)}. Let it work while db.running "
                "is true, or leave out the duration"
            )
        return returned

    def _stop_program(self) -> None:
        program, db = self._program, self._db
        joined = not db.session.cancel()
        db.is_wanted = False
        if not joined or self.engine.finished():  # the start failed, or the operator ended it
            program.excuse()
        elif db.is_watched and not program.wait(RETURN_S):
            program.note_stuck(f"{format_duration(RETURN_S)} after db.running became false")
        program.excuse()


class _ProgramDatabase(Database):
    """The program starts with the engine, a moment before the session that records them."""

    def __init__(self, source: EngineSource) -> None:
        super().__init__(source, None, ExitStack())
        self.session: Future[Session] = Future()
        self.is_wanted = True
        self.is_watched = False

    @property
    def running(self) -> bool:
        self.is_watched = True
        return self.is_wanted and super().running

    def change(self, settings: Mapping[str, Value], *, nucleus: int | None = None) -> None:
        self._session = self.session.result()
        super().change(settings, nucleus=nucleus)

    def operate(self, command: str) -> Sequence[str]:
        self._session = self.session.result()
        return super().operate(command)


class _Program:
    """A user's Python file. An exception on any of its threads is its failure."""

    def __init__(self, path: Path) -> None:
        self.name = f"the program {path.name}"
        self._path = path.absolute()
        self._thread: threading.Thread | None = None
        self._failure: RunError | None = None
        self._excused = False
        self._stdout, self._hook = sys.stdout, threading.excepthook
        sys.stdout = _MainThreadOnly(sys.stdout)
        threading.excepthook = lambda raised: self._failed(raised.exc_value)

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def load(self, seed: int) -> tuple[Callable[[Database], object], Any]:
        """Imports the file, and returns its `main`, and its `setup` or None."""
        spec = importlib.util.spec_from_file_location(_MODULE, self._path)
        assert spec and spec.loader
        module = sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
        sys.path.insert(0, str(self._path.parent))
        random.seed(seed)
        loader = spec.loader
        try:
            self.call(lambda: loader.exec_module(module))
        except RunError as error:
            raise (InputError(str(error)) if self._failure else error) from None
        if not callable(main := getattr(module, "main", None)):
            raise InputError(
                f"{self.name} has no function main. Write `def main(db):`, which is given the "
                "open nucmon.Database"
            )
        return main, getattr(module, "setup", None)

    def start(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except BaseException as error:
                self._failed(error)

        self._thread = threading.Thread(target=run, name="nucmon program", daemon=True)
        self._thread.start()

    def call(self, work: Callable[[], object]) -> None:
        """Does some of the program's work before the run, for as long as it takes."""
        self.start(work)
        try:
            with _interruptible(f"{self.name} was stopped before the run began"):
                self.wait(None)
        finally:
            self._excused = self.is_running
        self.raise_failure()

    def wait(self, limit_s: float | None) -> bool:
        """Returns whether it has ended. It polls, as an interrupted join marks a thread dead."""
        deadline = None if limit_s is None else time.monotonic() + limit_s
        while self.is_running and (deadline is None or time.monotonic() < deadline):
            time.sleep(0.005)
        return not self.is_running

    def excuse(self) -> None:
        """From now on, the errors that a closed database raises are not the program's fault."""
        self._excused = True

    def note_stuck(self, when: str) -> None:
        frame = sys._current_frames().get((self._thread and self._thread.ident) or 0)
        place = self._place(traceback.extract_stack(frame)) if frame else ""
        self._failure = self._failure or StuckError(f"{self.name} still ran{place}, {when}")

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """Waits for the program to end, and raises its failure unless another is under way."""
        if self.wait(GIVE_UP_S):
            sys.stdout, threading.excepthook = self._stdout, self._hook
        else:
            self.note_stuck(f"{format_duration(GIVE_UP_S)} after its database was closed")
            raise StuckError(str(self._failure))
        if sys.exception() is None:
            self.raise_failure()

    def _failed(self, error: BaseException | None) -> None:
        if error is None or self._failure or (self._excused and isinstance(error, NucmonError)):
            return
        if isinstance(error, SystemExit) and not error.code:
            return
        traceback.print_exception(error)
        place = self._place(traceback.extract_tb(error.__traceback__))
        cause = ": ".join(filter(None, (type(error).__name__, str(error))))
        self._failure = RunError(f"{self.name} failed{place}: {cause}")

    def _place(self, frames: traceback.StackSummary) -> str:
        lines = [frame.lineno for frame in frames if frame.filename == str(self._path)]
        return f" at line {lines[-1]}" if lines else ""


class _MainThreadOnly:
    """Stands in for stdout, and sends what other threads print to stderr.

    nucmon prints its results on the main thread, so the program's output cannot spoil them.
    """

    def __init__(self, stdout: TextIO) -> None:
        self._stdout = stdout

    def __getattr__(self, name: str) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        return getattr(self._stdout if is_main else sys.stderr, name)


@contextmanager
def _interruptible(message: str) -> Iterator[None]:
    """Makes Ctrl-C and SIGTERM raise RunError. Otherwise they would wait for the run to begin."""

    def stop(*_: object) -> NoReturn:
        raise RunError(message)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, stop))
        yield
