"""Tokens for context cues. Unlike lexicon words, they keep punctuation: it shapes a cue's scope."""

import re

from annotation.text.markup import Range

# A hyphen inside a word is no token, so "ruled-out" is "ruled out".
_TOKEN = re.compile(
    r"can't|can not\b|n't|[^\W\d_]+(?!(?<=n)'t)|[^\w\s'-]"
    r"|\d+(?:\.\d+)?|'(?:s|ll|ve|d|re|m)\b|(?<!\w)-|-(?!\w)|'"
)
_SPELT_OUT = {"n't": "not", "can't": "cannot", "can not": "cannot"}


def _plain(text: str) -> str:
    """Lower case and plain punctuation, with offsets kept."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("’", "'").replace("−", "-")
    return text.lower()


def tokenise(text: str) -> list[str]:
    text = _plain(text)
    tokens: list[str] = _TOKEN.findall(text)
    if "n't" in text or "can not" in text:
        return [_SPELT_OUT.get(token, token) for token in tokens]
    return tokens


def token_ranges(text: str) -> list[Range]:
    return [match.span() for match in _TOKEN.finditer(_plain(text))]
