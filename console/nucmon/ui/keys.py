"""Every key of the console, declared once for dispatch, the key bar, help and remapping."""

from collections.abc import Mapping
from dataclasses import dataclass

from textual.keys import Keys, key_to_character

from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name


@dataclass(frozen=True, slots=True)
class Binding:
    """Pressing one of `keys` calls `do_<id>` on the first part of the console that has it."""

    id: str
    keys: str  # separated by blanks
    label: str
    help: str


GENERAL = (
    Binding("help", "f1 ?", "Help", "Explain this screen and every figure on it"),
    Binding("theme", "f2 ctrl+t", "Theme", "Change to the next theme"),
    Binding("quit", "f3 ctrl+q ctrl+c", "Exit", "Leave the console"),
    Binding("commands", "f4 ctrl+o", "Commands", "List the commands"),
    Binding("retrieve", "f9 ctrl+p", "Retrieve", "Bring back an earlier command"),
    Binding("restart", "f10 ctrl+r", "Restart stats", "Restart the statistics: count from now"),
    Binding("average", "%", "Average", "Show rates since the restart, or of the last interval"),
    Binding("view", "f11 .", "View", "Show the screen's next view"),
    Binding("cancel", "f12 escape", "Cancel", "Clear the line, close a window or drop a filter"),
    Binding("apply", "ctrl+y", "Apply", "Advice: apply the chosen finding"),
    Binding("undo", "ctrl+z", "Undo", "Take back the last change of settings"),
    Binding("save", "f6 ctrl+s", "Save deck", "Save the settings as an ADARUN deck"),
    Binding("zoom", "*", "Zoom", "Change how much time the charts cover"),
    Binding("swap", "~", "Swap runs", "When two runs are compared, bring the other to the front"),
)
LISTS = (
    Binding("up", "up", "Up", "The row above. With no row to choose, an earlier command"),
    Binding("down", "down", "Down", "The row below"),
    Binding("page_up", "pageup", "Page up", "A page up"),
    Binding("page_down", "pagedown", "Page down", "A page down"),
    Binding("top", "f17 shift+f5 home", "Top", "The first row"),
    Binding("bottom", "f18 shift+f6 end", "Bottom", "The last row. On the console, follow"),
    Binding("open", "enter", "Open", "Open the chosen row"),
    Binding("panel", "tab", "Next list", "Move to the screen's next list"),
    Binding("sort", "f16 shift+f4 >", "Sort", "Sort by the next column"),
    Binding("sort_back", "<", "Sort back", "Sort by the column before"),
    Binding("reverse", "!", "Reverse", "Reverse the order"),
    Binding("filter", "/", "Filter", "Show only the rows that hold what you type next"),
    Binding("threads", "f14 shift+f2 (", "Threads", "Activity: threads only, or all again"),
    Binding("tasks", "f15 shift+f3 )", "Tasks", "Activity: tasks only, or all again"),
    Binding("find", "f7 ctrl+f", "Find", "Console: search the messages"),
    Binding("find_next", "f8 ctrl+n", "Next", "Console: the next older match"),
)
TIME = (
    Binding("pause", "space", "Pause", "Pause or play. A live run goes on and is recorded"),
    Binding("back", "left", "Back", "One sample back"),
    Binding("forward", "right", "Step", "One sample on"),
    Binding("leap_back", "shift+left {", "Leap back", "Thirty samples back"),
    Binding("leap", "shift+right }", "Leap", "Thirty samples on"),
    Binding("slower", "-", "Slower", "Play slower, down to 0.25x"),
    Binding("faster", "+ =", "Speed", "Play faster, up to 100x"),
    Binding("previous_mark", "[", "Last mark", "Jump back to a change, alert or mark"),
    Binding("next_mark", "]", "Marks", "Jump to the next change, alert or mark"),
    Binding("goto", "@", "Go to", "Jump to a time"),
    Binding("start", "^", "Start", "Jump to the start"),
    Binding("live", "f5 $", "Live", "Return to the present, or jump to a recording's end"),
)
SCREENS = tuple(Binding(f"screen_{n}", str(n % 10), "", f"Screen {n}") for n in range(1, 11))
BINDINGS = {binding.id: binding for binding in (*GENERAL, *LISTS, *TIME, *SCREENS)}

_NAMED = {key.value for key in Keys}
_MODIFIERS = {"ctrl", "shift", "alt"}
_SHOWN = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}
_AS_SHOWN = {shown.lower(): key for key, shown in _SHOWN.items()}


def key_name(key: str) -> str:
    """A printable key by its character, and any other as Textual names it."""
    character = key_to_character(key) if len(key) > 1 and key not in _NAMED else None
    return character if character and character.isprintable() else key


class Keymap:
    """The bindings with the user's own keys, which replace a binding's and win over any other's."""

    def __init__(self, own: Mapping[str, str]) -> None:
        chosen = {_known(id): _parse(id, keys) for id, keys in own.items()}
        self._ids = {
            key: binding.id
            for binding in BINDINGS.values()
            if binding.id not in chosen
            for key in binding.keys.split()
        }
        for id, keys in chosen.items():
            for key in keys:
                if (rival := self._ids.get(key, id)) != id and rival in chosen:
                    raise InputError(f"keys: {key} is given to both {rival} and {id}.")
                self._ids[key] = id

    def binding(self, key: str) -> str | None:
        return self._ids.get(key)

    def names(self, id: str) -> list[str]:
        """A binding's keys as a person reads them."""
        keys = (key for key, bound in self._ids.items() if bound == id)
        return [_SHOWN.get(key, key.title() if len(key) > 1 else key) for key in keys]

    def name(self, id: str) -> str:
        return next(iter(self.names(id)), "")


def _known(id: str) -> str:
    if id not in BINDINGS:
        nearest = nearest_name(id, BINDINGS)
        advice = f"Did you mean {nearest}?" if nearest else f"There are: {', '.join(BINDINGS)}."
        raise InputError(f"keys: there is no binding {id!r}. {advice}")
    return id


def _parse(id: str, text: str) -> list[str]:
    parts = (part.replace(" ", "") for part in text.split(","))
    names = (part.lower() if len(part) > 1 else part for part in parts)
    keys = [key_name(_AS_SHOWN.get(name, name)) for name in names]
    for key in keys:
        *modifiers, base = key.split("+") if len(key) > 1 else [key]
        if not _MODIFIERS.issuperset(modifiers) or not (len(base) == 1 or base in _NAMED):
            raise InputError(f"keys.{id}: {key!r} is no key. Write one as f5, ctrl+k, comma or ?.")
    return keys
