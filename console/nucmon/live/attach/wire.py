"""The format on a run's socket, which is one line of JSON for each request and each reply."""

import json
from collections.abc import Mapping
from typing import Any

from nucmon.metrics.schema import Sample

VERSION = 2
MAX_REQUEST_BYTES = 1 << 20


def encode(message: Mapping[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":"), default=dict).encode() + b"\n"


def sample_to_json(sample: Sample) -> dict[str, Any]:
    return {"t": sample.t, "tables": sample.tables}
