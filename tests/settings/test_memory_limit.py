"""Sizes beyond the machine's memory, or its control group's, are refused."""

import psutil
import pytest

from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.memory import memory_limit_bytes, refuse_beyond_memory
from nucmon.errors import InputError

M = 1 << 20


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/jobs/mine\n",
            "sys/fs/cgroup/jobs/mine/memory.max": "max\n",
            "sys/fs/cgroup/jobs/memory.max": f"{300 * M}\n",
        },
        {
            "proc/self/cgroup": "5:cpu:/other\n4:memory:/seen/only/outside\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{300 * M}\n",
        },
    ],
    ids=["version 2", "version 1 in a container"],
)
def test_a_control_group_above_the_process_sets_the_limit(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_limit_bytes(tmp_path) == 300 * M


def test_without_control_groups_the_machine_sets_it(tmp_path):
    assert memory_limit_bytes(tmp_path) == psutil.virtual_memory().total


def test_the_pools_of_all_nuclei_count_together():
    settings = Settings.starting_with({"CLUSTER": "LOCAL", "CLUCACHESIZE": M, "LBP": 200 * M})
    refuse_beyond_memory(settings, 1024 * M)
    for changes, nucleus in [({"nuclei": 8}, None), ({"LBP": 900 * M}, 2)]:
        with pytest.raises(InputError, match=r"allows 1\.00G; lower LBP"):
            refuse_beyond_memory(settings.changed(changes, nucleus), 1024 * M)
