"""What a person types into the search box, and where it matches a note."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from annotation.errors import UserError
from annotation.text.markup import Range
from annotation.text.matching import PLAIN_MARKS, PhraseKey, phrase_key
from annotation.text.normalisation import WordStream, readings

MAX_WORDS = 50
_TERM = re.compile(r'(-?)(?:"([^"]*)"?|([^\s"]+))(\*?)')
_WORD = re.compile(r"[^\W_]+")
_SPACE = re.compile(r"\s")
_CONTEXT = 90
# A word is also indexed with a sign that follows it, so that "ER+" need not read every note that has "ER".
_SIGNS = "+-"
_OTHER_SIGNS = "".join(chr(mark) for mark, plain in PLAIN_MARKS.items() if chr(plain) in _SIGNS)
_SIGN = re.compile(f"[{_OTHER_SIGNS}{_SIGNS}]")


class Term(NamedTuple):
    """Words that must stand next to each other."""

    key: PhraseKey
    is_prefix: bool
    # If true, it matches like a lexicon phrase. If false, any punctuation may stand between its words.
    minds_punctuation: bool

    @property
    def words(self) -> list[str]:
        return self.key.words.split()

    @property
    def signed_words(self) -> list[str]:
        return [self.words[-1] + sign for sign in _SIGNS if sign in self.key.trail]


class Query(NamedTuple):
    # A note needs one term from each group.
    groups: tuple[tuple[Term, ...], ...]
    unwanted: tuple[Term, ...]

    @property
    def minds_punctuation(self) -> bool:
        return any(term.minds_punctuation for terms in (*self.groups, self.unwanted) for term in terms)


class SnippetPart(NamedTuple):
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
        elif term := _term((phrase or bare.strip("()'")) + star):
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


def _term(typed: str) -> Term | None:
    key = phrase_key(typed.strip("*"))
    if not key.words:
        return None
    # Words that were typed without a space between them, as in Chinese, may have no full stop there either.
    is_run_together = len(key.words.split()) > len(typed.replace("-", " ").split())
    return Term(key, typed.endswith("*"), bool(key.lead or key.marks or key.trail) or is_run_together)


def index_words(text: str) -> str:
    """The words to index: each version of the text, then words with signs. Underscores separate versions."""
    streams = readings(text)
    signs = [(sign.start(), sign[0].translate(PLAIN_MARKS)) for sign in _SIGN.finditer(text)]
    signed = {stream.word_before(offset) + sign: None for stream in streams for offset, sign in signs}
    return "_".join([*(stream.words for stream in streams), " " + " ".join(signed)])


def _places(text: str, streams: list[WordStream], term: Term) -> Iterator[Range]:
    wanted = term.key.words.rstrip() if term.is_prefix else term.key.words
    for joined, stream in enumerate(streams):
        at = -1
        while (at := stream.words.find(wanted, at + 1)) >= 0:
            start, end = stream.range(at, stream.words.index(" ", at + len(wanted) - 1) + 1)
            if not term.minds_punctuation:
                yield start, end
            elif place := term.key.place(text, start, end, joined=bool(joined)):
                yield place


def is_match(text: str, query: Query) -> bool:
    streams = readings(text)

    def has_any(terms: tuple[Term, ...]) -> bool:
        return any(any(_places(text, streams, term)) for term in terms)

    return all(map(has_any, query.groups)) and not has_any(query.unwanted)


def matches_in(text: str, query: Query | None) -> list[Range]:
    """The matches in order. Of two that overlap, the earlier or else the longer is kept."""
    if query is None:
        return []
    streams = readings(text)
    places = (place for group in query.groups for term in group for place in _places(text, streams, term))
    kept: list[Range] = []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept


def in_context(text: str, matches: list[Range], most: int = 3) -> list[SnippetPart]:
    """The first few matches with the words around them, or the start of the note if there are none."""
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
        pieces += [SnippetPart(" … ")] * (start > 0) + marked(text, matches[:50], start, end)
    return pieces + [SnippetPart(" …")] * (windows[:most][-1][1] < len(text))


def _word_edge(text: str, at: int) -> int:
    """The next white space, if it is near, so that an extract cuts no word."""
    space = _SPACE.search(text, at, at + 20) if at > 0 else None
    return space.start() if space else max(at, 0)


def marked(text: str, matches: list[Range], start: int = 0, end: int | None = None) -> list[SnippetPart]:
    """A stretch of the text, cut at the edges of its matches."""
    end = len(text) if end is None else end
    pieces = []
    for first, last in matches:
        if start <= first < end:
            pieces += [SnippetPart(text[start:first]), SnippetPart(text[first:last], True)]
            start = last
    return [*pieces, SnippetPart(text[start:end])]
