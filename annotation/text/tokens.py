"""Words, as phrase matching sees them: runs of letters and digits, in lower case."""

import unicodedata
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
        # Imported here, so that the web process stays small until it has to match.
        import numpy as np

        encoding, width = ("ascii", "u1") if folded.isascii() else ("utf-32-le", "<u4")
        codes = np.frombuffer(f" {folded} ".encode(encoding), width)
        is_letter = codes > ord(" ")
        kept = is_letter.copy()
        kept[1:] |= is_letter[:-1]
        if "\0" in folded:
            kept &= codes != 0
        kept[0] = True
        self._places = kept.nonzero()[0]
        self.words = codes.take(self._places).tobytes().decode(encoding)

    def range(self, start: int, end: int) -> Range:
        """Where a stretch of `words`, with the space on each side, stands in the text."""
        return self._places.item(start + 1) - 1, self._places.item(end - 2)
