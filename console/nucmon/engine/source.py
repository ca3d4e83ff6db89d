"""The embedded engine as a `Source`."""

import atexit
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from nucmon import _engine
from nucmon.adabas.decks.review import not_acted_on
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.idle import idle_settings
from nucmon.adabas.nucleus.in_force import Settings, notes_on
from nucmon.adabas.nucleus.memory import refuse_growth_beyond_memory
from nucmon.adabas.nucleus.rules import shown
from nucmon.engine.config import engine_config
from nucmon.engine.disk_space import refuse_beyond_disk
from nucmon.engine.model.scale import cramped_pools, model_bytes
from nucmon.engine.operations import operations, parse_operation
from nucmon.engine.scratch import ScratchFolder
from nucmon.engine.startup import NO_BUILT_IN_USERS, Startup, plan_startup
from nucmon.engine.view import EngineView
from nucmon.errors import InputError
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import MEASURED, STANDARD
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value
from nucmon.source import Applied, Description, Event, Request, Source
from nucmon.source.protocol import Embedded

_MESSAGE_IDS = {"info": "SET001", "warning": "SET002"}


@Embedded
def open_source(request: Request) -> Source:
    """Start the engine with its built-in users, or with a user's program in their place."""
    if request.argument:
        raise InputError("the source `engine` takes nothing after a colon; name a folder with --db")
    if request.program:
        from nucmon.engine.program import open_program

        return open_program(request.program, request)
    return start_engine(plan_startup(request), request)


def start_engine(startup: Startup, request: Request) -> Source:
    request.vet(EnginePreview(startup))
    return (ModelledSource if startup.model else EngineSource)(startup, request)


class EnginePreview:
    """Gives the engine's settings and checks changes to them, without a running engine."""

    def __init__(self, startup: Startup) -> None:
        self.inputs = startup.inputs
        self._settings = startup.settings
        self._model = startup.model
        self._lacking = startup.machine.lacks()
        self._folder = startup.folder
        self.description = Description(
            name="engine",
            title=startup.machine.title,
            modelled=startup.machine.modelled,
            tables=STANDARD if self._model else MEASURED,
            parameters=tuple(
                p for p in PARAMETERS.values() if p.ignored or p.name in self._settings.values
            ),
            operations=operations(modelled=startup.machine.modelled),
        )

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        return dict(self._settings.of(nucleus))

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        settings = self._settings
        for values, nucleus in steps:
            settings, _ = self._after(settings, values, nucleus)

    def check_operation(self, name: str, argument: str) -> None:
        parse_operation(name, argument)

    def findings_on(self, values: Mapping[str, Value], nucleus: int | None) -> list[SettingFinding]:
        """Return the warnings and notes about a change that would be accepted."""
        return self._after(self._settings, values, nucleus)[1]

    def _after(
        self, before: Settings, values: Mapping[str, Value], nucleus: int | None
    ) -> tuple[Settings, list[SettingFinding]]:
        for name, value in values.items():
            if not PARAMETERS[name].ignored and name not in before.values:
                reason = self._lacking.get(name, NO_BUILT_IN_USERS)
                raise InputError(f"{name} does not apply: {reason}")
            if not PARAMETERS[name].live and value != before.values[name]:
                whole = "run" if PARAMETERS[name].group == "Machine" else "database"
                raise InputError(
                    f"{name} is fixed for this {whole}, which has {shown(before.values, name)}; "
                    f"start a new one with --set {shown(values, name)}"
                )
        after = before.changed(values, nucleus)
        findings = after.findings(about=values)
        if errors := [finding.message for finding in findings if finding.level == "error"]:
            raise InputError("\n".join(errors))
        refuse_growth_beyond_memory(self._settings, after, self._model_bytes)
        if self._folder:
            refuse_beyond_disk(after, self._folder, before=self._settings)
        findings += idle_settings(before.of(nucleus), after.of(nucleus), values)
        if self._model:
            findings += [f for f in cramped_pools(after) if f not in cramped_pools(before)]
        notes = notes_on({**before.values, **values}, after)
        return after, [*findings, *notes, *not_acted_on(values)]

    def _model_bytes(self, settings: Settings) -> int | None:
        return model_bytes(settings, self._model.database) if self._model else None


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
        config = engine_config(self._settings, self._command_limit)
        with ExitStack() as stack:
            if startup.model:
                model = startup.model.text(self._settings.values)
                self.engine = _engine.Engine.modelled(config, model, seed=request.seed)
            else:
                self._folder = folder = request.database or _scratch_folder(stack)
                self.engine = _engine.Engine(str(folder), config, create=create, seed=request.seed)
            stack.callback(self.engine.close)
            self._cleanup = stack.pop_all()
        atexit.register(self.close)

    def now(self) -> float:
        return self.engine.now()

    def sample(self) -> Sample:
        """Take a sample. The first is that of time zero, so the intervals add up to the totals."""
        text = self.engine.sample() if self._sampled else self.engine.first_sample()
        self._sampled = True
        return Sample(**json.loads(text))

    def view(self) -> EngineView:
        """Look at the engine without affecting the next sample."""
        return EngineView(self.engine, self._settings)

    def events(self) -> Sequence[Event]:
        messages, self._messages = self._messages, []
        return messages + [Event(**event) for event in json.loads(self.engine.events())]

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        after, findings = self._after(self._settings, values, nucleus)
        self.engine.configure(engine_config(after, self._command_limit))
        if self._model:
            self.engine.set_up(self._model.setup_text(after.values))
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


class ModelledSource(EngineSource):
    """The engine on a modelled machine, which runs in virtual time."""

    def advance(self, until_s: float) -> None:
        self.engine.advance(until_s)


def _scratch_folder(cleanup: ExitStack) -> Path:
    scratch = ScratchFolder()
    cleanup.callback(scratch.remove)
    return scratch.path
