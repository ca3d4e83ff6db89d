"""`--source host`, on processes that the tests start."""

import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from console_driver import MEDIUM, SMALL, operating

from nucmon.errors import InputError
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.source import Request
from nucmon.ui.launch import live_console
from nucmon_plugins.host import procfs
from nucmon_plugins.host.source import Host

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="it reads /proc")

WORKER = """
import sys, threading, time
def work():
    open("/proc/thread-self/comm", "w").write("grinder")
    sys.stdin.readline()
    while time.thread_time() < 0.2: pass
    print(flush=True)
    sys.stdin.readline()
threading.Thread(target=work).start()
open("/proc/self/comm", "wb").write(b"\\x1b[2J) [/x]\\xff")
print(flush=True)
"""
WRITER = """
import os, sys, threading
def write(name, kilobytes):
    with open(os.path.join(sys.argv[1], name), "wb") as file:
        file.write(bytes(kilobytes << 10))
def in_a_child():
    if not os.fork():
        write("child", 4096)
        os._exit(0)
    os.wait()
    write("parent", 256)
def in_a_thread():
    thread = threading.Thread(target=write, args=("thread", 1024))
    thread.start()
    thread.join()
for step in (in_a_child, in_a_thread):
    print(flush=True)
    sys.stdin.readline()
    step()
print(flush=True)
sys.stdin.readline()
"""


@pytest.fixture
def start():
    with ExitStack() as stack:

        def process(*command):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            child = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(child.kill)
            return child

        yield process


def row_of(rows, pid):
    return next((row for row in rows if row.get("pid") == pid), None)


def test_work_is_booked_to_its_process_and_thread_under_a_harmless_name(start):
    worker = start(sys.executable, "-S", "-c", WORKER)
    worker.stdout.readline()
    host = Host(Request())
    before = host.sample()
    worker.stdin.write(b"\n")
    worker.stdout.readline()
    interval = Interval(host.description.tables, before, host.sample())
    process = row_of(interval.rows("processes"), worker.pid)
    assert (process["name"].strip(), process["threads"]) == ("[2J) [/x]", 2)
    assert 170_000 <= process["cpu_us"] <= 260_000
    thread = row_of(interval.rows("threads"), worker.pid)
    assert (thread["name"], thread["cpu_us"] >= 170_000) == ("grinder", True)
    assert 0 < figures(interval)["cpu_busy_pct"] <= 100
    assert figures(interval)["switches_per_s"] > 0


def test_a_process_is_charged_for_its_ended_threads_but_not_for_its_children(start, tmp_path):
    writer = start(sys.executable, "-S", "-c", WRITER, tmp_path)
    writer.stdout.readline()
    host = Host(Request())
    samples = [host.sample()]
    for _ in range(2):
        writer.stdin.write(b"\n")
        writer.stdout.readline()
        samples.append(host.sample())
    if not psutil.Process(writer.pid).io_counters().write_bytes:
        pytest.skip("the temporary folder is not on a disk")
    kb = [row_of(each.tables["processes"], writer.pid)["write_bytes"] >> 10 for each in samples]
    assert kb[0] == 0
    assert 256 <= kb[1] < 4096  # the kernel may count more than the size of a file
    assert 1024 <= kb[2] - kb[1] < 4096


def test_psutil_reads_the_same_as_proc_for_systems_that_lack_it(start, monkeypatch, until):
    sleeper = psutil.Process(start("sleep", "60").pid)
    until(lambda: sleeper.status() == "sleeping")

    def read():
        status = procfs.status(sleeper)[:5]
        return status, procfs.resident_bytes(sleeper), list(procfs.threads(sleeper))

    direct = read()
    monkeypatch.setattr(procfs, "_HAS_PROC", False)
    assert read() == direct


