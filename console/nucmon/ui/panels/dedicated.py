"""The panels of a dedicated server: favoured work against other work, and what that means."""

from nucmon.formats.text import format_percent
from nucmon.metrics.dedicated import FREE_RATIO, NEAR_RATING_PCT, NEAR_RATIO, Standing, standing
from nucmon.metrics.figures import Figures
from nucmon.ui.panels.facts import Facts, figure
from nucmon.ui.panels.plot import Lane, Plot


def dedicated_facts() -> Facts:
    return Facts(
        "Dedicated server",
        figure("favoured_pct", gauge=True),
        figure("other_pct", ink=lambda _: "log", gauge=True),
        figure("cfint_pct", ink=lambda _: "flush", gauge=True),
        figure("favoured_ratio", label="Ratio", show=_to_one, ink=_ratio_ink),
        figure("other_rating_used_pct", ink=_rating_ink, gauge=True),
    )


def dedicated_plot() -> Plot:
    return Plot(
        "Over time",
        Lane("favoured_pct", "accent"),
        Lane("other_pct", "log"),
        Lane("cfint_pct", "flush"),
        Lane("favoured_ratio", "hold", "Ratio"),
    )


def dedicated_finding(figures: Figures) -> tuple[str, str]:
    """Returns a sentence on how other work stands, and its ink."""
    if (ratio := figures["favoured_ratio"]) is None:
        return "No other work is running.", "good"
    used = f"{figures['other_rating_used_pct']:.0f}% of its rating"
    where = f"Favoured work is {_to_one(ratio)} against other work, which uses {used}"
    taken = f"CFINT takes {format_percent(figures['cfint_pct'])} of the machine"
    match standing(figures):
        case Standing.AT_RATING:
            return f"{where}. That is its cap, so {taken}.", "error"
        case Standing.UNDER_RATIO:
            return f"{where}. That is under {FREE_RATIO}:1, so {taken}.", "error"
        case Standing.NEAR:
            return (
                f"{where}. Little is left: CFINT grows under {FREE_RATIO}:1 or past 100%.",
                "warning",
            )
        case _:
            return f"{where}. It runs free of CFINT down to {FREE_RATIO}:1.", "good"


def _to_one(ratio: float) -> str:
    return f"{ratio:.1f}:1" if ratio < 100 else f"{ratio:.0f}:1"


def _ratio_ink(ratio: float) -> str:
    return "error" if ratio < FREE_RATIO else "warning" if ratio < NEAR_RATIO else ""


def _rating_ink(used_pct: float) -> str:
    return "error" if used_pct >= 100 else "warning" if used_pct > NEAR_RATING_PCT else ""
