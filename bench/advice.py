"""The closed loop: for each problem the top finding must name the cause, and applying it cure it.

It takes about three minutes, and wants an idle machine. Name problems to run only those.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests/advice"))

from closed_loop import HOST, MODELLED, SAMPLES, close_loop

from nucmon.formats.text import format_number


def main() -> int:
    problems = SAMPLES | HOST | MODELLED
    failed = 0
    for name in sys.argv[1:] or problems:
        loop = close_loop(problems[name])
        failed += not loop.closed
        top = f"{loop.top.title}: {dict(loop.top.set)}" if loop.top else "no finding"
        change = f"{format_number(loop.before)} to {format_number(loop.after)}"
        left = ", ".join(each.title for each in loop.left if each.level != "info") or "none"
        print(f"{'ok' if loop.closed else 'FAILED':6} {name}\n       {top}")
        print(f"       {loop.problem.symptom} from {change}. Warnings after: {left}", flush=True)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
