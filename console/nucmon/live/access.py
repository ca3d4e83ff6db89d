"""The run options that say how to reach a remote source."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `nucmon --help` imports this module, and must stay quick
    from nucmon.source.questions import Login


@dataclass(frozen=True, slots=True)
class Access:
    """Each field goes to the field of the same name in the source's `Request`."""

    ca_file: Path | None = None
    save_replies: Path | None = None
    login: "Login | None" = None
    warn: Callable[[str], None] = lambda text: None
