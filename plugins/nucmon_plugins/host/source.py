"""The host as a source."""

import platform
from collections.abc import Sequence

from nucmon.errors import InputError
from nucmon.metrics.schema import Row, Sample
from nucmon.source import Description, Request
from nucmon.source.watching import Watcher
from nucmon_plugins.host.look import LOOK
from nucmon_plugins.host.machine import MachineReader
from nucmon_plugins.host.operations import OPERATIONS, Operations, parse
from nucmon_plugins.host.processes import Processes
from nucmon_plugins.host.tables import TABLES

_STILL_HELD = "HST001"


class Host(Watcher):
    def __init__(self, request: Request) -> None:
        if request.argument:
            raise InputError(
                "the source host takes nothing after its name, because it watches this machine"
            )
        title = f"{platform.node()}, {platform.system()}"
        self.description = Description("host", title, False, TABLES, (), OPERATIONS, LOOK)
        super().__init__(request)
        self._machine = MachineReader()
        self._processes = Processes()
        self._operations = Operations(self._processes)

    def sample(self) -> Sample:
        t, processors, disks = self.now(), self._machine.processors(), self._machine.disks()
        system = self._machine.system(processors, disks)
        processes, threads = self._processes.read()
        counts = {"processes": len(processes), "threads": sum(r["threads"] for r in processes)}
        cfint = [_cfint(row) for row in processors if row["cfint_us"] is not None]
        tables = {"processors": processors, "disks": disks, "threads": threads}
        return Sample(
            t, {"system": [{**system, **counts}], "processes": cfint + processes, **tables}
        )

    def check_operation(self, name: str, argument: str) -> None:
        parse(name, argument)

    def operate(self, name: str, argument: str) -> Sequence[str]:
        return [self._operations.carry_out(name, argument)]

    def close(self) -> None:
        for title in self._operations.still_held():
            self.say(_STILL_HELD, "warning", f"{title} is still held. kill -CONT releases it")


def _cfint(processor: Row) -> Row:
    name = f"CFINT{processor['processor']:02}"
    return {"task": name, "name": name, "cpu_us": processor["cfint_us"]}
