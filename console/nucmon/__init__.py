"""A terminal console for watching and tuning a database engine of the Adabas kind."""

from importlib import import_module
from typing import TYPE_CHECKING

from nucmon.errors import InputError, NucmonError, ResponseError, RunError

if TYPE_CHECKING:
    from nucmon.engine.database import Database
    from nucmon.engine.files import File
    from nucmon.engine.user import User

__all__ = ["Database", "File", "InputError", "NucmonError", "ResponseError", "RunError", "User"]

# Loaded on first use, so that the command line starts without the engine.
_LAZY = {"Database": "database", "File": "files", "User": "user"}

if not TYPE_CHECKING:  # a type checker would take every misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"nucmon.engine.{_LAZY[name]}"), name)
