"""The engine's counters are what they are declared to be, and agree with each other and the OS."""

import gc
from collections import Counter
from pathlib import Path

import psutil
import pytest
from engine_driver import FLAT_OUT, rows, running, total, until, work

from nucmon.metrics.figures import cpu_time_us
from nucmon.metrics.tables import MEASURED


@pytest.mark.parametrize(
    ("workload", "updates_pct", "ends_pct"),
    [("update", 5.2, 5.9), ("update-heavy", 19.8, 4.7), ("read-only", 0, 0)],
)
def test_a_workload_has_its_published_mix(workload, updates_pct, ends_pct):
    with running(f"workload.think=0 workload={workload}", commands=300_000) as source:
        until(source.finished)
        counts = Counter()
        for row in rows(source, "commands"):
            counts[row["command"]] += row["commands"]
        assert counts.total() == total(source, "commands") == 300_000
    assert (counts["A1"] + counts["N1"]) / 3000 == pytest.approx(updates_pct, abs=0.5)
    assert (counts["ET"] + counts["BT"]) / 3000 == pytest.approx(ends_pct, abs=0.5)
    if workload == "read-only":
        assert not counts.keys() & {"A1", "N1", "E1", "L4", "L6", "ET", "BT"}
    else:
        assert counts["BT"] / 3000 < 0.1


def test_every_table_has_its_declared_columns_and_types():
    seen = {}
    with running(f"{FLAT_OUT} workload.hot_pct=90 NISNHQ=10 workload=mixed") as source:

        def every_table_has_had_rows():
            source.operate("FLUSH", "")
            seen.update({name: rows for name, rows in source.sample().tables.items() if rows})
            return len(seen) >= len(MEASURED)

        until(every_table_has_had_rows)
    assert seen.keys() == {table.name for table in MEASURED}
    for table in MEASURED:
        for row in seen[table.name]:
            assert row.keys() == {column.name for column in table.columns}, table.name
            for column in table.columns:
                kind = str if column.unit == "text" else int
                assert isinstance(row[column.name], kind | None), (table.name, column.name)


def test_the_parts_add_up_to_the_totals_whatever_is_displayed_in_between():
    with running(FLAT_OUT, commands=50_000) as source:
        until(source.finished)
        assert source.sample().tables["system"][0]["commands"] == 0
        for display in ("DSTAT", "DTH", "DRES"):
            source.operate(display, "")
        tables = source.sample().tables
    for name in ("system", "nuclei", "threads", "commands", "response_times"):
        assert sum(row["commands"] for row in tables[name]) == 50_000, name
    by_row_us = sum(row["cpu_us"] for name in ("threads", "tasks") for row in tables[name])
    assert by_row_us == pytest.approx(cpu_time_us(tables["system"][0]), rel=0.01)


def engine_threads_cpu_us():
    """The process less its other threads. Summing the engine's would lose a tick with each."""
    process = psutil.Process()
    others_s = sum(
        thread.user_time + thread.system_time
        for thread in process.threads()
        if not Path(f"/proc/self/task/{thread.id}/comm").read_text().startswith("nucmon-")
    )
    return (sum(process.cpu_times()[:2]) - others_s) * 1e6


@pytest.mark.skipif(not psutil.LINUX, reason="thread names are read from /proc")
def test_work_and_overhead_add_up_to_the_processor_time_of_the_engines_threads():
    gc.collect()  # a thread of an earlier test that ended meanwhile would count as the engine's
    with running(f"{FLAT_OUT} workload.users=0") as source:
        counted_us, measured_us = cpu_time_us(rows(source, "system")[0]), engine_threads_cpu_us()
        source.change({"workload.users": 40})
        # The OS counts in ticks of 10 ms, so it takes this long to tell 5% apart.
        until(lambda: cpu_time_us(rows(source, "system")[0]) > 1.5e6)
        source.change({"workload.users": 0})
        until(lambda: total(source, "users") == 0)
        [system], measured_us = rows(source, "system"), engine_threads_cpu_us() - measured_us
    assert cpu_time_us(system) - counted_us == pytest.approx(measured_us, rel=0.05)
    assert 0 < system["cpu_work_us"] < cpu_time_us(system)


def test_the_wait_for_a_batch_of_searches_counts_as_queued_time():
    large = "workload.warehouses=50 LBP=64M CLUCACHESIZE=64M NT=250"
    with running(f"workload=read-only workload.think=0 nuclei=1 {large}") as source:
        # Searches are batched once the pool holds 16 MB.
        until(
            lambda: any(
                it["used"] > 18 << 20 for it in rows(source, "pools") if it["name"] == "LBP"
            )
        )
        interval = work(source, 200_000)
    times = interval.system
    waits_us = times["wait_queued_us"] + times["wait_read_us"]
    # One command runs at a time. A batch that counted as running would give up to 16.
    assert 0 < interval.rate(times["active_us"] - waits_us) / 1e6 < 2
