"""Renders HTML pages that need no other file, no network and no script.

A document keeps its Jinja template beside its own module. The template extends `page.html.jinja`,
and can use the macros in `parts.html.jinja` and the charts in `chart.py`.
"""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from nucmon.formats.text import clean


def render(template: Path, **values: object) -> Markup:
    """Fills in a template. Every value is escaped, and its control characters become blanks."""
    return Markup(_environment(template.parent).get_template(template.name).render(values))


@cache
def _environment(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        finalize=_cleaned,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _cleaned(value: object) -> object:
    return clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value
