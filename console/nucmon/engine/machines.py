"""The machines that the nuclei can run on, and what each brings with it."""

from dataclasses import dataclass
from importlib.resources import files

from nucmon.settings.deck import Deck, parse_deck


@dataclass(frozen=True, slots=True)
class Machine:
    """One value of the `machine` setting."""

    name: str
    title: str
    modelled: bool

    def built_in_deck(self) -> Deck:
        """What it runs when no deck is given."""
        file = files("nucmon.engine") / f"{self.name}.adarun"
        return parse_deck(file.read_text(encoding="ascii").splitlines(), file.name)


MACHINES = {machine.name: machine for machine in (Machine("host", "Engine on this host", False),)}
