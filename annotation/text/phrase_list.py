"""Lists of phrases, one a line, as typed into a box or saved from an editor or a spreadsheet."""

import charset_normalizer

from annotation.errors import UserError
from annotation.text.matching import phrase_key

MAX_BYTES = 5_000_000
MAX_PHRASE_LENGTH = 300


def read_phrases(data: bytes) -> tuple[str, ...]:
    """The phrases of a lexicon file."""
    if len(data) > MAX_BYTES:
        raise UserError(
            f"The lexicon file is over {MAX_BYTES // 1_000_000} MB. It should hold one phrase a line."
        )
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None or "\0" in str(decoded):
        raise UserError("The lexicon file is not plain text. Save it as text, with one phrase a line.")
    if phrases := parse_phrases(str(decoded)):
        return phrases
    raise UserError("The lexicon file has no phrases. Write one phrase a line.")


def parse_phrases(text: str) -> tuple[str, ...]:
    """Each distinct phrase, in order. Lines without a word are passed over."""
    phrases: dict[tuple[str, ...], str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        # A spreadsheet pads rows with separators, and quotes cells.
        phrase = " ".join(line.strip("\ufeff\x1a,; \t\u00a0").split())
        if phrase[:1] + phrase[-1:] in ('""', "“”", "''"):
            phrase = phrase[1:-1].replace('""', '"').strip()
        if len(phrase) > MAX_PHRASE_LENGTH:
            raise UserError(f"Line {number} is over {MAX_PHRASE_LENGTH} characters. Write one phrase a line.")
        if (key := phrase_key(phrase))[0]:
            phrases.setdefault(key, phrase)
    return tuple(phrases.values())
