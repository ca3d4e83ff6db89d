"""What updates, the shared cache's latch and paging cost on a modelled machine."""

import pytest
from model_driver import DATA, measured, planned, running, stretch

from nucmon.errors import InputError

MACHINE, DATABASE = DATA / "machine-v1.toml", DATA / "database-v1.toml"
FULL_CACHE = "destages_per_arm = 0.005\nbacklog_ms = 10.0"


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


def response_us(machine, container, kind):
    interval = interval_of(f"machine={machine} workload=debit-credit machine.scale=1", 2, 1)
    return total(interval, container, f"{kind}_us") / total(interval, container, f"{kind}s")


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
        ("read_processors = 1\ndestage_work_us = 500.0", "DATA", "read"),
        (FULL_CACHE, "DATA", "write"),
        (f"{FULL_CACHE}\nkeeps_room_for_logs = false", "WORK", "write"),
    ],
    ids=["processors", "destage", "full cache", "full cache for logs"],
)
def test_writes_make_other_requests_wait(changed, io, container, kind):
    sizes = "\n".join(it for it in io.splitlines() if it.startswith("read_processors"))
    free = "write_work_us = 0.0\ndestage_work_us = 0.0\ndestage_us = 1000.0"
    quick = changed(MACHINE, f"[io]\ncache_gb = 0.0\n{free}\n{sizes}")
    slow = changed(quick, f"[io]\n{io}")
    assert response_us(slow, container, kind) > 1.5 * response_us(quick, container, kind)


def test_a_cache_that_is_full_of_blocks_still_takes_log_writes(changed):
    full = changed(MACHINE, f"[io]\n{FULL_CACHE}")
    assert response_us(full, "WORK", "write") < 1.1 * response_us(MACHINE, "WORK", "write")


def test_logs_cannot_go_on_being_written_faster_than_their_arms_take_them(changed):
    machine = changed("zec12", "[io]\narms = 2\nlog_destage_us = 2000.0\nbacklog_ms = 100.0")
    line = f"machine={machine} database=orders-small workload.users=20 machine.scale=1"
    interval = interval_of(line, 2, 3)
    assert 0 < sum(total(interval, log, "writes") for log in ("WORK", "PLOG")) / 2 < 1100


def test_a_flush_gets_less_of_the_arms_the_more_reads_wait_for_them(changed):
    machine = changed("zec12", "[io]\narms = 16\ndestage_us = 3000.0\ndestages_per_arm = 1.0")

    def writes_a_second(threads):
        line = f"machine={machine} workload.users=200 NT={threads} machine.scale=1/200"
        return measured(line, 1000, settle_s=1000)["writes_per_s"]

    assert writes_a_second(100) < 0.6 * writes_a_second(20)


def test_only_a_transaction_that_changed_something_goes_to_plog():
    line = "machine=zec12 database=orders-small workload.users=1 machine.scale=1"
    interval = interval_of(line, 5, 1)
    work, plog = (total(interval, container, "writes") for container in ("WORK", "PLOG"))
    assert work == pytest.approx(interval.system["transactions"], abs=1)
    assert plog / work == pytest.approx(0.1275, abs=0.02)  # the share of those in the profile


def test_a_log_write_costs_its_preparation(changed):
    def cpu_us(log_us):
        machine = changed(MACHINE, f"[processor]\nlog_us = {log_us}\nspeed = 1.0")
        line = f"machine={machine} workload=debit-credit workload.users=1 machine.scale=1"
        return measured(line, 2, settle_s=5)["cpu_per_transaction_us"]

    assert cpu_us(100.0) - cpu_us(0.0) == pytest.approx(100, rel=0.1)


def test_a_shared_request_costs_more_for_each_other_nucleus(changed):
    def itr(sharing_pct, nuclei):
        machine = changed("zec12", f"[processor]\nsharing_pct = {sharing_pct}")
        line = f"machine={machine} workload.users=100 nuclei={nuclei} machine.scale=1/100"
        return measured(line, 50)["itr"]

    assert itr(50.0, 1) == itr(0.0, 1)
    assert itr(50.0, 4) < 0.85 * itr(0.0, 4)


def test_fmxio_speeds_up_a_flush(changed):
    machine = changed(MACHINE, "[io]\nvolume_writes = 8")

    def blocks_a_second(fmxio):
        line = f"machine={machine} workload=debit-credit machine.scale=1 FMXIO={fmxio}"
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
