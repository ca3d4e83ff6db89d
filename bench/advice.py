"""How often the diagnosis is right, how soon, how often it raises a false alarm, and whether its
advice cures. It takes about ten minutes and wants an idle machine."""

import argparse
from statistics import median

from closed_loop import Outcome, play
from incidents import HEALTHY, ON_THE_HOST, ON_THE_MODELS, Incident

from nucmon.formats.text import format_number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only those with one of these in their name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    played = []
    for name, incident in (ON_THE_HOST | ON_THE_MODELS | HEALTHY).items():
        if not options.words or any(word in name for word in options.words):
            played.append((incident, outcome := play(incident, options.seed)))
            print(_line(name, incident, outcome), flush=True)
    sick = [(incident, outcome) for incident, outcome in played if incident.causes]
    healthy = [outcome for incident, outcome in played if not incident.causes]
    print(f"\nFirst finding right: {sum(o.right for _, o in sick)} of {len(sick)}")
    print(f"Cured by the advice: {sum(o.cured for _, o in sick)} of {len(sick)}")
    print(f"False alarms: {sum(bool(o.alarms) for o in healthy)} in {len(healthy)} healthy runs")
    if delays := [o.after_s for i, o in sick if o.after_s is not None and not i.modelled]:
        print(
            f"Named on the host after {median(delays):.1f} s (median), {max(delays):.1f} s at most"
        )


def _line(name: str, incident: Incident, outcome: Outcome) -> str:
    if not incident.causes:
        return f"{'ALARM' if outcome.alarms else 'ok':8}{name} {' '.join(outcome.alarms)}"
    mark = "WRONG" if not outcome.right else "ok" if outcome.cured else "UNCURED"
    first = outcome.first.advice.problem if outcome.first else "nothing"
    symptoms = ", ".join(
        f"{symptom} {format_number(before)} to {format_number(after)}"
        for symptom, (before, after) in outcome.symptoms.items()
    )
    return (
        f"{mark:8}{name}: {first} after {format_number(outcome.after_s)} s; "
        f"{'; '.join([*outcome.applied, symptoms, *outcome.objections])}"
    )


if __name__ == "__main__":
    main()
