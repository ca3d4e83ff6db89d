"""What the host shares with the modelled machines: two workloads, and the Caching Facility."""

from engine_driver import FLAT_OUT, change, rows, running, total, until, verified, work

from nucmon.metrics.figures import figures
from nucmon.source.virtual import VirtualTime


def test_debit_credit_always_updates_and_keeps_the_balances(tmp_path):
    with running(f"{FLAT_OUT} workload=debit-credit", database=tmp_path, commands=5000) as source:
        until(source.finished)
        assert total(source, "logged_transactions") >= total(source, "transactions") > 100
        changed = {row["file"] for row in rows(source, "commands") if row["command"] == "A1"}
    assert changed == {"warehouse", "district", "customer"}
    assert verified(tmp_path)["records"] > 0


def test_a_job_is_held_and_released_and_nothing_is_charged():
    def batch_job():
        found = (job for job in source.view().inspect("jobs", 99) if job["class"] == "batch")
        return next(found, {"transactions": 0})

    line = "workload=mixed workload.warehouses=1 workload.users=4 workload.think=20ms"
    with running(f"{line} workload.batch_jobs=1") as source:
        assert not isinstance(source, VirtualTime)
        found = figures(work(source, 2000))
        assert found["knee_pct"] is None
        assert found["batch_pct"] > 0
        assert found["cfint_pct"] <= found["cpu_busy_pct"]

        name = batch_job()["name"]
        source.operate("PRIORITY", f"{name} 35")
        source.operate("HOLD", name)
        until(lambda: batch_job()["state"] == "held")
        held = batch_job()
        work(source, 100)
        assert (batch_job()["transactions"], held["priority"]) == (held["transactions"], 35)
        source.operate("RELEASE", name)
        until(lambda: batch_job()["transactions"] > held["transactions"])


def test_the_caching_facility_answers_what_a_small_pool_has_lost(tmp_path):
    line = f"{FLAT_OUT} workload.warehouses=2 LBP=400K NT=8 LFIOP=200K"
    with running(line, database=tmp_path) as source:
        without = work(source, 5000).system
        change(source, "CACHE=YES CMAXCSPS=2 CASSOMAXS=2M CDATAMAXS=4M")
        work(source, 20_000)
        cached = work(source, 10_000).system
        sizes = {row["name"]: row["size"] for row in rows(source, "pools")}
    assert (sizes["CASSOMAXS"], sizes["CDATAMAXS"]) == (4 << 20, 8 << 20)
    assert without["private_hits"] == 0 < cached["private_hits"]
    missed = [each["physical_reads"] / each["logical_reads"] for each in (without, cached)]
    assert missed[1] < missed[0] / 2
    verified(tmp_path)
