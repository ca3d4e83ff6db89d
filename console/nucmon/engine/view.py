"""What an operator command sees of the engine."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nucmon._engine import Engine
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.engine.model.full_size import full_size, full_size_rows
from nucmon.metrics.schema import Row, Sample


@dataclass(frozen=True)
class EngineView:
    """A snapshot of the engine. Unlike a sample, it resets no per-interval amounts."""

    engine: Engine
    settings: Settings
    scale: float = 1.0  # a model's scale; the view shows amounts at full size

    @cached_property
    def sample(self) -> Sample:
        return full_size(Sample(**json.loads(self.engine.peek())), self.scale)

    def rows(self, table: str) -> Sequence[Row]:
        return self.sample.tables.get(table, ())

    def inspect(
        self, table: Literal["threads", "users", "holds", "jobs"], most: int
    ) -> Sequence[Row]:
        return full_size_rows(table, json.loads(self.engine.inspect(table, most)), self.scale)

    def file_names(self) -> list[str]:
        return [file["name"] for file in json.loads(self.engine.files())]


View = EngineView  # the released name
