"""Records again each sample run that no longer matches its scenario, or with --all every one."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nucmon.errors import InputError
from nucmon.live.message_ids import ACCEPTED
from nucmon.live.scenario.reader import read_scenario
from nucmon.live.scenario.script import outcomes_in
from nucmon.recording.reader import Recording
from nucmon.settings.assignments import parse_assignments

SCENARIOS = sorted((Path(__file__).parents[1] / "sample_runs").glob("*.toml"))
MAX_BYTES = 1_000_000


def mismatch(scenario_path: Path, recording_path: Path) -> str | None:
    """Say why a recording does not match its scenario, or return None.

    The contents are compared, because a clone does not keep the times of files. An expectation
    can be changed without a new recording, as long as the old one bears it out.
    """
    scenario = read_scenario(scenario_path)
    try:
        with Recording(recording_path) as recording:
            run, events = recording.run, recording.events()
            last_t = recording.sample(len(recording) - 1).t
            outcomes = outcomes_in(recording, scenario.expectations)
    except InputError as error:
        return str(error)
    for setting in scenario.settings:
        values, _ = parse_assignments(run.description.parameters, f"{setting.name}={setting.value}")
        if not values.items() <= run.settings.items():
            return f"{setting.name} differs"
    given = [event.text.partition(": ")[2] for event in events if event.id == ACCEPTED]
    if given != [line for step in scenario.steps for line in step.lines]:
        return "the commands differ"
    if failed := [outcome.message for outcome in outcomes if not outcome.held]:
        return failed[0]
    if (round(last_t), run.interval_s) != (scenario.duration_s, scenario.interval_s or 1):
        return "the duration or interval differs"
    if recording_path.stat().st_size >= MAX_BYTES:
        return "it is too large"
    return None


@contextmanager
def _watched(scenario_path: Path) -> Iterator[list[str]]:
    """The options that point a scenario for PostgreSQL at a throwaway server under load."""
    if read_scenario(scenario_path).source != "postgres":
        yield []
        return
    sys.path.append(str(Path(__file__).parents[1] / "tests/plugins"))
    from throwaway import throwaway_server

    with throwaway_server(max_wal_size="32MB", min_wal_size="32MB") as server:
        server.pgbench("--initialize", "--scale", 3).communicate()
        load = ("--builtin", "simple-update", "--client", 4, "--rate", 400, "--time", 600)
        with server.pgbench(*load) as pgbench:
            try:
                yield ["--source", f"postgres:{server.dsn()}", "--allow-changes"]
            finally:
                pgbench.kill()


def remake(scenario_path: Path) -> None:
    """Record a scenario with only the built-in alerts, and refuse names private to this machine."""
    with tempfile.TemporaryDirectory() as folder, _watched(scenario_path) as options:
        fresh = Path(folder, "fresh.duckdb")
        command = [
            sys.executable,
            "-m",
            "nucmon",
            "run",
            str(scenario_path),
            "--record",
            str(fresh),
        ]
        command += options
        private = {"NUCMON_CONFIG": os.devnull, "XDG_DATA_HOME": folder, "XDG_RUNTIME_DIR": folder}
        done = subprocess.run(command, env={**os.environ, **private, "TZ": "UTC"}, check=False)
        if problem := mismatch(scenario_path, fresh) or (done.returncode and "its run failed"):
            sys.exit(f"{scenario_path.stem} was not remade: {problem}")
        with Recording(fresh) as recording:
            words = {word.strip(".,;:") for e in recording.events() for word in e.text.split()}
        private_words = (getpass.getuser(), socket.gethostname())
        if leaks := [word for word in words if word in private_words or re.match(r"/\w", word)]:
            sys.exit(f"{scenario_path.stem} was not remade: its messages name {leaks[0]}")
        shutil.copyfile(fresh, scenario_path.with_suffix(".duckdb"))


if __name__ == "__main__":
    for path in SCENARIOS:
        why = "asked for" if "--all" in sys.argv else mismatch(path, path.with_suffix(".duckdb"))
        print(f"{path.stem}: " + (f"remaking ({why})" if why else "up to date"), flush=True)
        if why:
            remake(path)
