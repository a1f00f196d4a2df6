"""What a person types into the search box, and where it matches a note."""

import re
from typing import NamedTuple

from annotation.errors import UserError
from annotation.text.markup import Range

MAX_WORDS = 50
_TERM = re.compile(r'(-?)(?:"([^"]*)"?|([^\s"]+))(\*?)')
_WORD = re.compile(r"[^\W_]+")
_SPACE = re.compile(r"\s")
_CONTEXT = 90


class Term(NamedTuple):
    """Words that must stand next to each other."""

    words: tuple[str, ...]
    is_prefix: bool = False


class Query(NamedTuple):
    # A note needs one term from each group.
    groups: tuple[tuple[Term, ...], ...]
    unwanted: tuple[Term, ...]


class Piece(NamedTuple):
    text: str
    is_match: bool = False


def parse_query(typed: str) -> Query | None:
    """Words, "a phrase", a prefix*, this OR that, and -unwanted. Nothing else has a meaning."""
    groups: list[tuple[Term, ...]] = []
    unwanted: list[Term] = []
    operator = ""
    for minus, phrase, bare, star in _TERM.findall(re.sub("[“”„]", '"', typed)):
        if bare in ("OR", "AND", "NOT"):
            operator = bare
        elif words := tuple(_WORD.findall(phrase or bare)):
            term = Term(words, bool(star) or (phrase or bare).endswith("*"))
            if minus or operator == "NOT":
                unwanted.append(term)
            else:
                groups.append((*groups.pop(), term) if operator == "OR" and groups else (term,))
            operator = ""
    if len(_WORD.findall(typed)) > MAX_WORDS:
        raise UserError(f"Search for at most {MAX_WORDS} words at once.")
    if typed.strip() and not groups:
        raise UserError("Give at least one word to look for.")
    return Query(tuple(groups), tuple(unwanted)) if groups else None


def matches_in(text: str, query: Query | None) -> list[Range]:
    if query is None:
        return []
    terms = sorted((term for group in query.groups for term in group), key=lambda term: -len(term.words))
    either = "|".join(r"[\W_]+".join(term.words) + r"[^\W_]*" * term.is_prefix for term in terms)
    return [match.span() for match in re.finditer(rf"(?<![^\W_])(?:{either})(?![^\W_])", text, re.IGNORECASE)]


def in_context(text: str, matches: list[Range], most: int = 3) -> list[Piece]:
    """The first few matches among the words around them; with none, how the note begins."""
    windows: list[Range] = []
    for start, end in matches[:50] or [(0, _CONTEXT * 2)]:
        start, end = _word_edge(text, start - _CONTEXT), _word_edge(text, end + _CONTEXT)
        if windows and start <= windows[-1][1] and end - windows[-1][0] < _CONTEXT * 5:
            start = windows.pop()[0]
        elif windows:
            start = max(start, windows[-1][1])
        windows.append((start, end))
    pieces = []
    for start, end in windows[:most]:
        pieces += [Piece(" … ")] * (start > 0) + marked(text, matches[:50], start, end)
    return pieces + [Piece(" …")] * (windows[:most][-1][1] < len(text))


def _word_edge(text: str, at: int) -> int:
    """The next white space, if it is near, so that an extract cuts no word."""
    space = _SPACE.search(text, at, at + 20) if at > 0 else None
    return space.start() if space else max(at, 0)


def marked(text: str, matches: list[Range], start: int = 0, end: int | None = None) -> list[Piece]:
    """A stretch of the text, cut at the edges of its matches."""
    end = len(text) if end is None else end
    pieces = []
    for first, last in matches:
        if start <= first < end:
            pieces += [Piece(text[start:first]), Piece(text[first:last], True)]
            start = last
    return [*pieces, Piece(text[start:end])]
