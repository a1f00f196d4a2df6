"""What an attribute's value says of its span."""

import re

from annotation.text.markup import ON
from annotation.text.names import loose, meaning_of
from annotation.text.scheme import Attribute, Axis

_PLAIN = re.compile(
    "no|false|0|none|n/a|affirmed|affirmative|asserted|present|positive|pos|actual|factual|certain|definite"
    "|confirmed|current|recent|(the )?patient|self"
)


def is_plain(value: str) -> bool:
    """Whether the value leaves a span asserted, as "Present", "Patient" and "Not negated" do."""
    words = loose(value.replace("-", " "))
    first, _, rest = words.partition(" ")
    return bool(_PLAIN.fullmatch(words)) or (first in ("not", "non") and meaning_of(rest) is not None)


def axis_of(attribute: Attribute, value: str) -> Axis | None:
    """The meaning comes from the value ("Assertion: Negated"), or else the attribute ("Negation: true")."""
    if not attribute.values:
        return attribute.meaning
    if is_plain(value):
        return None
    by_name = meaning_of(attribute.name) if value.casefold() in (ON, "true", "1") else None
    return meaning_of(value) or attribute.meaning or by_name
