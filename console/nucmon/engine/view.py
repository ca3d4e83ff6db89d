"""What an operator command sees of the engine."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nucmon._engine import Engine
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.metrics.schema import Row, Sample


@dataclass(frozen=True)
class EngineView:
    """A snapshot of the engine. Unlike a sample, it resets no per-interval amounts."""

    engine: Engine
    settings: Settings

    @cached_property
    def sample(self) -> Sample:
        return Sample(**json.loads(self.engine.peek()))

    def rows(self, table: str) -> Sequence[Row]:
        return self.sample.tables.get(table, ())

    def inspect(
        self, table: Literal["threads", "users", "holds", "jobs"], most: int
    ) -> Sequence[Row]:
        rows: list[Row] = json.loads(self.engine.inspect(table, most))
        return rows

    def file_names(self) -> list[str]:
        return [file["name"] for file in json.loads(self.engine.files())]


View = EngineView  # the released name
