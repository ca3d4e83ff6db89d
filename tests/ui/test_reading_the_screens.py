"""An operator finds out what is wrong: screens, lists, help, the log and the mouse."""

import re
from contextlib import closing
from dataclasses import replace

import pytest
from console_driver import LARGE, MEDIUM, SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import SYSTEM
from nucmon.recording.recorder import Recorder
from nucmon.source import Event
from nucmon.ui.launch import replay_console
from nucmon.ui.screens import offered


@pytest.fixture
def console(incident):
    """In the middle of the incident."""
    return paused_at(replay_console(incident), 12)


@pytest.fixture
def sparse(incident, tmp_path):
    """A modelled source that counts commands and nothing else."""
    description = replace(incident.run.description, modelled=True, tables=(SYSTEM,), parameters=())
    run = replace(incident.run, description=description, settings={})
    recorder = Recorder(tmp_path / "sparse.duckdb", run)
    for t in range(4):
        recorder.add(Sample(float(t), {"system": [{"commands": 500 * t}]}))
    yield recorder
    recorder.close()


def names(operator):
    return re.findall(r"^│ [► ] (\S+)", operator.body, re.MULTILINE)[1:]


async def test_the_overview_names_the_bottleneck_and_marks_its_cause(console):
    async with operating(console, SMALL) as operator:
        assert operator.body.startswith(" The shared cache is full. It began after CLUCACHESIZE")
        verdict = "▲ structure-full  The shared cache is full after CLUCACHESIZE=128K. Try UNDO."
        assert operator.verdict == verdict
        assert "CLUCACHESIZE=128K" in operator.body
        await operator.enter("GOTO 4")
        assert "is full" not in operator.screen


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("wrksysact", "Threads and tasks"),
        ("WRKSYSSTS", "Pools and queues"),
        ("WRKDSKSTS", "Containers"),
        ("cluster", "Shared cache"),
        (":users", "Records in hold"),
        ("DSPDOMCSL", "Messages"),
        ("log", "Messages"),
        ("CONSOLE", "Messages"),
    ],
)
async def test_a_screen_is_called_up_by_name(console, command, title):
    async with operating(console) as operator:
        await operator.enter(command)
        assert f"╭─ {title} ─" in operator.body


async def test_activity_lists_every_thread_and_sorts_and_filters(console):
    async with operating(console) as operator:
        await operator.press("2", "f14")
        assert "of 64 " in operator.body  # two nuclei of 32 threads
        assert all(name.startswith("N0") for name in names(operator))
        await operator.click("Thread/task")
        assert names(operator)[:2] == ["N01.T001", "N01.T002"]
        await operator.press("!")
        assert names(operator)[0] == "N02.T032"
        await operator.press(")")
        assert "CFINT01" in names(operator)
        assert not [name for name in names(operator) if name.startswith("N0")]
        await operator.press(*"/cfint")
        assert names(operator) == ["CFINT02", "CFINT01"]
        await operator.press("enter", "escape")
        assert "FLUSH" in names(operator)


async def test_f11_changes_the_columns_and_a_row_opens_with_its_waits(console):
    async with operating(console) as operator:
        await operator.press("2", "(")
        assert "Str full" not in operator.body
        await operator.press("f11")
        assert "Str full" in operator.body
        await operator.press(".", "down", "enter")
        assert "Time waiting for room in the shared cache" in operator.body


async def test_f10_restarts_the_totals(console):
    async with operating(console) as operator:
        await operator.press("3")
        assert re.search(r"│ Commands +\d{3},\d{3} │", operator.body)
        await operator.press("f10")
        assert "Elapsed 0s" in operator.screen
        assert re.search(r"│ Commands +0 │", operator.body)
        await operator.press("right", "right", "%")
        assert "Average of 2s" in operator.screen


async def test_the_mouse_chooses_screens_rows_keys_and_times(console):
    async with operating(console) as operator:
        await operator.click("Disk")
        await operator.click("DATA")
        await operator.click("DATA")
        assert "Containers: DATA" in operator.body
        await operator.click("F12=Close")
        await operator.click("F1=Help")
        assert "Help: Disk" in operator.body
        await operator.click("━")
        assert operator.cursor.frame.index == 0


@pytest.mark.parametrize("size", [SMALL, MEDIUM])
async def test_f1_explains_every_column_and_figure(console, size):
    async with operating(console, size) as operator:
        for key, kind in enumerate(offered(operator.cursor.frame.description), 1):
            await operator.press("#" if kind.name == "Top" else str(key % 10), "f1")
            assert f"Help: {kind.name}" in operator.body
            frame = operator.cursor.frame
            terms = [
                t
                for panel in console.controller.screen.panels(frame)
                for t in panel.glossary(frame)
            ]
            assert terms
            assert not [term for term, meaning in terms if not meaning]
        await operator.enter("HELP lbp")
        assert "Buffer pool" in operator.body


