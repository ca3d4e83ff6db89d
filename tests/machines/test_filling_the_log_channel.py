"""A workload that logs much, over channels that only the logs use."""

import pytest
from model_driver import measured, running

from nucmon.errors import InputError

LOGGING = "database=cards-logged machine.scale=1/20"


def test_one_channel_carries_the_published_bandwidth_and_two_carry_more():
    old, new, doubled = (
        measured(f"{LOGGING} machine={machine} machine.log_channels={count}", 10, settle_s=20)
        for machine, count in (("z900-f20", 1), ("z900-800", 1), ("z900-800", 2))
    )
    assert (old["log_mb_per_s"], new["log_mb_per_s"]) == pytest.approx((20.6, 27), rel=0.05)
    assert 1000 * new["log_mb_per_s"] / new["transactions_per_s"] == pytest.approx(24, rel=0.05)
    assert new["log_channel_busy_pct"] > 95 > new["channel_busy_pct"]
    assert doubled["log_mb_per_s"] > 1.7 * new["log_mb_per_s"]


@pytest.mark.parametrize("count", [0, 1])
def test_the_diagnosis_names_the_channel_only_if_the_logs_have_their_own(nucmon, count):
    settings = f"{LOGGING} machine=z900-800 machine.log_channels={count}".split()
    run = nucmon("run", *(f"--set={it}" for it in settings), "--duration=20s", "--json").json
    assert run["log_mb_per_s"] > 20
    assert (run["verdict"]["problem"] == "log-channel") == bool(count)
    assert (run.get("log_channel_busy_pct") is not None) == bool(count)


def test_an_image_that_no_block_could_hold_is_refused(tmp_path):
    (tmp_path / "ours.toml").write_text('based_on = "cards"\n[layout]\nimage_bytes = 6000\n')
    with pytest.raises(InputError, match=r"layout\.image_bytes: .* choose a DEVICE"):
        running(f"machine=z900 database={tmp_path / 'ours.toml'}")
