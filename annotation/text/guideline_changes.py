"""What changed between two versions of a guideline, word by word."""

import re
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Literal, NamedTuple

from annotation.text.guideline import Guideline, glossary_text
from annotation.text.scheme import Scheme

if TYPE_CHECKING:
    from markdown_it.token import Token

_WORDS = re.compile(r"\s+|\w+|.")
# Comparing words takes quadratic time, so a longer passage is shown as removed and added whole.
_MOST_WORDS = 4_000


class DiffRun(NamedTuple):
    kind: Literal["same", "added", "removed"]
    text: str


class SectionDiff(NamedTuple):
    heading: str
    # One list for each stretch that changed, with a paragraph of context on either side.
    passages: list[list[DiffRun]]


def guideline_changes(old: Guideline, new: Guideline, scheme: Scheme) -> list[SectionDiff]:
    sections = [("Main text", old.body, new.body)]
    sections += [(p.name, old.passages.get(p.id, ""), new.passages.get(p.id, "")) for p in scheme.parts()]
    changes = [
        SectionDiff(heading, _passages(_paragraphs(before), _paragraphs(after)))
        for heading, before, after in sections
        if before != after
    ]
    glossaries = (glossary_text(each.glossary).splitlines() for each in (old, new))
    changes.append(SectionDiff("Glossary", _passages(*glossaries)))
    return [change for change in changes if change.passages]


def _paragraphs(markdown: str) -> list[str]:
    """The paragraphs as a reader sees them, without line wrapping or Markdown syntax."""
    from markdown_it import MarkdownIt

    paragraphs, start = [], ""
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").parse(markdown):
        if token.type == "list_item_open":
            start = f"{token.info}. " if token.info else "• "
        elif token.type in ("inline", "fence", "code_block"):
            paragraphs.append(start + _words(token))
            start = ""
        elif token.type in ("td_close", "th_close"):
            start = f"{paragraphs.pop()} | "
        elif token.type == "tr_close":
            paragraphs.append(start.removesuffix(" | "))
            start = ""
    return paragraphs


def _words(token: "Token") -> str:
    if token.children:
        return "".join(map(_words, token.children))
    if token.type == "link_open":
        return f"({token.attrs['href']}) "
    return " " if token.type in ("softbreak", "hardbreak") else token.content.rstrip("\n")


def _passages(old: list[str], new: list[str]) -> list[list[DiffRun]]:
    before, after = ([f"{line}\n" for line in lines] for lines in (old, new))
    return [
        [
            piece
            for kind, a, b, c, d in group
            for piece in _pieces(kind, "".join(before[a:b]), "".join(after[c:d]), by_word=kind == "replace")
        ]
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes(1)
    ]


def _pieces(kind: str, old: str, new: str, *, by_word: bool) -> list[DiffRun]:
    if kind == "equal":
        return [DiffRun("same", old)]
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    if by_word and len(before) + len(after) <= _MOST_WORDS:
        matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
        if matcher.ratio() > 0.4:
            return [
                piece
                for change, a, b, c, d in matcher.get_opcodes()
                for piece in _pieces(change, "".join(before[a:b]), "".join(after[c:d]), by_word=False)
            ]
    return [piece for piece in (DiffRun("removed", old), DiffRun("added", new)) if piece.text]
