"""Words, as phrase matching sees them: runs of letters and digits, in lower case."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from annotation.text.markup import Range

FOLDED_BYTES = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(256)
)
_ASCII = bytes(range(128))


@cache
def _fold_character(character: str) -> str:
    if character.isalnum() or unicodedata.category(character).startswith("M"):
        folded = character.casefold()
        return folded if len(folded) == 1 else character.lower()[0]
    return " "


def fold(text: str) -> str:
    """The text in lower case, with a space for all that is not part of a word. Offsets are kept."""
    encoded = text.encode(errors="surrogatepass")
    folded = encoded.translate(FOLDED_BYTES).decode(errors="surrogatepass")
    if folded.isascii():
        return folded
    # Most notes have only a few distinct characters beyond ASCII, and replacing each is the quickest.
    others = set(encoded.translate(None, _ASCII).decode(errors="surrogatepass"))
    if len(others) > 30:
        return folded.translate({ord(character): _fold_character(character) for character in others})
    for character in others:
        folded = folded.replace(character, _fold_character(character))
    return folded


def words_of(text: str) -> list[str]:
    return fold(text).split()


class WordStream:
    """A text's words with one space around each, and the way back to its offsets.

    NUL in `folded` marks characters to skip, so that the two halves of a broken word join.
    """

    def __init__(self, folded: str) -> None:
        self._folded = folded.replace("\0", " ")
        self.words = f" {' '.join(folded.replace(chr(0), '').split())} "

    def ranges(self, stretches: Iterable[Range]) -> Iterator[Range]:
        """Where stretches of `words`, in order of their starts, stand in the text."""
        previous = at = 0
        for start, end in stretches:
            at = self._after(at, previous, start + 1)
            previous = start + 1
            if self._folded.startswith(self.words[start:end], at - 1):
                yield at - 1, at - 1 + end - start
            else:
                yield at - 1, self._after(at, previous, end)

    def _after(self, at: int, start: int, end: int) -> int:
        """Step over as many letters of the text as a stretch of `words` has."""
        letters = end - start - self.words.count(" ", start, end)
        while letters:
            at, letters = at + letters, self._folded.count(" ", at, at + letters)
        return at
