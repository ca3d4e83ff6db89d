"""Starts the real engine for a test, and waits on its counters instead of on a clock."""

import json
import subprocess
import sys
import time
import warnings
from contextlib import closing
from pathlib import Path

import nucmon
from nucmon import _engine
from nucmon.engine.source import open_source
from nucmon.metrics.interval import Interval
from nucmon.metrics.tables import STANDARD
from nucmon.settings.assignments import parse_assignments
from nucmon.source import Request

NUCMON = Path(sys.executable).with_name("nucmon")
FLAT_OUT = "workload.think=0 workload.users=40 workload.warehouses=4"
IDLE = "workload.users=0 workload.warehouses=1"
ACCOUNT = {"id": int, "owner": str, "balance": int}

_PATIENCE_S = 60


def running(line="", **request):
    """The engine with its built-in users, started with these blank-separated settings."""
    settings = [tuple(pair.split("=", 1)) for pair in line.split()]
    return closing(open_source(Request(settings=settings, **request)))


def bank(folder, record=None, **settings):
    """A program's database with a file of accounts. Tests set doubtful limits on purpose."""
    with warnings.catch_warnings(action="ignore"):
        db = nucmon.Database.open(folder, create=True, settings=settings, record=record)
    db.define_file("accounts", ACCOUNT, descriptors=["owner"], unique=["id"])
    return db


def open_accounts(db, count, balance=100):
    with db.user() as user:
        isns = []
        for number in range(count):
            isns.append(user.insert("accounts", {"id": number, "balance": balance}))
            user.commit()
        return isns


def change(source, line):
    return source.change(*parse_assignments(source.description.parameters, line))


def until(condition):
    """What the condition returns, once that is true."""
    deadline = time.monotonic() + _PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the engine never got there"
        time.sleep(0.005)
    return result


def rows(source, table):
    source.finished()  # raises if the engine has failed
    return source.view().rows(table)


def total(source, counter):
    return rows(source, "system")[0][counter]


def states(source):
    return [row["state"] for row in rows(source, "nuclei")]


def work(source, commands):
    """The interval in which the engine does at least this many more commands."""
    before = source.view().sample
    goal = before.tables["system"][0]["commands"] + commands
    until(lambda: total(source, "commands") >= goal)
    return Interval(STANDARD, before, source.view().sample)


def verified(folder):
    """The counts of a database that has no problem."""
    result = json.loads(_engine.verify(str(folder)))
    assert result["problems"] == []
    return result


def nucmon_command(*arguments):
    return subprocess.run([NUCMON, *arguments], capture_output=True, text=True, timeout=_PATIENCE_S)
