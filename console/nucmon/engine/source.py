"""The embedded engine as a `Source`."""

import atexit
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from nucmon import _engine
from nucmon.engine.config import engine_config
from nucmon.engine.operations import OPERATIONS, parse_operation
from nucmon.engine.scratch import ScratchFolder
from nucmon.engine.startup import NO_BUILT_IN_USERS, Startup, plan_startup
from nucmon.engine.view import View
from nucmon.errors import InputError
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD
from nucmon.settings.catalog import PARAMETERS
from nucmon.settings.finding import Finding
from nucmon.settings.in_force import Settings, notes_on
from nucmon.settings.memory import memory_limit_bytes, refuse_beyond_memory
from nucmon.settings.parameter import Value
from nucmon.settings.review import not_acted_on
from nucmon.source import Applied, Description, Event, Request, Source

_MESSAGE_IDS = {"info": "SET001", "warning": "SET002"}


def open_source(request: Request) -> Source:
    """Start the engine with its built-in users."""
    if request.argument:
        raise InputError("the source `engine` takes nothing after a colon; name a folder with --db")
    startup = plan_startup(request)
    request.vet(EnginePreview(startup))
    return EngineSource(startup, request)


class EnginePreview:
    """The settings, and which changes to them would be accepted. It needs no running engine."""

    def __init__(self, startup: Startup) -> None:
        self._settings = startup.settings
        self._memory_limit_bytes = memory_limit_bytes()
        self.description = Description(
            name="engine",
            title=startup.machine.title,
            modelled=startup.machine.modelled,
            tables=STANDARD,
            parameters=tuple(
                p for p in PARAMETERS.values() if p.ignored or p.name in self._settings.values
            ),
            operations=OPERATIONS,
        )

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        return dict(self._settings.of(nucleus))

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        settings = self._settings
        for values, nucleus in steps:
            settings, _ = self._after(settings, values, nucleus)

    def check_operation(self, name: str, argument: str) -> None:
        parse_operation(name, argument)

    def findings_on(self, values: Mapping[str, Value], nucleus: int | None) -> list[Finding]:
        """What is worth saying about a change that would be accepted."""
        return self._after(self._settings, values, nucleus)[1]

    def _after(
        self, before: Settings, values: Mapping[str, Value], nucleus: int | None
    ) -> tuple[Settings, list[Finding]]:
        for name, value in values.items():
            if not PARAMETERS[name].ignored and name not in before.values:
                raise InputError(f"{name} does not apply: {NO_BUILT_IN_USERS}")
            if not PARAMETERS[name].live and value != before.values[name]:
                raise InputError(
                    f"{name} is fixed for this database at {before.values[name]}; "
                    f"start a new one with --set {name}={value}"
                )
        after = before.changed(values, nucleus)
        findings = after.findings(about=values)
        if errors := [finding.message for finding in findings if finding.level == "error"]:
            raise InputError("\n".join(errors))
        refuse_beyond_memory(after, self._memory_limit_bytes)
        notes = notes_on({**before.values, **values}, after)
        return after, [*findings, *notes, *not_acted_on(values)]


class EngineSource(EnginePreview):
    """A running engine. It is closed when the program exits, if not before."""

    def __init__(self, startup: Startup, request: Request, *, create: bool = True) -> None:
        super().__init__(startup)
        self._command_limit = request.commands
        self._sampled = False
        self._messages = [
            Event(0.0, _MESSAGE_IDS[finding.level], finding.level, finding.message)
            for finding in startup.findings
        ]
        with ExitStack() as stack:
            if (folder := request.database) is None:
                scratch = ScratchFolder()
                stack.callback(scratch.remove)
                folder = scratch.path
            config = engine_config(self._settings, self._command_limit)
            self.engine = _engine.Engine(str(folder), config, create=create, seed=request.seed)
            stack.callback(self.engine.close)
            self._cleanup = stack.pop_all()
        atexit.register(self.close)

    def now(self) -> float:
        return self.engine.now()

    def sample(self) -> Sample:
        """The first is the zero point, so that a run's intervals add up to its totals."""
        text = self.engine.sample() if self._sampled else self.engine.first_sample()
        self._sampled = True
        return Sample(**json.loads(text))

    def view(self) -> View:
        """The engine as it stands, without taking anything from the next sample."""
        return View(self.engine, self._settings)

    def events(self) -> Sequence[Event]:
        messages, self._messages = self._messages, []
        return messages + [Event(**event) for event in json.loads(self.engine.events())]

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        after, findings = self._after(self._settings, values, nucleus)
        self.engine.configure(engine_config(after, self._command_limit))
        old, new = self._settings.of(nucleus), after.of(nucleus)
        self._settings = after
        followed = [name for name in new if new[name] != old.get(name)]
        return Applied(
            {name: (old.get(name), new.get(name)) for name in (*values, *followed)},
            [finding.message for finding in findings],
        )

    def operate(self, name: str, argument: str) -> Sequence[str]:
        return parse_operation(name, argument)(self.view())

    def finished(self) -> bool:
        return self.engine.finished()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._cleanup.close()
