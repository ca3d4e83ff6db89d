"""Builds a machine profile and a database profile that reproduce a run.

The database is a ladder of files, each twice the size of the one before. How often each file is
used determines the miss curve of the pools.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nucmon.adabas.adarun import BLOCK_BYTES, G
from nucmon.adabas.decks.reader import parse_deck
from nucmon.adabas.decks.writer import write_deck
from nucmon.engine.model.machines import find_machine, with_values
from nucmon.engine.model.profile import VERSION, Profile
from nucmon.engine.startup import Inputs, parse_settings
from nucmon.formats.text import clean
from nucmon.recording.outputs import write_output

MACHINE_FILE, DATABASE_FILE = "machine.toml", "database.toml"

_Sections = dict[str, dict[str, Any]]  # the values of a profile, under their [headings]

_BASE = "zec12"
_READS_A_TRANSACTION = 15
_RECORDS_A_BLOCK = 20
_BLOCKS_A_USE = 2  # one of the index and one of data
_LOWER_LOOKS = 3  # those two, and the address converter
_TOP_RUNG = 7  # as a power of two times the run's memory
_ROUNDS = 60
_LEAST_USE = 1e-6
_MOST_USE = 2  # limits a file's uses to this multiple of the reads, as hits only slow the model


@dataclass(frozen=True, slots=True)
class Fit:
    """The fitted values. Amounts are per command of the run, which is `split` modelled commands."""

    title: str
    settings: Mapping[str, Any]  # ADARUN's, and `nuclei`
    sizes_bytes: Sequence[float]
    uses: Sequence[float]  # of each file of the ladder
    logged: float  # transactions that change something
    written: float  # blocks that they leave for a flush
    logical_reads: float
    split: int
    speed: float  # against a zEC12 processor
    read_us: float
    write_us: float
    users: int
    think_us: float

    def inputs(self) -> Inputs:
        """Return the two profiles as values, for a trial. They equal what `save` writes."""
        base = find_machine(_BASE)
        settings = parse_settings([(name, str(value)) for name, value in self._load().items()])
        machine = replace(
            base,
            deck=parse_deck(write_deck(self.settings).splitlines(), "the deck").values,
            settings={**base.settings, **settings},
            constants=with_values(base.constants, _dotted(self._constants())),
        )
        tables = with_values({}, _dotted(self._database()))
        return Inputs(machine=machine, database=Profile(DATABASE_FILE, self.title, (), tables))

    def save(self, folder: Path) -> Path:
        """Write both profiles. Return the path of the machine's, which names the database's."""
        heading = ["# Fitted by nucmon whatif. It stands for one run, not for a make of machine."]
        if self.split > 1:
            heading.append(f"# {self.split} of its commands stand for one of the run's.")
        heading += [f"version = {VERSION}", f"title = {_toml(clean(self.title))}"]
        machine = [
            f'based_on = "{_BASE}"',
            f"deck = '''\n{write_deck(self.settings)}'''",
            *_lines({"settings": {"database": DATABASE_FILE, **self._load()}, **self._constants()}),
        ]
        for name, lines in ((DATABASE_FILE, _lines(self._database())), (MACHINE_FILE, machine)):
            write_output(folder / name, "\n".join((*heading, *lines)) + "\n")
        return folder / MACHINE_FILE

    def _load(self) -> dict[str, Any]:
        transactions = sum(rate for rate, _ in self._transactions().values())
        return {
            "nuclei": self.settings["nuclei"],
            "workload.users": self.users,
            "workload.think": f"{min(self.think_us / transactions, 3.6e9):.0f}us",
        }

    def _constants(self) -> _Sections:
        speed = float(f"{self.speed:.4g}")
        read_us, write_us = round(self.read_us, 1), round(self.write_us, 1)
        return {
            "processor": {"speed": speed, "user_us": 0.0, "queue_scan_ns": 0.0},
            # read_us is the mean of all reads, so it already includes the time of the disk's arm.
            "io": {"read_us": read_us, "write_us": write_us, "arm_us": 1.0},
        }

    def _database(self) -> _Sections:
        asso_bytes, data_bytes, _ = BLOCK_BYTES[self.settings["DEVICE"]]
        levels = min(max(round(self.logical_reads / self.split) - _LOWER_LOOKS, 0), 100)
        sections: _Sections = {
            "layout": {"asso_volumes": 4, "data_volumes": 16, "upper_index_levels": levels}
        }
        files = {f"file{n}": size for n, size in enumerate(self.sizes_bytes)}
        for name, size_bytes in {"hot": data_bytes, **files}.items():
            blocks = size_bytes / (asso_bytes + data_bytes)
            sections[f"files.{name}"] = {
                "records": max(round(_RECORDS_A_BLOCK * blocks), 10**6),
                "data_gb": round(blocks * data_bytes / G, 9),
                "index_gb": round(blocks * asso_bytes / G, 9),
                "skew": 1.0,
            }
        for name, (rate, step) in self._transactions().items():
            shares = {"update": round(1000.0 * rate, 9)}
            sections[f"transactions.{name}"] = {"shares": shares, "steps": [step]}
        return sections

    def _transactions(self) -> dict[str, tuple[float, dict[str, Any]]]:
        """Return each transaction's rate and its only step.

        Reads of the hot file make up the commands that the other transactions leave over.
        """

        def step(do: str, file: str, count: int) -> dict[str, Any]:
            return {"do": do, "file": file, "places": [count, count]}

        each = max(math.ceil(self.written / self.logged), 1) if self.logged else 1
        changing = min(self.written / each, self.logged)
        # Updates take the place of reads in every file alike. Any more go to the smallest.
        replaced = min(changing * each / sum(self.uses), 1)
        updates = [use * replaced for use in self.uses]
        updates[0] += changing * each - sum(updates)
        left = self.split - commands_needed(self.uses, self.logged, self.written)
        found = {
            "change_hot": (self.logged - changing, step("update", "hot", 1)),
            "read_hot": (left / _READS_A_TRANSACTION, step("read", "hot", _READS_A_TRANSACTION)),
        }
        for n, use in enumerate(self.uses):
            read = step("read", f"file{n}", _READS_A_TRANSACTION)
            found[f"change_{n}"] = (updates[n] / each, step("update", f"file{n}", each))
            found[f"read_{n}"] = (use * (1 - replaced) / _READS_A_TRANSACTION, read)
        return {name: (rate, only) for name, (rate, only) in found.items() if rate >= _LEAST_USE}


def _dotted(sections: _Sections) -> dict[str, Any]:
    return {f"{name}.{key}": value for name, own in sections.items() for key, value in own.items()}


def _lines(sections: _Sections) -> Iterator[str]:
    for name, values in sections.items():
        yield f"\n[{name}]"
        yield from (f"{_toml(k) if '.' in k else k} = {_toml(v)}" for k, v in values.items())


def _toml(value: object) -> str:
    """Write a value. TOML differs from JSON here only in the = between a key and its value."""
    return json.dumps(value, ensure_ascii=False, separators=(", ", " = "))


def commands_needed(uses: Sequence[float], logged: float, written: float) -> float:
    """Count the modelled commands. An update takes two, and each transaction ends with an ET."""
    return sum(uses) * (1 + 1 / _READS_A_TRANSACTION) + 2 * max(logged, written) + logged


def ladder(
    reads: Callable[[float], float], memory_bytes: float, new_memory_bytes: float
) -> tuple[list[float], list[float]]:
    """Return sizes and uses of files that follow a miss curve, most closely at the two memories."""
    lowest = min(math.floor(math.log2(new_memory_bytes / memory_bytes)), 0) - 1
    sizes = [memory_bytes * 2.0**rung for rung in range(lowest, _TOP_RUNG + 1)]
    marks = [memory_bytes * 2.0**rung for rung in (1, 2)]
    marks += [memory_bytes, new_memory_bytes] * 4
    wanted = [reads(mark) for mark in marks]
    uses = [max(reads(size) - reads(2 * size), _LEAST_USE) for size in sizes]
    uses[-1] = max(reads(sizes[-1]), _LEAST_USE)
    most = _MOST_USE * max(reads(memory_bytes), reads(new_memory_bytes))
    for _ in range(_ROUNDS):  # each file moves towards the error where it causes the misses
        shares = [_missing(sizes, uses, mark) for mark in marks]
        got = [sum(use * share for use, share in zip(uses, row, strict=True)) for row in shares]
        for n in range(len(uses)):
            weights = [
                row[n] / (total + _LEAST_USE) for row, total in zip(shares, got, strict=True)
            ]
            errors = [min(w / (g + _LEAST_USE), 2) for w, g in zip(wanted, got, strict=True)]
            if sum(weights):
                mean = sum(w * e for w, e in zip(weights, errors, strict=True)) / sum(weights)
                uses[n] = max(min(uses[n] * mean, most), _LEAST_USE / 10)
    return sizes, [use / _BLOCKS_A_USE for use in uses]


def _missing(sizes: Sequence[float], uses: Sequence[float], memory_bytes: float) -> list[float]:
    """The share of each file that an LRU pool lacks, by the approximation of Che, Tung and Wang."""
    low, high = 1.0, 1e30
    for _ in range(24):
        age = math.sqrt(low * high)
        shares = [math.exp(-use * age / size) for size, use in zip(sizes, uses, strict=True)]
        kept_bytes = sum(size * (1 - share) for size, share in zip(sizes, shares, strict=True))
        low, high = (age, high) if kept_bytes < memory_bytes else (low, age)
    return shares
