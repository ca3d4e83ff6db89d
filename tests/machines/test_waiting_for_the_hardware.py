"""What updates, the shared cache's latch and paging cost on a modelled machine."""

import pytest
from model_driver import DATA, measured, planned, running, stretch

from nucmon.errors import InputError

MACHINE, DATABASE = DATA / "machine-v1.toml", DATA / "database-v1.toml"


@pytest.fixture
def changed(tmp_path):
    def profile(base, text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.toml"
        path.write_text(f"based_on = '{base}'\n{text}\n")
        return path

    return profile


def interval_of(line, seconds, settle_s):
    with running(line) as source:
        return stretch(source, seconds, settle_s)


def total(interval, container, column):
    return sum(row[column] for row in interval.rows("disks") if row["container"] == container)


def test_each_index_change_is_a_block_of_asso_to_write(changed):
    def writes(database):
        line = f"machine={MACHINE} database={database} workload=debit-credit machine.scale=1"
        interval = interval_of(line, 2, 1)
        return total(interval, "ASSO", "writes") / interval.system["transactions"]

    added = writes(changed(DATABASE, "[layout]\nindex_changes = 1.5")) - writes(DATABASE)
    assert 2 < added < 3.3  # of two changes a transaction; a flush writes some blocks only once


def test_too_many_index_changes_are_refused_with_the_line(changed):
    many = changed(DATABASE, "[layout]\nindex_changes = 17.0")
    with pytest.raises(InputError, match=r"toml:3: layout\.index_changes: at most 16"):
        planned(f"machine={MACHINE} database={many}")


@pytest.mark.parametrize(
    ("io", "container", "kind"),
    [
        ("read_processors = 1\nwrite_work_us = 300.0", "WORK", "write"),
        ("read_processors = 1\ndestage_work_us = 300.0", "DATA", "read"),
        ("destage_pct = 0.5\nbacklog_ms = 20.0", "WORK", "write"),
    ],
    ids=["processors", "destage", "full cache"],
)
def test_writes_make_other_requests_wait(changed, io, container, kind):
    def response_us(machine):
        interval = interval_of(f"machine={machine} workload=debit-credit machine.scale=1", 2, 1)
        return total(interval, container, f"{kind}_us") / total(interval, container, f"{kind}s")

    sizes = "\n".join(it for it in io.splitlines() if it.startswith("read_processors"))
    free = "write_work_us = 0.0\ndestage_work_us = 0.0\ndestage_us = 1000.0"
    quick = changed(MACHINE, f"[io]\ncache_gb = 0.0\n{free}\n{sizes}")
    assert response_us(changed(quick, f"[io]\n{io}")) > 1.5 * response_us(quick)


def test_fmxio_speeds_up_a_flush():
    def blocks_a_second(fmxio):
        line = f"machine={MACHINE} workload=debit-credit machine.scale=1 FMXIO={fmxio}"
        system = interval_of(line, 2, 1).system
        return system["blocks_flushed"] / system["flush_us"]

    assert blocks_a_second(16) > 3 * blocks_a_second(1)


def test_nuclei_wait_for_the_latch_less_with_large_pages_and_never_alone():
    def waits(line):
        common = "machine=zec12 database=orders-small workload.users=100 machine.scale=1/50"
        system = interval_of(f"{common} workload=read-only LBP=50M {line}", 1, 4).system
        return system["latch_waits"] / system["cache_reads"]

    assert waits("nuclei=8") > 5 * waits("nuclei=8 machine.pages=1m") > 0
    assert waits("nuclei=1") == 0


def test_pages_queue_for_their_device(changed):
    machine = changed("zec12", "[paging]\npaths = 1\n[paging.wait_us]\nflash = 1000.0")
    line = "workload=read-only workload.users=200 nuclei=8 machine.storage=6G machine.scale=1/50"
    paging = measured(f"machine={machine} {line}", 20, settle_s=20)
    assert paging["pages_per_s"] == pytest.approx(500, rel=0.1)  # each is a write and a read
