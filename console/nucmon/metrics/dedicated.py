"""The limits of a dedicated server, on which the screens and the diagnosis must agree."""

from enum import Enum, auto

from nucmon.metrics.figures import Figures

FREE_RATIO = 3
"""IBM: CFINT stays nominal while favoured work uses over this many times as much as other work."""

NEAR_RATIO, NEAR_RATING_PCT = 4, 75
"""Other work has then used three quarters of what is free."""

_CHARGED_PCT = 2
_NOTICEABLE_PCT = 0.5
_AT_RATING_PCT = 95


class Standing(Enum):
    """Where other work stands against its two limits."""

    WITHIN = auto()
    NEAR = auto()
    UNDER_RATIO = auto()
    AT_RATING = auto()


def standing(figures: Figures) -> Standing | None:
    """Returns None for a machine that is no dedicated server."""
    used_pct, ratio = figures.get("other_rating_used_pct"), figures.get("favoured_ratio")
    if used_pct is None:
        return None
    if ratio is None or (figures["other_pct"] or 0) < _NOTICEABLE_PCT:
        return Standing.WITHIN
    if (figures["cfint_pct"] or 0) >= _CHARGED_PCT:
        if used_pct >= _AT_RATING_PCT:
            return Standing.AT_RATING
        if ratio < FREE_RATIO:
            return Standing.UNDER_RATIO
    return Standing.NEAR if ratio < NEAR_RATIO or used_pct > NEAR_RATING_PCT else Standing.WITHIN