async def test_every_view_fits_every_size_through_resizes(console):
    async with operating(console) as operator:
        for width, height in (SMALL, (20, 6), LARGE, (47, 13), (116, 37)):
            await operator.pilot.resize_terminal(width, height)
            for key in "123456789#" * 3:
                await operator.press(key, ".")
                assert max(map(len, operator.screen.splitlines())) <= width
            if width >= SMALL[0]:
                assert len(operator.screen.split("\n")) == height


async def test_a_sparse_source_gets_only_its_screens_and_no_false_zeros(sparse):
    async with operating(paused_at(replay_console(sparse), 3), SMALL) as operator:
        assert operator.screen.splitlines()[4].split() == [
            "1",
            "Overview",
            "2",
            "Log",
            "3",
            "Advice",
        ]
        assert operator.screen.splitlines()[2].split()[2:] == ["-"] * 5
        assert " 500 " in operator.screen
        for key in "12":
            await operator.press(key)
            assert "modelled" in operator.screen


async def test_the_log_folds_repeats_filters_and_searches(sparse):
    sparse.log(Event(0.5, "NUC001", "error", "The needle"))
    for number in range(60):
        sparse.log(Event(1, "NUC002", "info", f"Flush {number} has ended"))
    for number in range(60):
        sparse.log(Event(2, "OPR003", "info", f"Line {number}", "reply"))
    async with operating(paused_at(replay_console(sparse), 3), SMALL) as operator:
        assert "NUC001 The needle" in operator.screen  # an error shows in the header too
        await operator.press("2")
        assert "Line 59" in operator.body
        await operator.press("home")
        assert "Flush 59 has ended  (60 times)" in operator.body
        await operator.press("end", "f11")
        assert "needle" in operator.body
        assert "Line" not in operator.body
        await operator.press(*"...", *"/line 7", "enter")
        assert operator.body.count("Line") == 6
        await operator.press("escape")
        await operator.enter("FIND flush 3 has")
        assert "Flush 3 has ended" in operator.body


async def test_the_log_keeps_the_last_ten_thousand_messages_of_any_moment(sparse):
    for number in range(25_000):
        sparse.log(Event(number / 12_000, "OPR003", "info", f"Line {number}.", "reply"))
    sparse.close()
    with open_run(str(sparse.path)) as recording:
        async with operating(paused_at(replay_console(recording), 3), SMALL) as operator:
            await operator.press("2", "home")
            assert "Line 15000." in operator.body.splitlines()[1]
            await operator.press("left", "left", "home")
            assert "Line 2001." in operator.body.splitlines()[1]


async def test_outside_text_stays_text(sparse):
    odd = "[/x] [bold]a\x1b[2Jb\x9b 表"
    sparse.log(Event(1, odd, "error", odd, "alert"))
    sparse.log(Event(2, "OPR007", "info", odd, "mark"))
    async with operating(paused_at(replay_console(sparse), 3)) as operator:
        for key in "12":
            await operator.press(key)
            assert "[/x] [bold]a [2Jb" in operator.body
            assert operator.screen.replace("\n", "").isprintable()


async def test_the_header_shows_overhead_against_the_machine_and_efficiency_as_a_bound(
    incident, tmp_path
):
    with closing(Recorder(tmp_path / "cached.duckdb", incident.run)) as recorder:
        for t in range(3):
            cpu = {"cpu_work_us": t * 4_000, "cpu_dispatch_us": t * 36_000}
            system = {**cpu, "processors": 2, "logical_reads": 12_345 * t, "physical_reads": 0}
            recorder.add(Sample(float(t), {"system": [system], "nuclei": [{"nucleus": 1, **cpu}]}))
        async with operating(paused_at(replay_console(recorder), 2), SMALL) as operator:
            assert re.findall(r"[\d.]+%", operator.line_with(">12.3k")) == ["2.0%", "1.8%"]
            assert operator.cursor.frame.figures["overhead_pct"] == 90


async def test_a_small_terminal_cuts_no_user_number_and_no_tab(incident, tmp_path):
    waiters = [str(4_000_000_001 + n) for n in range(8)]
    hold = {"file": "orders", "isn": 7, "user": 4_123_456_789, "waiters": " ".join(waiters)}
    tables = {"system": [{"commands": 0}], "holds": [hold], "users": [{"user": 4_987_654_321}]}
    with closing(Recorder(tmp_path / "held.duckdb", incident.run)) as recorder:
        for t in range(2):
            recorder.add(Sample(float(t), tables))
        async with operating(paused_at(replay_console(recorder), 1), SMALL) as operator:
            await operator.press("6")
            shown = set(re.findall(r"\b4\d*", operator.body))
            assert {"4123456789", "4987654321", waiters[0]} <= shown
            assert all(len(number) == 10 for number in shown)
            assert "2Activity 3Status 4Disk 5Cluster 6Users 7Parameters" in operator.screen


async def test_cfint_is_not_idle_while_it_uses_cpu_and_the_cluster_explains_its_itr(console):
    async with operating(console) as operator:
        await operator.enter("GOTO 13")
        await operator.press("2")
        assert re.search(r"active .* 12\.2%", operator.line_with("CFINT02"))
        await operator.press("5")
        assert "ITR is 18,125" in operator.line_with("shared tasks")
