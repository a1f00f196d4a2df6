"""A text's words as the lexicon and search compare them: without case, accents or ligatures."""

import re
import unicodedata
from functools import cache

from annotation.text.markup import Range
from annotation.text.tokens import fold

# Stands for a character that is left out, so that its neighbours join and offsets are kept.
_SKIP = "\0"
_ACCENT = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
# Unicode does not take these two ligatures apart.
_LIGATURES = str.maketrans({"æ": "ae", "œ": "oe"})
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character is one.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_VOICING_MARK = re.compile(" (?=[\u3099\u309a])")
_BEYOND_ASCII = re.compile("[^\0-\x7f]")
INVISIBLE = "\u00ad\u200b-\u200d\u2060\ufeff"
_AT_LINE_END = r"(?<=[^\W\d_].)[ \t]*\r?\n[ \t]*(?=[^\W\d_])"
_ASCII_BREAK = re.compile(f"-{_AT_LINE_END}")
WORD_BREAK = re.compile(
    rf"[-\u2010{INVISIBLE}](?:{_AT_LINE_END}|(?<=[^\W_][{INVISIBLE}])[{INVISIBLE}]*(?:\r?\n)?(?=[^\W_]))"
)


@cache
def _spelling(character: str) -> str:
    lowered = unicodedata.normalize("NFKD", character).casefold()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", lowered))
    # A fraction such as "½" comes apart around a slash, and would lend its digits to its neighbours.
    if " " in fold(plain):
        return character
    return re.sub(f"[{UNSPACED}]", r" \g<0> ", plain.translate(_LIGATURES)).replace("  ", " ") or _SKIP


class WordStream:
    """A text's words with one space around each, and their offsets in the original text."""

    def __init__(self, folded: str) -> None:
        # Imported here, so that the web process stays small until it has to match.
        import numpy as np

        spelt, places = f" {folded} ", None
        if not spelt.isascii():
            spellings = {each: _spelling(each) for each in set(_BEYOND_ASCII.findall(spelt))}
            spellings |= {each: f"{to.strip()} " for each, to in spellings.items() if _VOICING_MARK.match(to)}
            if any(len(to) > 1 for to in spellings.values()):
                places = np.arange(len(spelt)).repeat([len(spellings.get(each, each)) for each in spelt])
            spelt = _BEYOND_ASCII.sub(lambda found: spellings[found[0]], spelt)
            spelt = _VOICING_MARK.sub(_SKIP, spelt)
        encoding, width = ("ascii", "u1") if spelt.isascii() else ("utf-32-le", "<u4")
        codes = np.frombuffer(spelt.encode(encoding), width)
        if _SKIP in spelt:
            present = codes.nonzero()[0]
            codes, places = codes[present], present if places is None else places[present]
        is_letter = codes > ord(" ")
        is_kept = is_letter.copy()
        is_kept[1:] |= is_letter[:-1]
        is_kept[0] = True
        kept = is_kept.nonzero()[0]
        self._places = kept if places is None else places[kept]
        self.words = codes.take(kept).tobytes().decode(encoding)

    def range(self, start: int, end: int) -> Range:
        """Where a stretch of `words`, with the space on each side, stands in the text."""
        place = self._places.item
        # Up to the space after it, so that an accent on the last letter is included.
        return place(start + 1) - 1, max(place(end - 2), place(end - 1) - 1)

    def word_before(self, offset: int) -> str:
        end = int(self._places.searchsorted(offset, "right"))
        end -= self.words[end - 1] == " "
        return self.words[self.words.rfind(" ", 0, end) + 1 : end]


def readings(text: str) -> list[WordStream]:
    """The text's words as written, and a second version with words joined across soft or line-end hyphens."""
    folded = fold(text)
    pieces, position = [], 0
    for gap in (_ASCII_BREAK if text.isascii() else WORD_BREAK).finditer(text):
        pieces += [folded[position : gap.start()], _SKIP * len(gap[0])]
        position = gap.end()
    return [WordStream(folded), *([WordStream("".join(pieces) + folded[position:])] if pieces else [])]
