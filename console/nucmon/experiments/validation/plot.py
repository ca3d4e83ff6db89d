"""A scatter plot in plain text, of modelled against measured."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from nucmon.formats.text import format_compact

_COLUMNS, _ROWS = 64, 16
_MARGIN = 1.15


def scatter(points: Sequence[tuple[float, float]]) -> Iterator[str]:
    """Plot on logarithmic axes, so that equal errors lie equally far from the diagonal.

    A digit shows how many points share a position.
    """
    values = [value for point in points for value in point]
    low, high = min(values) / _MARGIN, max(values) * _MARGIN

    def share(value: float) -> float:
        return math.log(value / low) / math.log(high / low)

    def label(at: float) -> str:
        return format_compact(low * (high / low) ** at)

    marks = {(column * _ROWS // _COLUMNS, column): "." for column in range(_COLUMNS)}
    counts = Counter((int(share(y) * _ROWS), int(share(x) * _COLUMNS)) for x, y in points)
    marks |= {place: "o" if count == 1 else str(min(count, 9)) for place, count in counts.items()}
    for row in reversed(range(_ROWS)):
        tick = label((row + 0.5) / _ROWS) if row % 5 == 0 else ""
        cells = "".join(marks.get((row, column), " ") for column in range(_COLUMNS))
        yield f"{tick:>7} |{cells}".rstrip()
    yield f"{'':>7} +{'-' * _COLUMNS}"
    step = _COLUMNS // 4
    yield " " * 7 + "".join(f"{label(n / 4):<{step}}" for n in range(5)).rstrip()
