"""Being alerted, and setting alerts and other preferences in the configuration file."""

from pathlib import Path

import pytest

from nucmon.diagnosis.alerts import Alerts, active_alerts, load_rules
from nucmon.diagnosis.thresholds import BUILT_IN
from nucmon.errors import InputError
from nucmon.live.configuration import load_config

VERSION_1 = Path(__file__).parent / "data" / "config-v1.toml"


@pytest.fixture
def configure(user_home):
    def write(text):
        path = user_home / "config" / "nucmon" / "config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    return write


@pytest.fixture
def alerts_of(played, configure):
    def play(seconds):
        if not load_config().path.exists():  # naming a built-in alert puts it on its threshold
            configure("".join(f"[alerts.{name}]\n" for name in BUILT_IN))
        session, source = played(seconds, modelled=False)
        rules = load_rules(source.description, load_config().alerts)
        session.watch(Alerts(rules, session.timeline, session.log))
        session.start()
        assert session.wait(60)
        return [event for event in session.timeline.events() if event.kind in ("alert", "reset")]

    return play


def story(events):
    return [(event.t, event.kind, event.id) for event in events]


def queue(used):
    rows = [{"nucleus": n, "name": "NC", "size": 100, "used": used * (n == 2)} for n in (1, 2)]
    return {"tables": {"pools": rows}}


def test_a_value_that_hovers_around_the_trigger_raises_one_alert(alerts_of):
    events = alerts_of([queue(used) for used in (89, 91, 85, 92, 70, 91, 75, 70, 60, 89, 89)])
    assert story(events) == [(2, "alert", "queue_full"), (9, "reset", "queue_full")]
    assert "NC of nucleus 2: 91.0%" in events[0].text
    assert [len(active_alerts(events, t)) for t in (1.9, 2, 8.9, 9)] == [0, 1, 1, 0]


def test_structure_full_is_raised_at_the_first_event(alerts_of):
    events = alerts_of([{}, {"structure_full": 1}, {}, {"structure_full": 7}, {}, {}, {}, {}])
    assert story(events) == [(2, "alert", "structure_full"), (7, "reset", "structure_full")]
    assert events[0].level == "error"


def working(busy_pcts, overhead_pct):
    seconds, total_us = [], 0
    for busy_pct in busy_pcts:
        total_us += busy_pct * 10_000
        overhead_us = busy_pct * 100 * overhead_pct
        seconds.append(
            {
                "cpu_work_us": busy_pct * 10_000 - overhead_us,
                "cpu_dispatch_us": overhead_us,
                "tables": {"nuclei": [{"nucleus": 1, "cpu_work_us": total_us}]},
            }
        )
    return seconds


def test_overhead_matters_only_on_a_busy_nucleus(alerts_of):
    assert alerts_of(working([5] * 6, overhead_pct=80)) == []
    assert story(alerts_of(working([70] * 6, overhead_pct=80))) == [(3, "alert", "overhead")]


def busy(container, **counts):
    disk = {"container": container, "volume": container}
    return [
        {"cpu_work_us": 100, **counts, "tables": {"disks": [{**disk, "busy_us": n * 990_000}]}}
        for n in range(1, 7)
    ]


def test_a_busy_disk_matters_only_while_reads_wait_for_it(alerts_of):
    assert alerts_of(busy("WORK", wait_log_us=900, wait_read_us=200)) == []
    assert alerts_of(busy("DATA")) == []
    [alert] = alerts_of(busy("DATA", wait_read_us=900))
    assert (alert.id, alert.text.endswith("(DATA: 99.0%)")) == ("disk_busy", True)


def test_a_short_burst_is_no_saturation(alerts_of):
    events = alerts_of(working([99, 99, 50, 99, 99, 99, 99], overhead_pct=10))
    assert story(events) == [(6, "alert", "nucleus_saturated")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_1_file_sets_preferences_however_it_was_saved(configure, encoding):
    configure(VERSION_1.read_text().replace("\n", "\r\n").encode(encoding))
    config = load_config()
    assert (config.theme, config.recordings_max_bytes) == ("light", 200 << 20)
    assert config.keys == {"quit": "ctrl+x", "help": "f1,ctrl+g"}


def test_users_add_change_and_switch_off_alerts(configure, alerts_of):
    configure(VERSION_1.read_text())
    seconds = [{"commands": n, "structure_full": 1} for n in (2000, 900, 900, 1200, 1500, 1500)]
    seconds[0] |= queue(55)
    events = alerts_of(seconds)
    assert story(events) == [(1, "alert", "queue_full"), (3, "alert", "slow"), (5, "reset", "slow")]
    assert events[1].text == "Throughput is low (etr: 900)"


def test_the_levels_of_an_alert_can_have_units(configure, alerts_of):
    configure("[alerts.slow]\nvalue = 'response_mean_us'\ntrigger = '5ms'\nreset = '2 ms'")
    seconds = [{"commands": 1, "response_us": us} for us in (4999, 5000, 2001, 2000, 9, 9, 9)]
    assert story(alerts_of(seconds)) == [(2, "alert", "slow"), (6, "reset", "slow")]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("\nthem = 'light'", r"config.toml:2: unknown key 'them'; perhaps theme"),
        ("version = 2", "version 2"),
        ("theme = light", "line 1"),
        ("[recordings]\nmax_size = 'lots'", "config.toml:2: max_size"),
        ("[keys]\nquit = 3", "config.toml:2: quit must be a key"),
        ("[alerts.a]\ntrigger = 1\nreset = 0\nvalue = 'ert'", "config.toml:4: .*perhaps etr"),
        ("[alerts.a]\nvalue = 'etr'\ntrigger = 1", "config.toml:1: .*a different reset"),
        ("[alerts.a]\nvalue = 'etr'\ntrigger = true", "config.toml:3: trigger must be a number"),
        (
            "[alerts.a]\nvalue = 'etr'\ntrigger = '1ms'",
            "config.toml:3: .* is a time, and etr is not",
        ),
        ("[alerts.overhead]\ntrigger = 20", "config.toml:2: .*reset below 20"),
        ("[alerts.overhead]\nlevel = 'fatal'", "config.toml:2: unknown level"),
        ("[alerts.overhaed]\nenabled = false", "config.toml:1: .*perhaps overhead"),
    ],
)
def test_a_mistake_in_the_file_is_refused_with_its_line(configure, played, text, says):
    configure(text)
    with pytest.raises(InputError, match=says):
        load_rules(played([])[1].description, load_config().alerts)
