"""The window that asks for confirmation before a destructive command."""

from collections.abc import Callable

from nucmon.ui.draw.lines import Chunk, Line, wrap
from nucmon.ui.model.frame import Frame
from nucmon.ui.shell import Shell
from nucmon.ui.windows.window import Window


class Confirmation(Window):
    """Only Y confirms. Enter cancels, so that pressing it twice does no harm."""

    ink = "warning"
    takes_keys = True

    def __init__(
        self, shell: Shell, title: str, text: str, agreed: Callable[[], None], about: str = ""
    ) -> None:
        super().__init__(shell, title, self._lines, 64)
        self._text = text
        self._about = about
        self._agreed = agreed

    def press(self, key: str) -> None:
        if key in ("y", "Y"):
            self._agree()
        elif key in ("n", "N"):
            self.close()

    def close(self) -> None:
        super().close()
        self._shell.say(f"{self._title} was not carried out.")

    def _agree(self) -> None:
        super().close()
        self._agreed()

    def _lines(self, frame: Frame, width: int) -> list[Line]:
        yes, no = Chunk(" Y=Yes ", "warning reverse", self._agree), Chunk(" N=No ", "reverse")
        buttons = [yes, Chunk("   "), no._replace(click=self.close)]
        about = [*wrap(self._about, width), []] if self._about else []
        return [[], *about, *wrap(self._text, width, "strong"), [], buttons]
