"""The Rust engine. Structured values cross as JSON text; every call releases the GIL.

Calls raise nucmon.errors.InputError, RunError or ResponseError.
"""

from typing import Literal, final

Field = int | float | str | bytes

@final
class Engine:
    def __new__(cls, path: str, config: str, *, create: bool, seed: int) -> Engine:
        """Open the database in a folder, recover it if need be, and start the nuclei.

        `config` is the `Config` of engine/src/config.rs.
        """
    @staticmethod
    def modelled(config: str, model: str, *, seed: int) -> Engine:
        """Start the nuclei on a modelled machine, with block shapes. Its clock waits for `advance`.

        `model` is the `Model` of engine/src/api/modelled.rs. The engine applies its scale and
        undoes it, so everything that goes in or comes out is at full size.
        A modelled engine refuses `facts`, `define_file` and `user`.
        """
    def advance(self, until_s: float) -> None:
        """Modelled only. Compute until `now()` is `until_s`, or until it has finished."""
    def set_up(self, setup: str) -> None:
        """Modelled only. Change the machine's `Setup` while it runs."""
    def fail_coupling_facility(self) -> None:
        """Modelled only. What follows is reported as events."""
    def configure(self, config: str) -> None: ...
    def facts(self) -> str:
        """{"device": 3390, "warehouses": 16 or null, "direct_io": true}"""
    def now(self) -> float: ...
    def first_sample(self) -> str:
        """The sample at t = 0, before the first command."""
    def sample(self) -> str:
        """{"t": seconds, "tables": {name: [row, ...]}}, as nucmon.metrics.tables declares."""
    def peek(self) -> str:
        """A sample that does not reset the delta columns, so the next `sample` still has them."""
    def events(self) -> str:
        """[{"t", "id", "level", "text", "nucleus"}, ...] since the last call."""
    def inspect(self, table: Literal["threads", "users", "holds", "jobs"], most: int) -> str:
        """More rows than a sample holds. `threads` gives every thread, with its totals."""
    def flush(self) -> None: ...
    def switch_plog(self) -> None: ...
    def synchronise(self) -> None:
        """SYNCC. Like `flush`, it returns at once and reports its end as an event."""
    def stop_user(self, user: int) -> None: ...
    def hang(self) -> str:
        """Make the next built-in user stop that holds a record of the file that this returns."""
    def set_priority(self, job: int, priority: int) -> None:
        """Of a job of the `mixed` workload, from 0 to 99."""
    def hold_job(self, job: int, held: bool) -> None:
        """A held job ends its transaction, and begins no other until it is released."""
    def start_nucleus(self, nucleus: int) -> None: ...
    def end(self, how: Literal["adaend", "halt", "cancel"], nucleus: int | None = None) -> None:
        """Begin to end one nucleus, or all. The engine ends with its last nucleus."""
    def finished(self) -> bool:
        """Whether it has ended or done `command_limit` commands. Raises RunError if it failed."""
    def close(self) -> None:
        """HALT unless it has ended, wait for that, and free the folder. Raises if it failed."""
    def define_file(self, definition: str) -> None:
        """{"name", "fields": [{"name", "kind": "int"|"float"|"str"|"bytes", "index"}]}

        `index` is "none", "descriptor" or "unique".
        """
    def files(self) -> str:
        """The definitions. Files and fields are numbered by position, from 0."""
    def user(
        self,
        kind: Literal["access", "update", "exclusive"],
        exclusive_files: list[int],
        name: str = "",
        program: str = "",
    ) -> User:
        """OP. Samples show the user under `name` and `program`."""

@final
class User:
    @property
    def number(self) -> int: ...
    def read(self, file: int, isn: int, hold: bool) -> list[Field]:
        """L1 or L4"""
    def browse(
        self,
        file: int,
        field: int,
        start: Field | None,
        after_isn: int,
        end: Field | None,
        hold: bool,
        most: int,
    ) -> list[tuple[int, list[Field]]]:
        """L3: up to `most` records past (`start`, `after_isn`) and up to `end`. L6 gives one."""
    def values(
        self, file: int, field: int, start: Field | None, skip_start: bool, end: Field | None
    ) -> tuple[Field, int] | None:
        """L9: the first value from `start` on, or after it, and how many records have it."""
    def find(self, file: int, field: int, value: Field) -> list[int]:
        """S1"""
    def insert(self, file: int, values: list[Field]) -> int:
        """N1"""
    def update(self, file: int, isn: int, values: list[tuple[int, Field]], hold: bool) -> None:
        """A1. Without `hold`, a record that the user does not hold gets response 144."""
    def delete(self, file: int, isn: int) -> None:
        """E1, which takes the hold itself."""
    def release(self, file: int, isn: int) -> None:
        """RI. A record that the transaction changed stays held."""
    def commit(self) -> None: ...
    def backout(self) -> None: ...
    def close(self) -> None:
        """Back out what is open, then CL."""

def check_profile(kind: Literal["machine", "database"], profile: str) -> None:
    """Refuse `Constants` or a `Profile` in a message that starts with the dotted key and ": "."""

def describe(path: str) -> str | None:
    """{"device", "warehouses"} of the database in a folder; None if it is empty or absent."""

def disk_space(path: str) -> tuple[int, int] | None:
    """The free bytes on the disk of a path, and the floor that nucmon leaves free there."""

def lack_of_room(path: str) -> str | None:
    """Why no more may be written there, if the disk is down to that floor."""

def verify(path: str) -> str:
    """{"blocks", "records", "index_entries", "recovery_pending": bool, "problems": [text, ...]}

    It changes nothing: a pending autorestart is done in memory.
    """
