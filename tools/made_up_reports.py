"""Makes up reports of Adabas databases, for the sample history, the tests and the benchmark."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

_THREAD_FALL = 0.45  # each thread runs this share of the commands of the one before it


@dataclass(frozen=True, slots=True)
class Session:
    """What a mainframe nucleus prints when it ends."""

    started: datetime
    hours: int = 8
    etr: float = 1000.0
    buffer_efficiency: float = 60.0
    threads: int = 12
    pools: Mapping[str, tuple[int, float]] = field(default_factory=dict)  # size, and peak in %

    def listing(self) -> str:
        commands = round(self.etr * self.hours * 3600)
        logical = commands * 5
        reads, writes = round(logical / self.buffer_efficiency), commands // 100
        cpu_s = commands // 12_000
        ended = self.started + timedelta(hours=self.hours)
        threads = thread_commands(commands, self.threads)
        lines = [
            "The   A d a b a s  nucleus session",
            f"Started  {self.started:%Y-%m-%d %H:%M}  and  ended  {ended:%Y-%m-%d %H:%M}",
            f"Duration      {self.hours:05}:00:00   hours",
            f"Cpu-time      {cpu_s // 3600:05}:{cpu_s // 60 % 60:02}:{cpu_s % 60:02}   hours",
            "                READS      WRITES",
            f"ASSO   {reads // 3:14} {writes:11}",
            f"DATA   {reads - reads // 3:14} {writes:11}",
            f"WORK   {12:14} {4 * writes:11}",
            f"PLOG   {0:14} {4 * writes:11}",
            f"Total  {reads + 12:14} {10 * writes:11}",
            f"Log. reads     {logical:,}",
            f"A d a b a s  executed  {commands:,} calls",
            f"in  {self.threads} threads",
            "Thread                      Number",
            *(f"{thread:4} {count:29,}" for thread, count in enumerate(threads, 1)),
            f"Total {commands:28,}",
            *(
                f"Pool {name}={size} {math.ceil(size * pct / 100):,} ({pct:3.0f}%)"
                for name, (size, pct) in self.pools.items()
            ),
        ]
        return "\n".join(lines) + "\n"


def thread_commands(commands: int, threads: int) -> list[int]:
    """A command takes the first free thread, so each thread runs fewer than the one before."""
    shares = [_THREAD_FALL**n for n in range(threads)]
    counts = [int(commands * share / sum(shares)) for share in shares]
    return [commands - sum(counts[1:]), *counts[1:]]
