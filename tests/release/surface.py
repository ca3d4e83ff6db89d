"""Describes what a module offers, in the form of released-0.1.json."""

import inspect

DOCUMENTED = [
    "nucmon",
    "nucmon.errors",
    "nucmon.source",
    "nucmon.watching",
    "nucmon.look",
    "nucmon.exporting",
    "nucmon.metrics.declaring",
    "nucmon.metrics.schema",
    "nucmon.settings.parameter",
    "nucmon.advice.rule",
    "nucmon.importing.importer",
]


def arguments(function):
    """Each argument's name, with * before a keyword-only one and = after an optional one."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        "*" * (each.kind is each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def surface(module, own_only=False):
    """The arguments of every public name, and of the public members of every class."""
    found = {}
    for name in getattr(module, "__all__", None) or dir(module):
        value = getattr(module, name)
        home = getattr(value, "__module__", module.__name__)
        foreign = inspect.ismodule(value) or not home.startswith(module.__name__)
        if name.startswith("_") or (own_only and foreign):
            continue
        found[name] = arguments(value)
        for member in vars(value) if inspect.isclass(value) else ():
            if not member.startswith("_"):
                found[f"{name}.{member}"] = arguments(getattr(value, member, None))
    return found
