"""A quick test that most sentences fail, and that every sentence with a cue passes.

Each spelling of a cue gives a signature that it cannot occur without: a word or two, or a mark or two.
Words are looked for with all else blanked out, and marks with the spaces taken out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from string import ascii_letters

from ahocorasick_rs import BytesAhoCorasick

from models_app.engines.rules.cue_tokens import is_simple

Signature = tuple[str, ...]

_LETTERS = bytes(ord(chr(byte).lower() if chr(byte) in ascii_letters else " ") for byte in range(256))
_SPACES = bytes(byte for byte in range(128) if chr(byte).isspace())


class CueScreen:
    def __init__(self, spellings: Iterable[Sequence[str]], forms: Mapping[str, Iterable[str]]) -> None:
        """`forms` has the tokens that each piece of a spelling stands for, where they can be listed."""
        self._forms = {piece: list(filter(is_simple, tokens)) for piece, tokens in forms.items()}
        self._words = {piece for piece, tokens in self._forms.items() if all(map(str.isalpha, tokens))}
        self._marks = {piece for piece, tokens in self._forms.items() if not any(map(str.isalpha, tokens))}
        self._letterless = self._marks | {"<number>"}
        signatures: set[Signature] = set()
        # The shortest first, since their signatures serve for many of the longer.
        for spelling in sorted(spellings, key=len):
            if signatures.isdisjoint(zip(spelling)) and signatures.isdisjoint(self._signatures(spelling)):
                signatures.add(max(self._signatures(spelling), key=self._rarity, default=()))
        self._lets_all_pass = () in signatures
        words: set[bytes] = set()
        marks: set[bytes] = set()
        for signature in filter(None, signatures):
            for tokens in product(*(self._forms[piece] for piece in signature)):
                if signature[0] in self._words:
                    words.add(f" {' '.join(tokens)} ".encode())
                else:
                    # A hyphen between two numbers is no token.
                    marks.update(gap.join(tokens).encode() for gap in ("", "-"))
        self._find_words = BytesAhoCorasick(words).find_matches_as_indexes
        self._find_marks = BytesAhoCorasick(marks).find_matches_as_indexes

    def passes(self, text: str) -> bool:
        if self._lets_all_pass or "_" in text or not is_simple(text.lower()):
            return True
        raw = text.encode()
        words = b" %s " % b" ".join(raw.translate(_LETTERS).split())
        return bool(self._find_words(words) or self._find_marks(raw.translate(None, _SPACES)))

    def _signatures(self, spelling: Sequence[str]) -> Iterator[Signature]:
        lettered = [piece for piece in spelling if piece not in self._letterless]
        for pieces, kind in ((lettered, self._words), (spelling, self._marks)):
            yield from filter(kind.issuperset, (*zip(pieces), *pairwise(pieces)))

    def _rarity(self, signature: Signature) -> float:
        """Longer words count as rarer. A piece that cannot occur in plain ASCII text is the rarest."""
        shortest = sum(min(map(len, self._forms[piece]), default=100) for piece in signature)
        return shortest + len(signature) * (1 if signature[0] in self._words else 0.4)
