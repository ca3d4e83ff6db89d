"""Keeps every test, and every process that it starts, out of the real user's folders."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@contextmanager
def _private_folders(home: Path) -> Iterator[None]:
    # A socket's path holds about 100 bytes, which pytest's own folders can exceed.
    with tempfile.TemporaryDirectory(prefix="nm") as runtime, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", runtime)
        for kind in ("data", "config", "cache", "state"):
            patch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))
        yield


@pytest.fixture(scope="session", autouse=True)
def _folders_of_shared_fixtures(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with _private_folders(tmp_path_factory.mktemp("home")):
        yield


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The test's own empty home, with data/, config/ and cache/ below it once they are used."""
    home = tmp_path_factory.mktemp("home")
    with _private_folders(home):
        yield home
