"""Tokens for context cues. Unlike lexicon words, they keep punctuation: it shapes a cue's scope."""

import re

from annotation.text.markup import Range

# A hyphen inside a word is no token, so "ruled-out" is "ruled out".
_TOKEN = re.compile(
    r"can't|can not\b|n't|[^\W\d_]+(?!(?<=n)'t)|[^\w\s'-]"
    r"|\d+(?:\.\d+)?|'(?:s|ll|ve|d|re|m)\b|(?<!\w)-|-(?!\w)|'"
)
# The same tokens in half the time, for ASCII text without a contraction.
_PLAIN_TOKEN = re.compile(r" ?([a-z]+|[^\w\s-]|[0-9]+(?:\.[0-9]+)?|(?<!\w)-|-(?!\w))")
_SPELT_OUT = {"n't": "not", "can't": "cannot", "can not": "cannot"}


def _plain(text: str) -> str:
    """Lower case and plain punctuation, with offsets kept."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("’", "'").replace("−", "-")
    return text.lower()


def tokenise(text: str) -> list[str]:
    text = _plain(text)
    if _is_simple(text):
        return _PLAIN_TOKEN.findall(text)
    return [_SPELT_OUT.get(token, token) for token in _TOKEN.findall(text)]


def token_ranges(text: str) -> list[Range]:
    text = _plain(text)
    if _is_simple(text):
        return [match.span(1) for match in _PLAIN_TOKEN.finditer(text)]
    return [match.span() for match in _TOKEN.finditer(text)]


def _is_simple(text: str) -> bool:
    return text.isascii() and "'" not in text and "can not" not in text
