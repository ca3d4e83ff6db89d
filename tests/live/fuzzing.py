"""Mutates good decks, scenarios, expressions and commands. Each must give a result or a refusal.

The tests try a few hundred. As a script it tries more: fuzzing.py [CASES [SEED]]
"""

import random
import re
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

from nucmon.adabas.decks.reader import read_deck
from nucmon.adabas.decks.review import review_deck
from nucmon.analysis.expression import parse_expression
from nucmon.diagnosis.names import all_names
from nucmon.errors import InputError
from nucmon.experiments.axes import parse_axes
from nucmon.experiments.trials.trial import Trial
from nucmon.live.commands import Assignment, Call, parse_command
from nucmon.live.scenario.opening import preview_scenario
from nucmon.live.scenario.reader import read_scenario
from nucmon.live.scenario.script import Script

TESTS = Path(__file__).parents[1]
ODD = [
    *("0", "-1", "1e999", "nan", "inf", "9" * 30, "9" * 5000, "0.0000000001", "1_0", "²", "٣"),
    *("1T", "9999999999G", "1:99", "999999d", "0s", "true", "1979-05-27", "0x10", "1__0"),
    *("", " ", "\n", "\r", "\t", "\0", "\x1b[2J", "\ufeff", "\u202e", "ß", "İ", "%s", "{0}", "\\"),
    *"=,.()[]{}\"'*/&#:~-",
    *("..", "[[", '"""', "[]", "{a=1}", "a." * 600 + "a", "(" * 300, "-" * 190, "not " * 190),
]


@cache
def preview():
    return Trial().preview()


@cache
def names():
    return all_names(preview().description)


def deck(path):
    review_deck(read_deck(path))
    Trial(deck=path).preview()


def scenario(path):
    read = read_scenario(path)
    if read.source == "engine":
        Script(read, preview_scenario(read))


def expression(text):
    resolve = names()
    values = {"number": 2.0, "text": "LOCAL", "condition": True}
    compiled = parse_expression(text, resolve)
    for measure in (compiled.evaluate, compiled.margin):
        measure(lambda name: 2.0 if name.over else values[resolve(name.name).kind])


def command(text):
    match parse_command(preview().description, text):
        case Assignment(values, nucleus):
            preview().check([(values, nucleus)])
        case Call(operation, argument) if operation in preview().description.operations:
            preview().check_operation(operation.name, argument)


def axis(text):
    parse_axes(preview().description.parameters, [text])


def _texts(pattern):
    return [path.read_text() for path in sorted(TESTS.parent.glob(pattern))]


GOOD = {
    deck: _texts("tests/settings/decks/*.jcl") + _texts("tests/settings/decks/*.adarun"),
    scenario: _texts("sample_runs/*.toml") + _texts("tests/ui/incident.toml"),
    expression: [
        "etr[15s..25s] > 1.5 * etr[..10s] and not (responses.9 / 2 == 0)",
        "settings.CLUSTER == 'LOCAL' or -settings.LBP <= 64M - system.holds",
        "max(p99.9[5s..] / 2) < 5ms and verdict != 'stall' or min(command.A1.file.'a b'.etr) > 0",
    ],
    command: [
        "LBP=64M, NT=8 NUCLEUS=2",
        "workload.think=700ms workload.hot_pct=12.5% workload=read-only nuclei=3",
        "autotune.LBP=8M..1G AUTOTUNE=ON LFIOP=1 CLUSTER=SYSPLEX",
        "STOPU=USER 17",
        "CANCEL NUCLEUS=1",
    ],
    axis: ["LBP=16M..1G:x4,2G", "NT=8..64:8", "workload.think=0..1s:250ms", "CLUSTER=NO,LOCAL"],
}


def mutated(text, others, chance):
    words = re.findall(r"\w+|\W", text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(words) + 1)
        numbers = [n for n, word in enumerate(words) if word[:1].isdigit()]
        if numbers and chance.random() < 0.4:
            at = chance.choice(numbers)
        borrowed = chance.choice(re.findall(r"\w+|\W", chance.choice(others)))
        words[at : at + chance.choice((0, 1, 1, 1, 5))] = [chance.choice((*ODD, *[borrowed] * 30))]
    return "".join(words)


def failures(parser, cases, seed, folder):
    """Yields each input that raised anything but a refusal with a message, with its traceback."""
    chance, path = random.Random(seed), Path(folder, "input")
    for _ in range(cases):
        text = mutated(chance.choice(GOOD[parser]), GOOD[parser], chance)
        if from_file := parser in (deck, scenario):
            path.write_bytes(text.encode(chance.choice(("utf-8",) * 6 + ("utf-16",))))
        try:
            parser(path if from_file else text)
        except InputError as refusal:
            if not str(refusal).strip():
                yield text, "an empty refusal"
        except Exception:
            yield text, traceback.format_exc(limit=-3)


if __name__ == "__main__":
    cases, seed = (*map(int, sys.argv[1:]), *(20_000, 0)[len(sys.argv) - 1 :])
    found = {}
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        for each in GOOD:
            start_s = time.process_time()
            found |= {
                trace[-120:]: (text, trace) for text, trace in failures(each, cases, seed, scratch)
            }
            print(f"{each.__name__}: {cases:,} cases in {time.process_time() - start_s:.0f} s")
    for text, trace in found.values():
        print(repr(text[:2000]), trace, sep="\n")
    sys.exit(bool(found))
