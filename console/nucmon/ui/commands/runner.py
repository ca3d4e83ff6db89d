"""Sends each typed command to the console itself or to the live run."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial

from nucmon.errors import InputError
from nucmon.live.commands import UNDO, Assignment, Call, needs_source, parse_command
from nucmon.live.link import Answer, Link
from nucmon.ui.commands.vocabulary import OWN
from nucmon.ui.shell import Shell
from nucmon.ui.windows.actions import named_row
from nucmon.ui.windows.confirmation import Confirmation

Background = Callable[[Callable[[], Answer], Callable[[Answer], None], bool], None]
"""Runs work in another thread, and passes its answer to a callback.

Work with the flag set needs the source, and runs in the order given. Other work does not wait.
"""

_LONGEST_NAME = 180
_WORDS = re.compile(r"([^\s=]*)\s*(.*)", re.DOTALL)
_NEEDS = {own.name: own.usage.strip() for own in OWN if own.usage[:2] not in ("", " [")}


class CommandRunner:
    def __init__(
        self, shell: Shell, own: Mapping[str, Callable[[str], object]], background: Background
    ) -> None:
        self._shell = shell
        self._own = own
        self._background = background

    def run(self, line: str, answered: Callable[[Answer], None]) -> None:
        """Runs a command. `answered` receives the live run's answer, or any refusal."""
        match = _WORDS.fullmatch(line)
        assert match, "the pattern takes any text"
        name, rest = match[1].upper(), match[2]
        # CLUSTER is a screen and CLUSTER=NO a setting.
        is_own = name in self._own and (name in _NEEDS or not rest.startswith("="))
        try:
            if is_own:
                argument = rest.removeprefix("=").strip()
                if name in _NEEDS and not argument:
                    raise InputError(f"write it as {name} {_NEEDS[name]}")
                self._own[name](argument)
            elif self._shell.link:
                self._send(self._shell.link, name, line, answered)
            else:
                raise InputError(self._not_in_replay(name))
        except InputError as error:
            answered(Answer(False, [str(error)]))

    def _send(self, link: Link, name: str, line: str, answered: Callable[[Answer], None]) -> None:
        start = partial(self._background, partial(link.execute, line), answered)
        try:
            command = parse_command(link.timeline.run.description, line)
        except InputError:
            if near := get_close_matches(name, self._own, 1, 0.8) if "=" not in line else None:
                raise InputError(f"there is no command {name}. Did you mean {near[0]}?") from None
            start(False)  # the run explains the refusal and records it
            return
        send = partial(start, needs_source(command))
        undoes = isinstance(command, Call) and command.operation is UNDO
        question = link.timeline.run.description.confirm_changes
        if question and (undoes or isinstance(command, Assignment)) and not link.read_only:
            self._shell.window = Confirmation(self._shell, line.strip(), question, send)
        elif isinstance(command, Call) and command.operation.confirm and not link.read_only:
            title = f"{command.operation.name} {command.argument}".strip()
            question, action = command.operation.confirm, command.operation.on_row
            row = named_row(self._shell.cursor.frame, action, command.argument) if action else ""
            self._shell.window = Confirmation(
                self._shell, title, question, send, row[:_LONGEST_NAME]
            )
        else:
            send()

    def _not_in_replay(self, name: str) -> str:
        near = get_close_matches(name, self._own, 1, 0.8)
        advice = (
            f"Did you mean {near[0]}?"
            if near
            else "Try GOTO or SAVE."
            if "SAVE" in self._own
            else "Try GOTO."
        )
        return f"This is a recording, so it cannot be changed. {advice}"
