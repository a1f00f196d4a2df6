"""Words, as phrase matching sees them: runs of letters and digits, in lower case."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache

_ASCII = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(256)
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_EXTRA_SPACE = re.compile(r"  +")
_EXTRA_SPACE_OR_NUL = re.compile(r"  +|\0+")


@cache
def _fold_character(character: str) -> str:
    if character.isalnum() or unicodedata.category(character).startswith("M"):
        folded = character.casefold()
        return folded if len(folded) == 1 else character.lower()[0]
    return " "


def fold(text: str) -> str:
    """The text in lower case, with a space for all that is not part of a word. Offsets are kept."""
    folded = text.encode(errors="surrogatepass").translate(_ASCII).decode(errors="surrogatepass")
    return folded if folded.isascii() else _NOT_ASCII.sub(lambda found: _fold_character(found[0]), folded)


def words_of(text: str) -> list[str]:
    return fold(text).split()


class WordStream:
    """A text's words with one space around each, and the way back to its offsets.

    NUL in `folded` marks characters to skip, so that the two halves of a broken word join.
    """

    def __init__(self, folded: str) -> None:
        self._folded = f" {folded} "
        self.words = f" {' '.join(folded.replace(chr(0), '').split())} "
        self._starts: list[int] = []
        self._shifts: list[int] = []

    def offset(self, position: int) -> int:
        """Where the character at `position` of `words` stands in the text."""
        if not self._starts:
            self._map()
        return position + self._shifts[bisect_right(self._starts, position) - 1] - 1

    def _map(self) -> None:
        shift = 0
        self._starts, self._shifts = [0], [0]
        skipped = _EXTRA_SPACE_OR_NUL if "\0" in self._folded else _EXTRA_SPACE
        for gap in skipped.finditer(self._folded):
            start, end = gap.span()
            shift += end - start - (self._folded[start] == " ")
            self._starts.append(end - shift)
            self._shifts.append(shift)
