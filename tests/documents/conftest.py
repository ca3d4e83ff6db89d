"""Reads a document as its reader sees it, and carries out the commands that it gives."""

import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = Path(path).read_text("utf-8")
        self.tags, self._words, self._open = [], [], []
        self.texts = {"h2": [], "pre": [], "td": [], "svg": [], "figcaption": []}
        self.feed(self.source)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag in self.texts:
            self._open.append(tag)
            self.texts[tag].append("")

    def handle_endtag(self, tag):
        if self._open[-1:] == [tag]:
            self._open.pop()

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)
        if self._open:
            self.texts[self._open[-1]][-1] += data

    @property
    def diff(self):
        return [cell for cell in self.texts["td"] if cell[:1] in "+-" and "=" in cell]

    @property
    def commands(self):
        """Each command's arguments, under the name of the subcommand."""
        typed = [shlex.split(text.replace("\\\n", "")) for text in self.texts["pre"]]
        return {words[1]: words[1:] for words in typed if words[0] == "nucmon"}


@pytest.fixture
def examples(nucmon, tmp_path):
    """Puts the files of docs/examples into the folder where commands run."""
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)


@pytest.fixture
def read_page():
    return Page


@pytest.fixture
def document(nucmon):
    """Runs a command with --html, and returns its page."""

    def write(*arguments):
        outcome = nucmon(*arguments, "--html", "page.html")
        assert outcome.status == 0, outcome.err
        return Page("page.html")

    return write
