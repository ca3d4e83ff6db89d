"""The themes, and the painter that adapts styles and characters to the terminal."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Literal

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from nucmon.errors import InputError
from nucmon.ui.draw.lines import Chunk, printable

Theme = Mapping[str, str]
Colours = Literal["none", "few", "many"]

_TONE_NAMES = ("paper", "band", "chosen", "faint", "dim", "text", "bright", "accent")
_HUE_NAMES = ("good", "warn", "bad", "teal", "purple", "orange")


def _theme(tones: str, hues: str) -> Theme:
    c = dict(zip((*_TONE_NAMES, *_HUE_NAMES), f"{tones} {hues}".split(), strict=True))
    return {
        "": f"{c['text']} on {c['paper']}",
        "strong": f"bold {c['bright']}",
        "dim": c["dim"],
        "faint": c["faint"],
        "border": c["faint"],
        "accent": c["accent"],
        "title": f"bold {c['accent']}",
        "good": c["good"],
        "info": "none",
        "warning": f"bold {c['warn']}",
        "error": f"bold {c['bad']}",
        "band": f"on {c['band']}",
        "selected": f"on {c['chosen']}",
        "reverse": "reverse",
        "other": c["purple"],
        "cpu": c["good"],
        "read": c["accent"],
        "hold": c["purple"],
        "log": c["teal"],
        "full": c["bad"],
        "flush": c["orange"],
        "queued": c["warn"],
    }


THEMES: Mapping[str, Theme] = {
    "dark": _theme(
        "#11151c #1b222d #27364d #465165 #8793a6 #c9d1dd #f2f5fa #62aeff",
        "#6fd08c #f0c05a #ff6b74 #4fd0c8 #c592ff #ff9d5c",
    ),
    "light": _theme(
        "#fbfbf8 #e9ecf0 #cfe1fa #aab2be #5d6775 #262c36 #05080d #0b5cc4",
        "#17753a #8f5f00 #c4202c #0b7680 #7a3fc4 #b34d08",
    ),
    "5250": _theme(
        "#000000 #03200b #0a4519 #14692a #22ad47 #33e05e #ffffff #4ff0e0",
        "#33e05e #f5f543 #ff4d4d #33e05e #33e05e #33e05e",
    ),
}

# These are chosen separately, because the nearest of 16 colours would make the selected row as
# black as the background and orange as red as an alarm.
_IN_16_COLOURS: Mapping[str, Theme] = {
    "dark": _theme(
        "black black blue bright_black white white bright_white bright_cyan",
        "bright_green bright_yellow bright_red cyan bright_magenta yellow",
    ),
    "light": _theme(
        "bright_white white bright_cyan bright_black bright_black black black blue",
        "green magenta red cyan magenta yellow",
    ),
    "5250": _theme(
        "black black blue green green bright_green bright_white bright_cyan",
        "bright_green bright_yellow bright_red bright_green bright_green bright_green",
    ),
}

_NO_COLOUR: Theme = {
    **dict.fromkeys(THEMES["dark"], "none"),
    **dict.fromkeys(("strong", "title", "warning", "error"), "bold"),
    **dict.fromkeys(("selected", "reverse"), "reverse"),
    **dict.fromkeys(("faint", "border"), "dim"),
}

# Each stand-in is one cell wide, so the layout is the same in ASCII.
_ASCII = str.maketrans("░▒≡║╬┤└╭╮╰╯─│┊┬━▁▂▃▄▅▆▇█■·▲▼►◄◆●•…µ", ".%=|++`++++-|:+=..--==###.^v><*@x~u")


def theme_named(name: str) -> str:
    if name.lower() not in THEMES:
        raise InputError(f"there is no theme {name!r}. Choose from {', '.join(THEMES)}")
    return name.lower()


class Painter:
    """Turns lines into the styled segments that Textual sends to the terminal."""

    def __init__(self, theme: str, *, colours: Colours, ascii_only: bool) -> None:
        self.theme = theme
        self.colours = colours
        self._ascii_only = ascii_only
        self._styles: dict[tuple[str, str], Style] = {}

    def strip(self, line: Iterable[Chunk], width: int) -> Strip:
        runs = groupby([chunk for chunk in line if chunk.text], attrgetter("ink"))
        segments = [
            Segment(self._characters("".join([chunk.text for chunk in chunks])), self._style(ink))
            for ink, chunks in runs
        ]
        return Strip(segments).adjust_cell_length(width, self._style(""))

    def _characters(self, text: str) -> str:
        text = printable(text)
        if self._ascii_only:
            return text.translate(_ASCII).encode("ascii", "replace").decode()
        return text

    def _style(self, ink: str) -> Style:
        key = (self.theme, ink)
        if key not in self._styles:
            themes = _IN_16_COLOURS if self.colours == "few" else THEMES
            theme = _NO_COLOUR if self.colours == "none" else themes[self.theme]
            self._styles[key] = Style.chain(*(Style.parse(theme[n]) for n in ("", *ink.split())))
        return self._styles[key]
