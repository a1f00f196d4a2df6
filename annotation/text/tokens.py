"""Words, as phrase matching sees them: runs of letters and digits, in lower case."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

FOLDED_BYTES = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(256)
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@cache
def _fold_character(character: str) -> str:
    if character.isalnum() or unicodedata.category(character).startswith("M"):
        folded = character.casefold()
        return folded if len(folded) == 1 else character.lower()[0]
    return " "


def fold(text: str) -> str:
    """The text in lower case, with a space for all that is not part of a word. Offsets are kept."""
    folded = text.encode(errors="surrogatepass").translate(FOLDED_BYTES).decode(errors="surrogatepass")
    return folded if folded.isascii() else _NOT_ASCII.sub(lambda found: _fold_character(found[0]), folded)


def words_of(text: str) -> list[str]:
    return fold(text).split()


class WordStream:
    """A text's words with one space around each, and the way back to its offsets.

    NUL in `folded` marks characters to skip, so that the two halves of a broken word join.
    """

    def __init__(self, folded: str) -> None:
        self._folded = folded.replace("\0", " ")
        self.words = " ".join(["", *folded.replace("\0", "").split(), ""])

    def offsets(self, positions: Iterable[int]) -> dict[int, int]:
        """Where the letters at these positions of `words` stand in the text.

        Both strings hold the same letters in the same order, so counting spaces is enough.
        """
        found = {}
        folded, previous, at = self._folded, 0, 0
        for position in sorted(positions):
            letters = position + 1 - previous - self.words.count(" ", previous, position + 1)
            while letters:
                at, letters = at + letters, folded.count(" ", at, at + letters)
            found[position], previous = at - 1, position + 1
        return found
