"""The read-only note viewer, for any page."""

from collections.abc import Iterable
from typing import Any

from django import template

from annotation.text.display import Highlight, coloured
from annotation.text.markup import Markup, Range
from annotation.text.scheme import Scheme

register = template.Library()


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
