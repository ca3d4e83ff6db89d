"""`workload.routing=shared` with real threads and records."""

from engine_driver import change, running, states, total, until, verified

import nucmon

CARDS = "workload=debit-credit workload.warehouses=4 workload.users=30 nuclei=3"


def payments(folder):
    with nucmon.Database.open(folder) as db, db.user() as user:
        return sum(record["payments"] for _, record in user.browse("district", "key"))


def test_each_arrival_is_posted_once_though_a_nucleus_fails_under_a_backlog(tmp_path):
    with running(f"{CARDS} workload.users=0", database=tmp_path):
        pass
    before = payments(tmp_path)
    line = f"{CARDS} workload.routing=shared workload.rate=0.001"
    with running(line, database=tmp_path) as source:
        change(source, "workload.rate=50000")
        until(lambda: total(source, "shared_queue_depth") > 1000)
        change(source, "workload.rate=0.001")
        source.operate("CANCEL", "2")
        until(lambda: states(source)[1] == "cancelled")
        until(lambda: total(source, "transactions") >= total(source, "offered_transactions"))
        offered = total(source, "offered_transactions")
    assert payments(tmp_path) - before == offered
    verified(tmp_path)
