"""An opened row, with the operations that its source offers on it."""

from collections.abc import Sequence
from functools import partial

from nucmon.metrics.schema import Row
from nucmon.source import Operation, RowAction
from nucmon.ui.draw.lines import Chunk, Line
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window, Write

RowOperation = tuple[Operation, RowAction]


def actions_on(shell: Shell, table: str, row: Row) -> list[RowOperation]:
    """Returns the operations on a row.

    There are none in a replay or in the past, because the row's id may belong to something else by
    now.
    """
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
    """Describes the row that a typed command names, if the latest sample has it."""
    first = next(iter(argument.split()), "").casefold()
    for row in frame.latest.after.tables.get(action.table, ()):
        if str(row.get(action.column)).casefold() == first:
            return ", ".join(str(row[key]) for key in ("name", "user", "query") if row.get(key))
    return ""


class ActionWindow(Window):
    """A digit chooses an operation, which runs like a typed command, with any confirmation."""

    takes_keys = True

    def __init__(
        self, shell: Shell, title: str, write: Write, row: Row, actions: Sequence[RowOperation]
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
            self.close()
            self._shell.suggest(f"{line} ")
        else:
            self._shell.run(line)

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        buttons: Line = []
        for key, (_, action) in self._actions.items():
            buttons += [Chunk(f" {key}={action.label} ", "reverse", partial(self.press, key))]
            buttons += [Chunk("  ")]
        return [buttons, [], *self._details(frame, width)]