def test_cfint_is_each_processors_interrupt_and_steal_time(monkeypatch):
    host, real = Host(Request()), psutil.cpu_times(percpu=True)
    monkeypatch.setattr(psutil, "cpu_times", lambda percpu: real)
    before = host.sample()
    first = real[0]
    real[0] = first._replace(irq=first.irq + 1, softirq=first.softirq + 2, steal=first.steal + 4)
    real[0] = real[0]._replace(user=first.user + 3)
    interval = Interval(host.description.tables, before, host.sample())
    cfint = [row["cpu_us"] for row in interval.rows("processes") if row.get("pid") is None]
    assert cfint == [7_000_000] + [0] * (len(real) - 1)
    assert figures(interval)["cfint_pct"] == pytest.approx(70)


def test_a_process_may_vanish_at_any_moment(start, monkeypatch):
    host, sleeper = Host(Request()), start("sleep", "60")
    assert row_of(host.sample().tables["processes"], sleeper.pid)
    listed = psutil.pids()
    sleeper.kill()
    sleeper.wait()
    monkeypatch.setattr(psutil, "pids", lambda: listed)
    assert row_of(host.sample().tables["processes"], sleeper.pid) is None
    with pytest.raises(InputError, match="it may have ended"):
        host.operate("HOLD", str(sleeper.pid))


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
def test_without_root_others_processes_are_shown_but_not_touched(start):
    sleeper = start("sleep", "60")
    program = f"""
import os
from nucmon.errors import InputError
from nucmon.source import Request
from nucmon_plugins.host.source import Host
host = Host(Request())
os.setuid(65534)
[row] = [row for row in host.sample().tables["processes"] if row.get("pid") == {sleeper.pid}]
print(row["name"], row["user"], row["read_bytes"])
try:
    host.operate("HOLD", "{sleeper.pid}")
except InputError as error:
    print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert said == [
        "sleep root None",
        f"HOLD {sleeper.pid} needs root: it is another user's process",
    ]


def test_nucmon_does_not_hold_itself():
    program = """
import os
from nucmon.source import Request
from nucmon_plugins.host.source import Host
Host(Request()).operate("HOLD", str(os.getpid()))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert "nucmon runs in it" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "LBP=1M"], "--set does not apply to the source host"),
        (["--commands", "5"], "--commands does not apply"),
        (["--at", "1s HOLD me"], "write HOLD PID"),
        (["--at", "1s PRIORITY 99999999 20"], "20 is no nice value"),
        (["--expect", "memory > 1"], "memory_pct"),
    ],
)
def test_a_mistake_is_refused_before_the_run(nucmon, options, message):
    outcome = nucmon("run", "--source", "host", *options)
    assert outcome.status == 2
    assert message in outcome.err


async def test_the_operator_holds_releases_and_slows_a_process_after_confirming(watch, start):
    sleeper = psutil.Process(start("sleep", "60").pid)
    async with operating(live_console(watch("host")), SMALL) as operator:
        await operator.enter(f"/sleep {sleeper.pid}")
        await operator.press("enter", "2")
        assert "Hold this process?" in operator.body
        await operator.press("n")
        assert sleeper.status() == "sleeping"
        await operator.press("enter", "2", "y")
        await operator.until(lambda: " held " in operator.body)
        assert sleeper.status() == "stopped"
        await operator.press("enter", "3", "y")
        await operator.until(lambda: sleeper.status() == "sleeping")
        await operator.press("enter", "1")
        assert operator.command_line == f"PRIORITY {sleeper.pid}"
        await operator.press("1", "9", "enter", "y")
        await operator.until(lambda: sleeper.nice() == 19)


async def test_every_screen_is_in_the_hosts_words(watch, latest):
    session = watch("host")
    latest(session, "system")
    async with operating(live_console(session), MEDIUM) as operator:
        tabs = operator.line_with("1 Activity").split()[1::2]
        assert tabs == ["Activity", "Overview", "Status", "Disk", "Log", "Advice"]
        for key, wanted in zip("1234", ("PID", "Pressure", "Steal", "Rd time"), strict=True):
            await operator.press(key)
            assert wanted in operator.body
            assert "ETR" not in operator.screen
