"""The editor for one line of text."""

from rich.cells import cell_len

from nucmon.ui.draw.lines import Chunk, Line, crop, printable

_LONGEST = 1000


class Editor:
    """Holds the text and the caret, and handles the editing keys of a shell."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.caret = len(text)

    def set(self, text: str) -> None:
        self.text, self.caret = text, len(text)

    def insert(self, text: str) -> None:
        self._replace(self.caret, self.caret, printable(text)[: _LONGEST - len(self.text)])

    def press(self, key: str) -> bool:
        """Act on a key, and say whether it was one for editing."""
        caret, end = self.caret, len(self.text)
        match key:
            case "left" | "right":
                self.caret = min(max(caret + (1 if key == "right" else -1), 0), end)
            case "home" | "ctrl+a":
                self.caret = 0
            case "end" | "ctrl+e":
                self.caret = end
            case "backspace":
                self._replace(max(caret - 1, 0), caret)
            case "delete" | "ctrl+d":
                self._replace(caret, caret + 1)
            case "ctrl+u":
                self._replace(0, caret)
            case "ctrl+k":
                self._replace(caret, end)
            case "ctrl+w":
                self._replace(self.text[:caret].rstrip().rfind(" ") + 1, caret)
            case _ if key == "space" or len(key) == 1:
                self.insert(" " if key == "space" else key)
            case _:
                return False
        return True

    def draw(self, width: int, ghost: str = "") -> Line:
        """Draws the text around the caret, followed by the suggested completion `ghost`."""
        before, rest = self.text[: self.caret], self.text[self.caret :]
        after = rest or ghost or " "
        line = [
            Chunk(before, "strong"),
            Chunk(after[0], "reverse"),
            Chunk(after[1:], "strong" if rest else "dim"),
        ]
        start = max(cell_len(before) + 2 - width, 0)
        return crop(line, start, start + width)

    def _replace(self, start: int, end: int, text: str = "") -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self.caret = start + len(text)
