"""Words: runs of letters and digits, in lower case. Stored models' vocabularies are spelt this way."""

import unicodedata
from functools import cache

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
