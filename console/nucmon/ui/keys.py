"""Declares each action and its keys once, for dispatch, the key bar, help and remapping."""

from collections.abc import Callable, Mapping
from enum import Enum

from textual.keys import Keys, key_to_character

from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name

_GENERAL, _LISTS, _TIME = HELP_SECTIONS = ("Keys", "Keys in lists", "Keys for time")


class Action(Enum):
    """Something that a key does. Its name in lower case is its id in the configuration file."""

    HELP = _GENERAL, "f1 ?", "Help", "Explain this screen and every figure on it"
    THEME = _GENERAL, "f2 ctrl+t", "Theme", "Change to the next theme"
    QUIT = _GENERAL, "f3 ctrl+q ctrl+c", "Exit", "Leave the console"
    COMMANDS = _GENERAL, "f4 ctrl+o", "Commands", "List the commands"
    RETRIEVE = _GENERAL, "f9 ctrl+p", "Retrieve", "Bring back an earlier command"
    RESTART = _GENERAL, "f10 ctrl+r", "Restart stats", "Restart totals and averages from now"
    AVERAGE = _GENERAL, "%", "Average", "Switch between average rates and the latest ones"
    VIEW = _GENERAL, "f11 .", "View", "Show the screen's next view"
    CANCEL = _GENERAL, "f12 escape", "Cancel", "Clear the line, close a window or drop a filter"
    APPLY = _GENERAL, "ctrl+y", "Apply", "Advice: apply the chosen finding"
    UNDO = _GENERAL, "ctrl+z", "Undo", "Take back the last change of settings"
    SAVE = _GENERAL, "f6 ctrl+s", "Save deck", "Save the settings as an ADARUN deck"
    ZOOM = _GENERAL, "*", "Zoom", "Change how much time the charts cover"
    SWAP = _GENERAL, "~", "Swap runs", "Swap the two runs that are being compared"
    RANKINGS = _GENERAL, "#", "Top", "Show the Top screen"
    NEXT_SCREEN = _GENERAL, "shift+tab", "Next screen", "Show the next screen"

    UP = _LISTS, "up", "Up", "Move up a row, or recall a command if there is no list"
    DOWN = _LISTS, "down", "Down", "Move down a row"
    PAGE_UP = _LISTS, "pageup", "Page up", "Move up a page"
    PAGE_DOWN = _LISTS, "pagedown", "Page down", "Move down a page"
    TOP = _LISTS, "f17 shift+f5 home", "Top", "Go to the first row"
    BOTTOM = _LISTS, "f18 shift+f6 end", "Bottom", "Go to the last row, or follow the log"
    OPEN = _LISTS, "enter", "Open", "Open the chosen row, or the culprit"
    PANEL = _LISTS, "tab", "Next list", "Move to the screen's next list"
    SORT = _LISTS, "f16 shift+f4 >", "Sort", "Sort by the next column"
    SORT_BACK = _LISTS, "<", "Sort back", "Sort by the column before"
    REVERSE = _LISTS, "!", "Reverse", "Reverse the order"
    FILTER = _LISTS, "/", "Filter", "Show only the rows that contain what you type next"
    THREADS = _LISTS, "f14 shift+f2 (", "Threads", "Activity: show only threads, or all rows"
    TASKS = _LISTS, "f15 shift+f3 )", "Tasks", "Activity: show only tasks, or all rows"
    FIND = _LISTS, "f7 ctrl+f", "Find", "Log: search the messages"
    FIND_NEXT = _LISTS, "f8 ctrl+n", "Next", "Log: go to the next older match"

    PAUSE = _TIME, "space", "Pause", "Pause or play. A live run goes on and is recorded"
    BACK = _TIME, "left", "Back", "Go back one sample"
    FORWARD = _TIME, "right", "Step", "Go forward one sample"
    LEAP_BACK = _TIME, "shift+left {", "Leap back", "Go back 30 samples"
    LEAP = _TIME, "shift+right }", "Leap", "Go forward 30 samples"
    SLOWER = _TIME, "-", "Slower", "Play slower, down to 0.25x"
    FASTER = _TIME, "+ =", "Speed", "Play faster, up to 100x"
    PREVIOUS_MARK = _TIME, "[", "Last mark", "Jump back to a change, alert or mark"
    NEXT_MARK = _TIME, "]", "Marks", "Jump to the next change, alert or mark"
    GOTO = _TIME, "@", "Go to", "Jump to a time"
    START = _TIME, "^", "Start", "Jump to the start"
    LIVE = _TIME, "f5 $", "Live", "Return to the present, or jump to a recording's end"

    SCREEN_1 = "", "1", "", "Show screen 1"
    SCREEN_2 = "", "2", "", "Show screen 2"
    SCREEN_3 = "", "3", "", "Show screen 3"
    SCREEN_4 = "", "4", "", "Show screen 4"
    SCREEN_5 = "", "5", "", "Show screen 5"
    SCREEN_6 = "", "6", "", "Show screen 6"
    SCREEN_7 = "", "7", "", "Show screen 7"
    SCREEN_8 = "", "8", "", "Show screen 8"
    SCREEN_9 = "", "9", "", "Show screen 9"
    SCREEN_10 = "", "0", "", "Show screen 10"

    def __init__(self, section: str, keys: str, label: str, help: str) -> None:
        self.id = self.name.lower()
        self.section = section
        self.keys = keys  # the default keys, separated by blanks
        self.label = label
        self.help = help


