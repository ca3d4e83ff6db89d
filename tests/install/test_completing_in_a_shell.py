"""Completing with Tab in bash, using the script that `nucmon --install-completion` writes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TAB = """
eval "$(_NUCMON_COMPLETE=source_bash nucmon)"
tab() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _nucmon_completion nucmon
    echo "${COMPREPLY[*]}"
}
tab nucmon repl
tab nucmon replay st
tab nucmon run --source ho
"""


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_commands_runs_and_sources_are_completed(tmp_path):
    (tmp_path / "staging.duckdb").touch()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    said = subprocess.check_output(
        ["bash", "-c", TAB], cwd=tmp_path, env={**os.environ, "PATH": path}, text=True
    )
    assert [line.split() for line in said.splitlines()] == [
        ["replay"],
        ["stall", "structure-full", "staging.duckdb"],
        ["host"],
    ]
