"""Running a source whose clock moves only when it is told to."""

from contextlib import closing

import pytest

from nucmon.live.clocks import VirtualClock
from nucmon.live.pace import PACE, PAUSE, RESUME, Pace
from nucmon.live.scenario.model import Scenario, TypedSetting
from nucmon.live.scenario.opening import open_scenario
from nucmon.live.scenario.sampling import interval_for


class Computer:
    """A wall clock, and a model that needs `cost` of its seconds for each virtual one."""

    def __init__(self, cost, pace):
        self.wall_s = self.t = self.longest_turn_s = 0.0
        self.warnings = []
        self._cost = cost
        self.clock = VirtualClock(self, 0.0, pace, self.warnings.append, lambda: self.wall_s)

    def advance(self, until_s):
        turn_s = (until_s - self.t) * self._cost
        self.wall_s, self.t = self.wall_s + turn_s, until_s
        self.longest_turn_s = max(self.longest_turn_s, turn_s)

    def covers(self, seconds):
        """The virtual time that passes in so many seconds of the wall clock."""
        start_t, end_s = self.t, self.wall_s + seconds
        while self.wall_s < end_s:
            rest_s = self.clock.approach(1e9)
            self.wall_s += rest_s
        return self.t - start_t


def test_virtual_time_follows_the_clock_and_can_be_paused_or_sped_up():
    computer = Computer(0.01, Pace(1.0))
    assert computer.covers(10) == pytest.approx(10, abs=0.3)
    computer.clock.operate(PAUSE, "")
    assert computer.covers(10) == 0
    computer.clock.operate(RESUME, "")
    assert computer.covers(10) == pytest.approx(10, abs=0.3), "a pause is not made up for"
    assert computer.clock.operate(PACE, "20x") == "Virtual time runs at 20x"
    assert computer.covers(10) == pytest.approx(200, rel=0.03)
    computer.clock.operate(PACE, "max")
    assert computer.covers(10) == pytest.approx(1000, rel=0.01)
    assert str(computer.clock.pace) == "max 100x"
    assert not computer.warnings


def test_a_model_that_cannot_keep_up_says_so_once_and_still_gives_the_operator_turns():
    computer = Computer(2, Pace(1.0))
    assert computer.covers(20) == pytest.approx(10, rel=0.01)
    assert str(computer.clock.pace) == "0.50x of 1x"
    assert len(computer.warnings) == 1
    assert computer.longest_turn_s < 0.05


def test_a_paused_run_takes_commands_and_goes_on_where_it_stopped(played, until):
    session, source = played([{"commands": 1}] * 9)
    session.at(2.5, lambda: session.execute("PAUSE"))
    session.start()
    until(lambda: session.pace.paused)
    assert session.execute("MARK here").ok
    assert source.now() == 2.5
    assert "PACE takes a factor" in session.execute("PACE=0").lines[0]
    assert session.execute("resume").lines == ["Virtual time runs flat out"]
    assert session.wait(60)
    timeline = session.timeline
    assert [timeline.sample(index).t for index in range(len(timeline))] == list(range(10))


MODELLED = ["--set", "machine=zec12", "--set", "database=orders-small", "--set", "CLUSTER=NO"]
MODELLED += ["--set", "workload.users=20", "--set", "machine.scale=1/8", "--json"]


def test_a_seed_gives_one_result_however_the_run_is_sampled_or_paced(nucmon):
    run = ["run", *MODELLED, "--duration", "1s", "--at", "333ms NT=4"]
    first = nucmon(*run).json
    again = nucmon(*run, "--interval", "50ms", "--at", "0.5s PACE=5").json
    # When a problem began, and so what it cost, can be told only to the nearest sample.
    assert again.pop("verdict")["problem"] == first.pop("verdict")["problem"]
    assert again == first
    assert nucmon(*run, "--seed", "1").json["commands"] != first["commands"]


def test_the_scenario_of_a_modelled_run_repeats_it_exactly(nucmon, tmp_path):
    first = nucmon("run", *MODELLED, "--duration", "750ms", "--at", "333ms NT=4").json
    (tmp_path / "run.toml").write_text(nucmon("scenario", "last").out)
    assert nucmon("run", "run.toml", "--json").json == first


@pytest.mark.parametrize(
    ("length", "flat_out", "interval_s"),
    [
        ({"duration_s": 60}, True, 1),
        ({"duration_s": 2 * 86400}, True, 600),
        ({"duration_s": 2 * 86400}, False, 1),
        ({"commands": 50_000}, True, 60),  # at about 3 a second
    ],
)
def test_a_long_run_flat_out_takes_fewer_samples(length, flat_out, interval_s):
    given = {"machine": "as400", "workload": "update", "workload.think": "12m"}
    scenario = Scenario(settings=[TypedSetting(*pair) for pair in given.items()], **length)
    with closing(open_scenario(scenario)) as source:
        assert interval_for(scenario, source, flat_out=flat_out) == interval_s
