"""A decision drawn on its text: the term, its cues and their scopes."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from annotation.text.display import AGAINST, FOR, Mark
from annotation.text.markup import Range
from annotation.text.matching import Dropped
from annotation.text.scheme import Scheme
from models_app.engines.rules.reader import Mention
from models_app.engines.rules.settings import AXIS_WORDS

_AROUND = 70
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")


class Piece(NamedTuple):
    text: str
    # Any of "term", "cue" and "scope".
    roles: str


def excerpt(text: str, place: Range | None, mention: Mention | None = None) -> list[Piece]:
    """The words around a place, or the text's opening. Line breaks are drawn, since rules heed them."""
    first, last = place or (0, 0)
    start = text.rfind(" ", max(first - _AROUND - 20, 0), max(first - _AROUND, 0)) + 1 or max(
        first - _AROUND, 0
    )
    limit = last + (_AROUND if place else 2 * _AROUND)
    end = min(max(text.find(" ", limit, limit + 20), limit), len(text))
    stretches = [("term", (first, last))]
    for modifier in mention.modifiers if mention else ():
        stretches += [("cue", modifier.cue), ("scope", modifier.scope)]
    cuts = sorted({start, end, *(at for _, stretch in stretches for at in stretch if start < at < end)})
    pieces = [
        Piece(
            _LINE_BREAK.sub(" ↵ ", text[left:right]),
            " ".join(sorted({role for role, (low, high) in stretches if low <= left < high})),
        )
        for left, right in pairwise(cuts)
    ]
    return [*([Piece("… ", "")] if start else []), *pieces, *([Piece(" …", "")] if end < len(text) else [])]


def reasons(text: str, mention: Mention) -> str:
    """The verdict, with each cue and its rule."""
    cues = [
        f"cue “{' '.join(text[slice(*cue.cue)].split())}”, rule “{cue.rule}”" for cue in mention.modifiers
    ]
    return f"{mention.verdict()} ({'; '.join(cues)})" if cues else mention.verdict()


def list_name(scheme: Scheme, target: str, answer: str = "") -> str:
    part = scheme.label(target) or scheme.question(target)
    return f"{part.name if part else target}{': ' if answer else ''}{answer}"


def marks(text: str, mentions: Iterable[Mention], overruled: Iterable[Dropped], scheme: Scheme) -> list[Mark]:
    """For the note viewer."""
    found: list[Mark] = []
    for mention in mentions:
        hit, why = mention.hit, reasons(text, mention)
        name = list_name(scheme, hit.target, hit.answer)
        found.append(Mark(((hit.start, hit.end),), name, FOR, why, "" if mention.counts else "muted"))
        for axis, rule, cue, scope in mention.modifiers:
            found.append(Mark((cue,), f"Cue: {AXIS_WORDS[axis]}", AGAINST, f"Rule “{rule}”"))
            found.append(Mark((scope,), "", AGAINST, f"Scope of rule “{rule}”", "against", 0.0))
    for dropped in overruled:
        hit = dropped.hit
        name = list_name(scheme, hit.target, hit.answer)
        found.append(Mark(((hit.start, hit.end),), name, FOR, dropped.verdict(), "muted"))
    return list(dict.fromkeys(found))
