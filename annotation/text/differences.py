"""What changed between two versions of a guideline, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from annotation.text.guideline import Guideline, glossary_text
from annotation.text.scheme import Scheme

_WORDS = re.compile(r"\s+|\w+|.")
# Comparing words takes quadratic time, so a longer passage is shown as removed and added whole.
_MOST_WORDS = 4_000


class Piece(NamedTuple):
    kind: Literal["same", "added", "removed"]
    text: str


class Change(NamedTuple):
    heading: str
    # One list for each stretch that changed, with a line of context on either side.
    passages: list[list[Piece]]


def guideline_changes(old: Guideline, new: Guideline, scheme: Scheme) -> list[Change]:
    sections = [
        ("Main text", old.body, new.body),
        *(
            (part.name, old.passages.get(part.id, ""), new.passages.get(part.id, ""))
            for part in scheme.parts()
        ),
        ("Glossary", glossary_text(old.glossary), glossary_text(new.glossary)),
    ]
    changes = (Change(heading, _passages(before, after)) for heading, before, after in sections)
    return [change for change in changes if change.passages]


def _passages(old: str, new: str) -> list[list[Piece]]:
    before, after = ([f"{line}\n" for line in text.strip().splitlines()] for text in (old, new))
    return [
        [
            piece
            for kind, a, b, c, d in group
            for piece in _pieces(kind, "".join(before[a:b]), "".join(after[c:d]), by_word=kind == "replace")
        ]
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes(1)
    ]


def _pieces(kind: str, old: str, new: str, *, by_word: bool) -> list[Piece]:
    if kind == "equal":
        return [Piece("same", old)]
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    if by_word and len(before) + len(after) <= _MOST_WORDS:
        matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
        if matcher.ratio() > 0.4:
            return [
                piece
                for change, a, b, c, d in matcher.get_opcodes()
                for piece in _pieces(change, "".join(before[a:b]), "".join(after[c:d]), by_word=False)
            ]
    return [piece for piece in (Piece("removed", old), Piece("added", new)) if piece.text]
