"""An administrator types the commands of the guide, and gets what it promises."""

import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt

GUIDE = Path(__file__).parents[2] / "docs/guides/administrator.md"


def test_the_steps_run_as_written_and_end_in_documents(nucmon, examples, read_page):
    steps = GUIDE.read_text("utf-8").partition("## Going further")[0]  # the rest takes minutes
    printed = ""
    for block in (each for each in MarkdownIt().parse(steps) if each.type == "fence"):
        lines = block.content.replace("\\\n", "").splitlines()
        if block.info == "text":
            assert [line for line in lines if line not in printed] == []
            continue
        printed = ""
        for words in (shlex.split(line) for line in lines if line.startswith("nucmon ")):
            outcome = nucmon(*words[1:])
            assert outcome.status == 0, (words, outcome.err)
            printed += outcome.out

    old, new = (Path(name).read_text() for name in ("nucleus.jcl", "new.jcl"))
    assert new == old.replace("LBP=64M ", "LBP=128M").replace("NT=6", "NT=12")
    advice, change, plan = map(read_page, ("advice.html", "change.html", "plan.html"))
    assert change.diff == advice.diff and len(change.diff) == 4
    assert change.texts["h2"] == advice.texts["h2"]
    assert "The prediction is modelled, not measured" in change.text

    assert [line.split()[1] for line in plan.diff] == [
        "NH=9000,NISNHQ=1000",
        "NH=15000,NISNHQ=1000",
    ]
    assert "This history is generated" in plan.text
    assert "Unless it is raised, NH will be full on 2026-06-15" in plan.text
    assert re.search(r"Apr 2026.*Apr 2027.*Objective", plan.texts["svg"][-4], re.S)
    assert plan.commands["plan"] == shlex.split(
        "plan generated-history --dbid 12 --deck db12.jcl --years 1"
    )
    for name in ("check", "history"):
        assert nucmon(*plan.commands[name]).status == 0
