"""Finds the history that a user means: a file, a sample, or the one that was last added to."""

from contextlib import suppress
from importlib import resources
from pathlib import Path

import platformdirs

from nucmon.errors import InputError
from nucmon.formats.text import listed


def sample_histories() -> dict[str, Path]:
    """The histories that ship with nucmon, by name. They lie apart from the sample runs."""
    folder = Path(str(resources.files("nucmon_sample_runs"))) / "histories"
    return {path.stem: path for path in sorted(folder.glob("*.duckdb"))}


def find_history(ref: str | Path | None) -> Path:
    """A file of that name comes before a sample. None stands for the user's latest history."""
    if ref is None:
        if _latest().is_symlink():
            return _latest().readlink()
        raise InputError(
            "name a history with --history FILE. `nucmon import FOLDER --history FILE` makes one, "
            f"and {listed(list(sample_histories()), 'or')} is a sample"
        )
    with suppress(OSError):
        if Path(ref).is_file():
            return Path(ref)
    return sample_histories().get(str(ref), Path(ref))


def remember(path: Path) -> None:
    """Make this the history that `nucmon history` opens when none is named."""
    with suppress(OSError):
        _latest().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _latest().unlink(missing_ok=True)
        _latest().symlink_to(path.resolve())


def _latest() -> Path:
    return platformdirs.user_data_path("nucmon") / "latest-history"
