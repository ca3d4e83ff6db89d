"""Makes docs/images/console.svg from a real run of a structure-full incident and its cure.

Textual's own export leaves charts to the reader's font, which puts gaps between their blocks.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.segment import Segment

from nucmon.live.runs import open_run
from nucmon.ui.launch import replay_console

sys.path.append(str(Path(__file__).parents[1] / "tests/ui"))
from console_driver import operating, paused_at

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "console.svg"
RUN = (
    *("--name", "orders", "--duration", "64s", "--set", "workload=update-heavy"),
    *("--set", "workload.users=40", "--set", "workload.think=10ms"),
    *("--at", "19s CLUCACHESIZE=128K", "--at", "37s CLUCACHESIZE=64M"),
    *("--at", "56s CLUCACHESIZE=128K"),
)
COLUMNS, ROWS = 132, 43
WIDTH, HEIGHT = 8, 16  # of a cell
SHADES = {"░": 0.3, "▒": 0.6}
BLOCKS = "▁▂▃▄▅▆▇█"
LINES = {
    "─": "m0 8h8",
    "━": "m0 7.5h8m-8 1h8",
    "│": "m4 0v16",
    "┬": "m0 8h8m-4 0v5",
    "┤": "m4 0v16m0-8h-4",
    "└": "m4 0v8h4",
    "≡": "m0 2.5h8m-8 5.5h8m-8 5.5h8",
    "║": "m2 0v16m4 0v-16",
    "╬": "m2 0v16m4 0v-16m-6 4h8m-8 8h8",
    "┊": "m4 2v4m0 4v4",
    "╭": "m8 8q-4 0-4 4v4",
    "╮": "m0 8q4 0 4 4v4",
    "╰": "m4 0v4q0 4 4 4",
    "╯": "m4 0v4q0 4-4 4",
    "_": "m0 15.5h8",
}


def shapes(segment: Segment, x: int, y: int) -> Iterator[str]:
    style = segment.style
    assert style and style.color and style.bgcolor, "the console colours every cell"
    ink, paper = (colour.get_truecolor().hex for colour in (style.color, style.bgcolor))
    if style.reverse:
        ink, paper = paper, ink
    size = f'width="{segment.cell_length * WIDTH}" height="{HEIGHT}"'
    yield f'<rect x="{x}" y="{y}" {size} fill="{paper}"/>'
    cells = [(x + n * WIDTH, char) for n, char in enumerate(segment.text)]
    tall = [(at, 2 * (BLOCKS.index(char) + 1)) for at, char in cells if char in BLOCKS]
    if bars := "".join(f"M{at} {y + HEIGHT}v-{high}h{WIDTH}v{high}z" for at, high in tall):
        yield f'<path d="{bars}" fill="{ink}"/>'
    if lines := "".join(f"M{at} {y}{LINES[char]}" for at, char in cells if char in LINES):
        yield f'<path d="{lines}" stroke="{ink}" fill="none"/>'
    for shade, opacity in SHADES.items():
        if area := "".join(
            f"M{at} {y}h{WIDTH}v{HEIGHT}h-{WIDTH}z" for at, char in cells if char == shade
        ):
            yield f'<path d="{area}" fill="{ink}" opacity="{opacity}"/>'
    bold = ' font-weight="bold"' if style.bold else ""
    for word in re.finditer(f"[^ {BLOCKS}{''.join([*LINES, *SHADES])}]+", segment.text):
        place = f'x="{x + word.start() * WIDTH}" y="{y + 12}" textLength="{len(word[0]) * WIDTH}"'
        yield f'<text {place} fill="{ink}"{bold}>{escape(word[0])}</text>'


async def picture(recording: Path) -> str:
    with open_run(str(recording)) as run:
        async with operating(paused_at(replay_console(run), 62), (COLUMNS, ROWS)) as operator:
            canvases = operator.app.canvases
            strips = [strip for each in canvases for strip in each.render_lines(each.size.region)]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {COLUMNS * WIDTH} {ROWS * HEIGHT}" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="13.3">',
        "<style>rect,path:not([stroke]){shape-rendering:crispEdges}</style>",
    ]
    for row, strip in enumerate(strips):
        column = 0
        for segment in strip:
            parts += shapes(segment, column * WIDTH, row * HEIGHT)
            column += segment.cell_length
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_DATA_HOME=home, XDG_CONFIG_HOME=home)
        os.environ.update(TERM="xterm-256color", NO_COLOR="", NUCMON_ASCII="0")
        recording = Path(home, "orders.duckdb")
        nucmon = Path(sys.executable).with_name("nucmon")
        subprocess.run([nucmon, "run", "--record", recording, *RUN], check=True)
        PICTURE.parent.mkdir(exist_ok=True)
        PICTURE.write_text(asyncio.run(picture(recording)), encoding="utf-8")


if __name__ == "__main__":
    main()
