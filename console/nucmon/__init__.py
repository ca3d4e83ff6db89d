"""A terminal console for watching and tuning a database engine of the Adabas kind."""

from importlib import import_module
from typing import TYPE_CHECKING

from nucmon import moved
from nucmon.errors import InputError, NucmonError, ResponseError, RunError

if TYPE_CHECKING:
    from nucmon.engine.api.database import Database
    from nucmon.engine.api.files import File
    from nucmon.engine.api.user import User

__all__ = ["Database", "File", "InputError", "NucmonError", "ResponseError", "RunError", "User"]

moved.install()

# Loaded on first use, so that the command line starts without the engine.
_LAZY = {"Database": "database", "File": "files", "User": "user"}

if not TYPE_CHECKING:  # a type checker would take every misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"nucmon.engine.api.{_LAZY[name]}"), name)
