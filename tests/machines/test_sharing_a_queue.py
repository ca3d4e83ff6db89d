"""`workload.routing=shared` on a modelled sysplex, beside fixed routing."""

import pytest
from model_driver import change, over, planned, running, stretch

from nucmon.metrics.figures import figures

SYSPLEX = "machine=z900-f20 nuclei=4 workload.users=200 workload.rate=4000"
SHARED = f"{SYSPLEX} workload.routing=shared"


def totals(source):
    return source.sample().tables["system"][0]


def test_the_queue_costs_processor_time_and_requests_to_the_facility():
    with running(SYSPLEX) as source:
        fixed = over(source, 6, settle_s=4)
        change(source, "workload.routing=shared")
        shared = over(source, 6, settle_s=1)
    assert (fixed["shared_queue_depth"], fixed["shared_queue_cost_pct"]) == (None, None)
    assert shared["transactions_per_s"] == pytest.approx(4000, rel=0.08)
    more_pct = 100 * (shared["cpu_per_transaction_us"] / fixed["cpu_per_transaction_us"] - 1)
    assert 3 < shared["shared_queue_cost_pct"] < more_pct < 20
    assert shared["cf_busy_pct"] > fixed["cf_busy_pct"]


def test_a_slow_nucleus_takes_less_and_its_backlog_goes_to_the_others():
    with running(SYSPLEX) as source:
        source.change({"NT": 3}, 2)
        fixed = over(source, 10)
        change(source, "workload.routing=shared")
        interval = stretch(source, 6, settle_s=4)
    first, slow, *rest = (row["started_transactions"] for row in interval.rows("nuclei"))
    assert slow < 0.7 * min(first, *rest)
    assert fixed["backlog_transactions"] > 50 > 10 > figures(interval)["shared_queue_depth"]
    assert figures(interval)["backlog_wait_us"] < fixed["backlog_wait_us"] / 20


@pytest.mark.parametrize("accident", ["CANCEL", "HALT", "ADAEND"])
def test_every_arrival_commits_once_whatever_happens_to_the_nuclei(accident):
    with running(f"{SHARED} machine.scale=1 workload.rate=20000") as source:
        source.advance(0.1)
        source.operate(accident, "2")
        source.advance(0.15)
        for line in ("workload.users=20", "workload.rate=0.001", "workload.users=200"):
            change(source, line)
            source.advance(source.now() + 0.01)
        source.sample()
        assert totals(source)["shared_queue_depth"] > 500
        source.advance(1.5)
        end = totals(source)
    assert end["transactions"] == end["offered_transactions"]
    assert end["started_transactions"] == end["transactions"] + end["requeued_transactions"]
    assert end["requeued_transactions"] > 0 or accident == "ADAEND"


def test_waiting_transactions_survive_a_change_of_routing():
    with running(f"{SHARED} machine.scale=1 workload.rate=30000") as source:
        for routing in ("fixed", "shared", "fixed"):
            source.advance(source.now() + 0.03)
            change(source, f"workload.routing={routing}")
        change(source, "workload.rate=0.001")
        source.sample()
        source.advance(0.1)
        waiting = [row["backlog_transactions"] for row in source.sample().tables["nuclei"]]
        source.advance(1.5)
        end = totals(source)
    assert max(waiting) < 1.2 * min(waiting)
    assert end["transactions"] == end["offered_transactions"] > 2000


def test_routing_without_arrivals_gives_a_warning():
    [finding] = [f for f in planned("machine=z900 workload.routing=shared").findings if f.name]
    assert "no effect without arrivals to route; set workload.rate" in finding.message
