"""The commands that the console carries out itself, live or in a replay."""

from pathlib import Path

from nucmon.adabas.decks.writer import write_deck
from nucmon.errors import InputError
from nucmon.formats.quantities import parse_duration
from nucmon.formats.text import format_clock
from nucmon.ui.model.cursor import SPEEDS
from nucmon.ui.shell import Shell
from nucmon.ui.windows.confirmation import Confirmation


def go_to(shell: Shell, text: str) -> None:
    cursor = shell.cursor
    seconds = parse_duration(text.lstrip("+-"))
    t = cursor.frame.t + seconds * (-1 if text[0] == "-" else 1) if text[0] in "+-" else seconds
    cursor.jump(t)
    if t > cursor.track.end_t + cursor.track.run.interval_s:
        shell.say(f"The run reaches only to {format_clock(cursor.track.end_t)}.", "warning")


def set_speed(shell: Shell, text: str) -> None:
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = 0
    if not SPEEDS[0] <= speed <= SPEEDS[-1]:
        raise InputError(f"SPEED takes a factor from {SPEEDS[0]:g} to {SPEEDS[-1]:g}, not {text!r}")
    shell.cursor.speed = speed
    shell.say(f"Playback runs at {speed:g}x.")


def save_deck(shell: Shell, text: str) -> None:
    """Saves the settings at the cursor as a deck, so a replay can save those of any moment."""
    frame = shell.cursor.frame
    deck, own = write_deck(frame.settings.common), [k for k, v in frame.settings.own.items() if v]
    name = text.strip("\"'")

    def write(mode: str) -> None:
        try:
            path = Path(name).expanduser()
            with path.open(mode, encoding="utf-8") as file:
                file.write(deck)
        except FileExistsError:
            shell.window = Confirmation(
                shell, "SAVE", f"{name} exists. Replace it?", lambda: write("w")
            )
        except (OSError, RuntimeError) as error:
            shell.say(f"Cannot write {name}: {getattr(error, 'strerror', error)}.", "error")
        else:
            left = f" It omits the per-nucleus values of {', '.join(own)}." if own else ""
            shell.say(f"Saved the settings in {path.absolute()}.{left}", "good")

    write("x")
