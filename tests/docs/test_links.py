"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    for block in tokens(page):
        for token in block.children or ():
            if target := token.attrGet("href") or token.attrGet("src"):
                yield urlsplit(target)


def anchors(page):
    """The anchors that GitHub makes of the page's headings."""
    return {
        re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-")
        for opening, text in pairwise(tokens(page))
        if opening.type == "heading_open"
    }


def test_every_relative_link_and_anchor_resolves():
    headings = {page.resolve(): anchors(page) for page in PAGES}
    relative = [(page, link) for page in PAGES for link in links(page) if not link.scheme]
    broken = []
    for page, link in relative:
        target = (page.parent / unquote(link.path) if link.path else page).resolve()
        if not target.exists() or link.fragment not in {"", *headings.get(target, ())}:
            broken.append(f"{page.relative_to(ROOT)}: {link.geturl()}")
    assert relative
    assert broken == []
