"""Tokens for context cues. Unlike lexicon words, they keep punctuation: it shapes a cue's scope."""

import re
from itertools import accumulate

from annotation.text.normalisation import UNSPACED

# A hyphen inside a word is no token, so "ruled-out" is "ruled out".
_TOKEN = re.compile(
    rf"(can't|can not\b|n't|[{UNSPACED}]|[^\W\d_{UNSPACED}]+(?!(?<=n)'t)|[^\w\s'-]"
    r"|\d+(?:\.\d+)?|'(?:s|ll|ve|d|re|m)\b|(?<!\w)-|-(?!\w)|')"
)
# The same tokens in half the time, for ASCII text without a contraction.
_PLAIN_TOKEN = re.compile(r"([a-z]+|[^\w\s-]|[0-9]+(?:\.[0-9]+)?|(?<!\w)-|-(?!\w))")
_SPELT_OUT = {"n't": "not", "can't": "cannot", "can not": "cannot"}


def _plain(text: str) -> str:
    """Lower case and plain punctuation, with offsets kept."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("’", "'").replace("−", "-")
    return text.lower()


def tokenise(text: str) -> list[str]:
    return placed_tokens(text)[0]


def placed_tokens(text: str) -> tuple[list[str], list[int], list[int]]:
    """The tokens, where each starts, and where each ends."""
    text = _plain(text)
    simple = is_simple(text)
    # Gaps and tokens, in turn.
    pieces = (_PLAIN_TOKEN if simple else _TOKEN).split(text)
    tokens = pieces[1::2] if simple else [_SPELT_OUT.get(token, token) for token in pieces[1::2]]
    edges = list(accumulate(map(len, pieces)))
    return tokens, edges[:-1:2], edges[1::2]


def is_simple(lower_case: str) -> bool:
    return lower_case.isascii() and "'" not in lower_case and "can not" not in lower_case
