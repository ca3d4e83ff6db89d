"""The interactive knee of a governed machine, past which CFINT takes the processors."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values

_GUIDELINE_PCT = 70  # of the knee: IBM's, for the AS/400
_AIM_PCT = 65
_CHARGED_PCT = 2
_DEMAND = "workload.interactive_pct"


def judge(load: Load) -> Iterator[Advice]:
    if load.figure("knee_used_pct") <= _GUIDELINE_PCT:
        return
    values = _less_demand(load)
    evidence = (
        f"Interactive work takes {load.figure('interactive_pct'):.1f}% of the processors, against "
        f"a knee at {load.figure('knee_pct'):.1f}%. CFINT takes {load.figure('cfint_pct'):.1f}%, "
        f"and batch work is left {load.figure('batch_pct'):.1f}%."
    )
    advice = (
        f"IBM's guideline is to stay under {_GUIDELINE_PCT}% of the knee, so move work to batch, "
        "or buy a higher machine.interactive_cpw."
    )
    name = next(iter(values), _DEMAND)
    if load.figure("knee_used_pct") >= 100 and load.figure("cfint_pct") >= _CHARGED_PCT:
        cause = "Past the knee, CFINT is charged for interactive work until nothing else is left."
        cost_s = load.case.command_time_s * min(load.figure("cfint_pct") / 100, 1)
        title = "Interactive work is past the knee"
        yield Advice("knee", "warning", name, title, evidence, f"{cause} {advice}", values, cost_s)
    else:
        title = "Interactive work is near the knee"
        yield Advice("knee", "info", name, title, evidence, advice, values, imminent=True)


def _less_demand(load: Load) -> Values:
    kept = _AIM_PCT / load.figure("knee_used_pct")
    if load.case.settings.get("workload.rate"):
        return {"workload.rate": round(load.figure("offered_per_s") * kept, 1)}
    if demand_pct := load.setting(_DEMAND):
        return {_DEMAND: float(int(min(demand_pct, load.figure("interactive_pct")) * kept))}
    users = int(load.setting("workload.users") * kept)
    return {"workload.users": users} if users else {}
