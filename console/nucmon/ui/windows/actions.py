"""An opened row, with its links and the operations that its source offers on it."""

from functools import partial

from nucmon.analysis.top.columns import who
from nucmon.metrics.schema import Row
from nucmon.source import Operation, RowAction
from nucmon.ui.draw.lines import Chunk, Click, Line, inked
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window, Write

RowOperation = tuple[Operation, RowAction]

_LONGEST_NUMBER = 20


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
    if action.table == "users" and first.isdecimal() and len(first) < _LONGEST_NUMBER:
        return who(frame.users.about(int(first)))
    for row in frame.latest.after.tables.get(action.table, ()):
        if str(row.get(action.column)).casefold() == first:
            return ", ".join(str(row[key]) for key in ("name", "user", "query") if row.get(key))
    return ""


class ActionWindow(Window):
    """A digit chooses an operation, which runs like a typed command, with any confirmation.

    A line that ends in something to click is a link. Up and Down choose one, Enter follows it, and
    closing the new window returns to this one.
    """

    def __init__(self, shell: Shell, title: str, write: Write, table: str, row: Row) -> None:
        super().__init__(shell, title, self._lines, 110)
        self._details = write
        self._row = row
        self._actions = {str(n): each for n, each in enumerate(actions_on(shell, table, row), 1)}
        self.takes_keys = bool(self._actions)
        self._parent = shell.window
        self._links: list[tuple[int, Click]] = []  # each with the number of its line
        self._chosen = -1

    def close(self) -> None:
        self._shell.window = self._parent

    def handlers(self) -> Handlers:
        steps = {Action.UP: partial(self._move, -1), Action.DOWN: partial(self._move, 1)}
        return {**super().handlers(), **steps, Action.OPEN: self._follow}

    def press(self, key: str) -> None:
        if key not in self._actions:
            return
        operation, action = self._actions[key]
        line = f"{operation.name} {self._row[action.column]}"
        if action.needs_more:
            self._shell.window = None
            self._shell.suggest(f"{line} ")
        else:
            self._shell.run(line)

    def _move(self, step: int) -> None:
        """Chooses the next link if it is in sight or one line away, and otherwise scrolls."""
        wanted = self._chosen + step
        if 0 <= wanted < len(self._links):
            line = self._links[wanted][0]
            if self._top - 1 <= line <= self._top + self._page or (line - self._top) * step < 0:
                self._chosen = wanted
                self._top = min(max(self._top, line - self._page + 1), line)
                return
        self.scroll(step)

    def _follow(self) -> None:
        if 0 <= self._chosen < len(self._links):
            self._links[self._chosen][1]()
        else:
            self.close()

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        lines = self._details(frame, width)
        top: Line = []
        for key, (_, action) in self._actions.items():
            top += [Chunk(f" {key}={action.label} ", "reverse", partial(self.press, key))]
            top += [Chunk("  ")]
        links = [(n, line[-1].click) for n, line in enumerate(lines) if line and line[-1].click]
        if links:
            down, enter = map(self._shell.keymap.name, (Action.DOWN, Action.OPEN))
            top.append(Chunk(f"{down} chooses a link, and {enter} follows it", "dim"))
        head = [top, []] if top else []
        self._links = [(n + len(head), click) for n, click in links]
        self._chosen = min(self._chosen, len(links) - 1)
        for number, (n, _) in enumerate(links):
            *start, link = lines[n]
            sign = "► " if number == self._chosen else "· "
            link = link._replace(text=sign + link.text)
            lines[n] = [*start, *inked([link], "selected" * (number == self._chosen))]
        return [*head, *lines]
