"""An opened row, with the operations that its source offers on it."""

from collections.abc import Sequence
from functools import partial

from nucmon.metrics.schema import Row
from nucmon.source import Operation, RowAction
from nucmon.ui.draw.lines import Line, Span
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window, Write

Action = tuple[Operation, RowAction]


def actions_on(shell: Shell, table: str, row: Row) -> list[Action]:
    """None in a replay, or while the console looks back: the row may be another by now."""
    link = shell.link
    if link is None or link.ended or not shell.cursor.following:
        return []
    return [
        (operation, action)
        for operation in link.operations
        if (action := operation.on_row) and table in (action.table, *action.also)
        if row.get(action.column) is not None and not (operation.changes and link.read_only)
    ]


def named_row(frame: Frame, action: RowAction, argument: str) -> str:
    """What to call the row that a typed command is about, if the sample has it."""
    first = next(iter(argument.split()), "").casefold()
    for row in frame.latest.after.tables.get(action.table, ()):
        if str(row.get(action.column)).casefold() == first:
            return ", ".join(str(row[key]) for key in ("name", "user", "query") if row.get(key))
    return ""


class ActionWindow(Window):
    """A digit chooses an action. It goes the way of a typed command, with its question."""

    takes_keys = True

    def __init__(
        self, shell: Shell, title: str, write: Write, row: Row, actions: Sequence[Action]
    ) -> None:
        super().__init__(shell, title, self._lines, 110)
        self._details = write
        self._row = row
        self._actions = {str(number): action for number, action in enumerate(actions, 1)}

    def press(self, key: str) -> None:
        if key not in self._actions:
            return
        operation, action = self._actions[key]
        line = f"{operation.name} {self._row[action.column]}"
        if action.needs_more:
            self.do_cancel()
            self._shell.suggest(f"{line} ")
        else:
            self._shell.run(line)

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        buttons: Line = []
        for key, (_, action) in self._actions.items():
            buttons += [Span(f" {key}={action.label} ", "reverse", partial(self.press, key))]
            buttons += [Span("  ")]
        return [buttons, [], *self._details(frame, width)]
