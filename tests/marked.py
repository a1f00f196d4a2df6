"""Spans written inline, as "Denies [fever](Symptom negated).", so that no test counts offsets."""

import re

from annotation.text.markup import ON, Markup, Span

_MARK = re.compile(r"\[([^\[\]]*)\](?:\(([^()]*)\))?")


def marked(source, **fields):
    """The plain text, and its markup."""
    text, spans, position = "", [], 0
    for match in _MARK.finditer(source):
        text += source[position : match.start()]
        label, *attributes = (match[2] or "Term").split()
        ranges = ((len(text), len(text) + len(match[1])),)
        spans.append(Span(f"T{len(spans) + 1}", label, ranges, dict.fromkeys(attributes, ON)))
        text += match[1]
        position = match.end()
    return text + source[position:], Markup(spans=tuple(spans), **fields)
