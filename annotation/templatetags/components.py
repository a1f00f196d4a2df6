"""The tags that any template can use: scripts, tables, report sections and the note viewer."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from annotation.documents.blocks import Section
from annotation.documents.html import Query, link_to, section_html
from annotation.text.display import Highlight, coloured
from annotation.text.markup import Markup, Range
from annotation.text.scheme import Scheme

register = template.Library()
register.simple_tag(link_to, name="with_query")

_IMPORT = re.compile(r'\bfrom "(\.[^"]+\.js)";$', re.MULTILINE)


@register.simple_tag
@cache
def module(name: str) -> SafeString:
    """A script with all that it imports announced at once, so that the browser fetches them together."""
    names = [name]
    for known in names:
        source = Path(str(finders.find(known))).read_text(encoding="utf-8")
        found = (posixpath.normpath(posixpath.join(known, "..", path)) for path in _IMPORT.findall(source))
        names += [other for other in dict.fromkeys(found) if other not in names]
    links = format_html_join(
        "", '<link rel="modulepreload" href="{}">', ((static(one),) for one in names[1:])
    )
    return format_html('<script type="module" src="{}"></script>{}', static(name), links)


@register.simple_block_tag
def table(content: SafeString, *columns: str, look: str = "") -> SafeString:
    """A table around its rows. A column whose name starts with # holds numbers."""
    cells = ((mark_safe(' class="number"' if name[0] == "#" else ""), name.lstrip("#")) for name in columns)
    head = format_html_join("", "<th{}>{}</th>", cells)
    html = '<table class="{}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>'
    return format_html(html, look, head, content)


@register.simple_tag
def blocks(section: Section, query: Query = None) -> str:
    return mark_safe(section_html(section, query))


@register.inclusion_tag("assignments/viewer.html")
def note_viewer(
    text: str,
    marks: Iterable[Highlight] = (),
    markup: Markup | None = None,
    scheme: Scheme | None = None,
    focus: Range | None = None,
    title: str = "The note",
) -> dict[str, Any]:
    """Draw `marks`, or `markup` in its `scheme`, or both. `focus` is shaded and scrolled to."""
    return {
        "data": {
            "text": text,
            "marks": [{"id": f"mark{number}", **mark.to_json()} for number, mark in enumerate(marks)],
            "markup": markup.to_json() if markup else {},
            "scheme": coloured(scheme) if scheme else {},
            "focus": focus if focus and tuple(focus) != (0, len(text)) else None,
            "title": title,
        }
    }
