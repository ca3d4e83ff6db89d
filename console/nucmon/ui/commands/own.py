"""The commands that the console carries out itself, live or in a replay."""

from pathlib import Path

from nucmon.adabas.decks.writer import write_deck
from nucmon.analysis.clock import Moment, parse_moment, time_of_day
from nucmon.errors import InputError
from nucmon.formats.quantities import parse_duration
from nucmon.formats.text import format_clock
from nucmon.ui.model.cursor import SPEEDS
from nucmon.ui.shell import Shell
from nucmon.ui.windows.confirmation import Confirmation


def go_to(shell: Shell, text: str) -> None:
    """Jumps to a time into the run or a time of day, or by a duration with a sign."""
    cursor, track = shell.cursor, shell.cursor.track
    if text[0] in "+-":
        seconds = parse_duration(text.lstrip("+-"))
        moment = Moment(cursor.frame.t + (seconds if text[0] == "+" else -seconds))
    else:
        moment = parse_moment(text.strip("\"'"), track.run.started, track.end_t)
    # The header drops fractions of a second, so the middle of the second shows the typed time.
    cursor.jump(moment.t + 0.5 * moment.is_time_of_day)
    if moment.t > track.end_t + track.run.interval_s:
        end = f"{format_clock(track.end_t)}, at {time_of_day(track.run.started, track.end_t)}"
        shell.say(f"The run reaches only to {end}.", "warning")
    elif moment.other_reading:
        shell.say(moment.other_reading)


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
