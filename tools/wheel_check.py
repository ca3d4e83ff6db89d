"""Installs nucmon as a stranger would, outside the checkout, and tries it: `make wheel-check`.

The wheel is built from the sdist, so a file that either of them lacks shows here. With --git, it is
built from the checkout's last commit by its git URL instead.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import pexpect

CHECKOUT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
PATIENCE_S = 120
F3 = "\x1bOR"


def build_wheel(folder: Path, from_git: bool) -> Path:
    source: str | Path = f"git+{CHECKOUT.as_uri()}"
    if not from_git:
        sdist = [
            sys.executable,
            "-m",
            "build",
            "--quiet",
            "--sdist",
            "--outdir",
            str(folder),
            str(CHECKOUT),
        ]
        subprocess.run(sdist, check=True)
        [source] = folder.glob("*.tar.gz")
    # With the checkout's interpreter and target folder, cargo finds the engine compiled already.
    shared = {"CARGO_TARGET_DIR": str(CHECKOUT / "engine" / "target"), **os.environ}
    subprocess.run(
        [*PIP, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True, env=shared
    )
    [wheel] = folder.glob("*.whl")
    return wheel


class Stranger:
    """A new user, who has a fresh virtual environment, an empty home folder and no checkout."""

    def __init__(self, home: Path, python: str, wheel: Path) -> None:
        subprocess.run([python, "-m", "venv", "--without-pip", home / "env"], check=True)
        subprocess.run(
            [*PIP, "--python", home / "env", "install", "--no-compile", wheel], check=True
        )
        self._nucmon = str(home / "env" / "bin" / "nucmon")
        variables = {"HOME": home, "XDG_RUNTIME_DIR": home, "TERM": "xterm", "LANG": "C.UTF-8"}
        self._place: dict[str, Any] = {
            "cwd": home,
            "env": {name: str(value) for name, value in variables.items()},
        }

    def run(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        print("nucmon", *arguments, flush=True)
        command = [self._nucmon, *arguments]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE_S, **self._place
        )
        assert done.returncode == status, done.stderr
        return done

    def summary(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json").stdout)

    def sees(self, text: str, *arguments: str) -> None:
        print("nucmon", *arguments, flush=True)
        terminal = pexpect.spawn(
            self._nucmon, [*arguments], PATIENCE_S, dimensions=(43, 132), **self._place
        )
        with closing(terminal):
            terminal.expect_exact(text)
            terminal.send(F3)
            terminal.expect(pexpect.EOF)
        assert terminal.exitstatus == 0, terminal.before


def try_out(stranger: Stranger, home: Path) -> None:
    assert "Examples:" in stranger.run("--help").stdout
    stranger.sees("LIVE")
    assert stranger.summary("history", "--history", "generated-history")["databases"]
    assert stranger.summary("run", "--commands", "1000")["commands"] == 1000
    small = ("--set", "machine=zec12", "--set", "machine.scale=1/500", "--commands", "1000000")
    modelled = stranger.summary("run", *small)
    assert modelled["modelled"] and modelled["etr"] > 0
    stranger.sees("PLAY", "replay", "structure-full")
    assert stranger.summary("advise", "postgres-checkpoints")["findings"]
    stranger.run("report", "healthy", "--html", "report.html")
    assert "<style>" in (home / "report.html").read_text()
    stranger.run("plugins", "--check")
    assert "pip install" in stranger.run("run", "--source", "postgres", status=2).stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="build from the git URL")
    parser.add_argument("--python", default=sys.executable, help="install for this interpreter")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="nm") as folder:
        home = Path(folder)
        wheel = build_wheel(home / "dist", options.git)
        try_out(Stranger(home, options.python, wheel), home)
        print(f"{wheel.name} ({wheel.stat().st_size / 1e6:.1f} MB) installs and works.")


if __name__ == "__main__":
    main()