Handlers = Mapping[Action, Callable[[], object]]
"""The actions that one part of the console handles, each with the function to call."""

BINDINGS = {action.id: action for action in Action}
SHOW_SCREEN = [action for action in Action if not action.section]

_NAMED = {key.value for key in Keys}
_MODIFIERS = {"ctrl", "shift", "alt"}
_SHOWN = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}
_AS_SHOWN = {shown.lower(): key for key, shown in _SHOWN.items()}


def key_name(key: str) -> str:
    """Returns a printable key's character, or Textual's name for any other key."""
    character = key_to_character(key) if len(key) > 1 and key not in _NAMED else None
    return character if character and character.isprintable() else key


class Keymap:
    """Maps keys to actions. Keys that the user has configured override the default ones."""

    def __init__(self, own: Mapping[str, str]) -> None:
        chosen = {_action_named(id): _parse(id, keys) for id, keys in own.items()}
        self._actions = {
            key: action for action in Action if action not in chosen for key in action.keys.split()
        }
        for action, keys in chosen.items():
            for key in keys:
                if (rival := self._actions.get(key, action)) is not action and rival in chosen:
                    raise InputError(f"keys: {key} is given to both {rival.id} and {action.id}.")
                self._actions[key] = action
        self._names: dict[Action, list[str]] = {action: [] for action in Action}
        for key, action in self._actions.items():
            self._names[action].append(_SHOWN.get(key, key.title() if len(key) > 1 else key))

    def action(self, key: str) -> Action | None:
        return self._actions.get(key)

    def names(self, action: Action) -> list[str]:
        """Returns the action's keys as they are written on screen."""
        return self._names[action]

    def name(self, action: Action) -> str:
        return next(iter(self.names(action)), "")


def _action_named(id: str) -> Action:
    if id not in BINDINGS:
        nearest = nearest_name(id, BINDINGS)
        advice = f"Did you mean {nearest}?" if nearest else f"There are: {', '.join(BINDINGS)}."
        raise InputError(f"keys: there is no binding {id!r}. {advice}")
    return BINDINGS[id]


def _parse(id: str, text: str) -> list[str]:
    parts = (part.replace(" ", "") for part in text.split(","))
    names = (part.lower() if len(part) > 1 else part for part in parts)
    keys = [key_name(_AS_SHOWN.get(name, name)) for name in names]
    for key in keys:
        *modifiers, base = key.split("+") if len(key) > 1 else [key]
        if not _MODIFIERS.issuperset(modifiers) or not (len(base) == 1 or base in _NAMED):
            raise InputError(f"keys.{id}: {key!r} is no key. Examples are f5, ctrl+k and comma.")
    return keys
