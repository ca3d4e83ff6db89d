"""The last step for every piece of advice: values that Adabas accepts together."""

from dataclasses import replace

from nucmon.adabas.nucleus.rules import LBP_BYTES_A_THREAD
from nucmon.adabas.refusals import LWP_BYTES_A_THREAD
from nucmon.diagnosis.remedy import typed
from nucmon.diagnosis.rule import Advice
from nucmon_plugins.adabas_advice.load import Load
from nucmon_plugins.adabas_advice.sizing import Values, larger_pool, raised

_STRUCTURES = {"CLUCACHESIZE": "CLUCACHENAME", "CLULOCKSIZE": "CLULOCKNAME"}


def fitted(load: Load, advice: Advice) -> Advice:
    if not advice.set:
        return advice
    values = dict(advice.set)
    values |= _companions(load.supposing(values), values)
    return _for_a_sysplex(load, replace(advice, set=values))


def _companions(then: Load, values: Values) -> Values:
    """What must be raised beside the new values, so that they pass `nucmon check`."""
    needs: dict[str, float] = {}
    if "NT" in values:
        needs["LWP"] = then.setting("NT") * LWP_BYTES_A_THREAD
    if values.keys() & {"NH", "NISNHQ"}:
        needs["NH"] = 4 * then.setting("NISNHQ")
    if "TT" in values:
        needs["TNAE"] = then.setting("TT") + 1
    pool_bytes = 0
    if values.keys() & {"NT", "LBP"}:
        pool_bytes = then.setting("NT") * LBP_BYTES_A_THREAD
    if values.keys() & {"LFIOP", "LBP"} and then.setting("LFIOP") >= then.setting("LBP"):
        pool_bytes = max(pool_bytes, 2 * then.setting("LFIOP"))
    return raised(then, needs) | larger_pool(then, pool_bytes)


def _for_a_sysplex(load: Load, advice: Advice) -> Advice:
    """A real sysplex ignores the sizes in ADARUN. Only nucmon's own nuclei go by them."""
    names = [name for name in _STRUCTURES if name in advice.set]
    if not names or not load.has("CLUSTER", "SYSPLEX"):
        return advice
    cause = advice.cause
    for name in names:
        structure = load.case.settings.get(_STRUCTURES[name]) or f"that {_STRUCTURES[name]} names"
        cause += (
            f" In a real sysplex {name} does nothing: give the structure {structure} a size of "
            f"{typed(load.case, name, advice.set[name])} in the CFRM policy."
        )
    own = "nuclei" in load.case.settings and load.timed
    values = {name: value for name, value in advice.set.items() if own or name not in names}
    return replace(advice, cause=cause, set=values)
