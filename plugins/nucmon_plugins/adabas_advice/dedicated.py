"""A dedicated server, on which CFINT takes the processors when other work passes its limits."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.metrics.dedicated import FREE_RATIO, Standing, standing
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values

_AIM = 0.6  # of what is free, which gives a ratio of 5 to 1
_BATCH = "workload.batch_pct"
_TITLES = {
    Standing.NEAR: "Other work is near its limit",
    Standing.UNDER_RATIO: f"Favoured work is under {FREE_RATIO} times other work",
    Standing.AT_RATING: "Other work has reached its rating",
}


def judge(load: Load) -> Iterator[Advice]:
    stands = standing(load.case.figures)
    if stands is None or stands is Standing.WITHIN:
        return
    rating_pct = load.count("other_rating_ppm") / 1e4
    near = stands is Standing.NEAR
    yield Advice(
        "other-work",
        "info" if near else "warning",
        _BATCH,
        _TITLES[stands],
        f"Favoured work takes {load.figure('favoured_pct'):.1f}% of the processors and other work "
        f"{load.figure('other_pct'):.1f}%, a ratio of {load.figure('favoured_ratio'):.1f} to 1. "
        f"Other work is rated at {rating_pct:.1f}%. CFINT takes {load.figure('cfint_pct'):.1f}%.",
        f"A dedicated server charges CFINT for other work once the ratio is under {FREE_RATIO} to "
        "1, and at its rating other work fills the machine. Run less of it at once, run it while "
        "favoured work is busy, or move it to another machine.",
        _less_batch(load, rating_pct),
        None if near else load.case.command_time_s * load.figure("cfint_pct") / 100,
        imminent=near,
    )


def _less_batch(load: Load, rating_pct: float) -> Values:
    """Nothing if interactive work alone takes all that is free."""
    free_pct = min(load.figure("favoured_pct") / FREE_RATIO, rating_pct)
    batch_pct = round(_AIM * free_pct - load.figure("interactive_pct"), 1)
    return {_BATCH: batch_pct} if 0 < batch_pct < load.figure("batch_pct") else {}
