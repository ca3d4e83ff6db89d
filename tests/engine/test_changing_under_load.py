"""No share passes 100%, whatever the operator changes while the engine runs."""

import random

import pytest
from engine_driver import FLAT_OUT, change, running, total, until

from nucmon.errors import InputError
from nucmon.metrics import figures as formulas
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.interval import Interval

# Interactive work can pass the knee, so that percentage is no share.
SHARES = [n for n, f in FIGURES.items() if f.unit == "percent" and n != "knee_used_pct"]
# Processor time is booked a slice at a time, and a slice can straddle a sample.
SLICED = {"cpu_busy_pct", "nucleus_busy_pct", "interactive_pct", "batch_pct", "cfint_pct"}
CHANGES = {
    "nuclei": (1, 2, 3),
    "workload": ("update", "update-heavy", "debit-credit", "mixed"),
    "workload.users": (0, 5, 300),
    "workload.hot_pct": (0, 100),
    "NC": (20, 4000),
    "NT": (4, 32),
    "LFIOP": (0, "100K", "2M"),
    "FMXIO": (1, 100),
}
HOST = {"LBP": ("400K", "16M"), "CLUCACHESIZE": ("1M", "64M")}
MODEL = {
    "machine.cps": (1, 8),
    "machine.storage": ("2G", "64G"),
    "machine.raid": ("none", "raid5-exposed"),
}


def intervals(source, seed, choices, let_time_pass, count):
    """Intervals that each have a random change in their middle."""
    rng, choices = random.Random(seed), {**CHANGES, **choices}
    source.sample()
    before, accepted = source.sample(), 0
    for _ in range(count):
        let_time_pass()
        name = rng.choice(list(choices))
        try:
            change(source, f"{name}={rng.choice(choices[name])}")
            accepted += 1
        except InputError:
            pass  # it does not go with the other settings
        let_time_pass()
        after = source.sample()
        yield Interval(source.description.tables, before, after)
        before = after
    assert accepted > count / 2


def check(interval, monkeypatch, slice_pct):
    """The counters themselves must agree, so the figures are also worked out without their cap."""
    assert None not in interval.system.values(), "a counter ran backwards"
    shown = formulas.figures(interval)
    with monkeypatch.context() as patch:
        patch.setattr(formulas, "share", formulas.percent)
        raw = formulas.figures(interval)
    for name in SHARES:
        if shown[name] is not None:
            assert 0 <= shown[name] <= 100, name
            assert raw[name] <= 100 + (slice_pct if name in SLICED else 0.1), name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("machine", ["zec12", "z9", "as400"])
def test_on_a_model(machine, seed, monkeypatch):
    with running(f"machine={machine} workload.think=0", seed=seed) as source:

        def let_time_pass():
            source.advance(source.now() + 0.5)

        for interval in intervals(source, seed, MODEL, let_time_pass, 40):
            check(interval, monkeypatch, slice_pct=5)


def test_on_the_host(monkeypatch):
    with running(FLAT_OUT) as source:

        def let_time_pass():
            end_s = source.now() + 0.02
            until(lambda: source.now() > end_s)

        for interval in intervals(source, 0, HOST, let_time_pass, 40):
            # How late a thread books its time is up to the operating system.
            check(interval, monkeypatch, slice_pct=float("inf"))


def test_users_stop_arriving_once_their_number_is_cut():
    with running("machine=zec12 workload.think=0 workload.users=0") as source:
        source.advance(1.0)
        change(source, "workload.users=3000")
        source.advance(1.2)
        arrived = total(source, "users")
        change(source, "workload.users=10")
        counts = []
        for step in range(1, 200):
            source.advance(1.2 + step / 2)
            counts.append(total(source, "users"))
    assert max(counts) <= arrived + 20 < 3000
    assert counts[-1] == 10
