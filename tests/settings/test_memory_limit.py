"""Sizes beyond the memory that the machine, or a control group, has left are refused."""

from types import SimpleNamespace

import pytest

from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.memory import (
    memory_limit_bytes,
    refuse_beyond_memory,
    refuse_growth_beyond_memory,
)
from nucmon.errors import InputError

M = 1 << 20
SETTINGS = Settings.starting_with({"CLUSTER": "LOCAL", "CLUCACHESIZE": M, "LBP": 200 * M})


def machine(monkeypatch, available_bytes, resident_bytes):
    memory = SimpleNamespace(total=8192 * M, available=available_bytes)
    monkeypatch.setattr("psutil.virtual_memory", lambda: memory)
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=resident_bytes))


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/jobs/mine\n",
            "sys/fs/cgroup/jobs/mine/memory.max": "max\n",
            "sys/fs/cgroup/jobs/memory.max": f"{500 * M}\n",
            "sys/fs/cgroup/jobs/memory.current": f"{450 * M}\n",
            "sys/fs/cgroup/jobs/memory.stat": f"anon 1\ninactive_file {200 * M}\n",
        },
        {
            "proc/self/cgroup": "5:cpu:/other\n4:memory:/seen/only/outside\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{500 * M}\n",
            "sys/fs/cgroup/memory/memory.usage_in_bytes": f"{450 * M}\n",
            "sys/fs/cgroup/memory/memory.stat": f"total_active_file {200 * M}\n",
        },
    ],
    ids=["version 2", "version 1 in a container"],
)
def test_a_control_group_allows_what_other_processes_leave(tmp_path, monkeypatch, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    machine(monkeypatch, 4096 * M, 50 * M)
    assert memory_limit_bytes(tmp_path) == 300 * M


def test_the_machine_allows_what_is_available_and_not_what_a_program_holds(tmp_path, monkeypatch):
    machine(monkeypatch, 1000 * M, 50 * M)
    assert memory_limit_bytes(tmp_path) == 1050 * M
    machine(monkeypatch, 1000 * M, 6000 * M)
    assert memory_limit_bytes(tmp_path) == 1150 * M


def test_the_pools_of_all_nuclei_count_together():
    refuse_beyond_memory(SETTINGS, 1024 * M)
    for changes, nucleus in [({"nuclei": 8}, None), ({"LBP": 900 * M}, 2)]:
        with pytest.raises(InputError, match=r"1\.00G is available; lower LBP"):
            refuse_beyond_memory(SETTINGS.changed(changes, nucleus), 1024 * M)


def test_a_change_counts_on_what_the_engine_has_and_may_always_need_less(monkeypatch):
    def change(lbp_bytes):
        refuse_growth_beyond_memory(SETTINGS, SETTINGS.changed({"LBP": lbp_bytes}), lambda _: None)

    machine(monkeypatch, 110 * M, 600 * M)
    change(250 * M)
    with pytest.raises(InputError, match="is available; lower LBP"):
        change(300 * M)
    machine(monkeypatch, 0, 50 * M)
    change(199 * M)
